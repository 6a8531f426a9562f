"""Print, as JSON, what pyarrow alone finds in records of the decoded topic."""

import json
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped, unused-ignore]


def text(cell: object) -> str:
    if cell is None:
        return "(null)"
    return str(cell).lower() if isinstance(cell, bool) else str(cell)


def columns(table: Any) -> dict[str, str]:
    table.validate(full=True)
    return {name: " ".join(map(text, cells)) for name, cells in table.to_pydict().items()}


def read(value: bytes) -> dict[str, object]:
    source = pa.BufferReader(value)
    samples = pa.ipc.open_stream(source).read_all()
    found = {
        "Header": json.loads(samples.schema.metadata[b"wavelake.header"]),
        "Samples": columns(samples),
    }
    if source.tell() < len(value):
        found["Dispatches"] = columns(pa.ipc.open_stream(source).read_all())
    return found


json.dump([read(Path(path).read_bytes()) for path in sys.argv[1:]], sys.stdout)
