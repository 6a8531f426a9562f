package schema

import (
	"bytes"
	"hash/crc32"
	"os"
	"testing"
)

// The checksums are mended first, so that the fuzzer gets past them.
func FuzzChunk(f *testing.F) {
	golden, err := os.ReadFile("testdata/capture-v1.wlk")
	if err != nil {
		f.Fatal(err)
	}
	frames := NewFrameReader(bytes.NewReader(golden))
	for frame, err := frames.Next(); err == nil; frame, err = frames.Next() {
		f.Add(bytes.Clone(frame))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		if frame = bytes.Clone(frame); IsCodePart(frame) && len(frame) >= prefixSize {
			seal(frame, codeMagic, 0, len(frame))
			if part := new(CodePart); part.Decode(frame) == nil && part.Offset+uint64(len(part.Data)) > part.Size {
				t.Fatalf("a part ends past its object: %+v", part)
			}
		} else if len(frame) >= chunkHeaderSize {
			le.PutUint32(frame[16:], crc32.Checksum(frame[chunkHeaderSize:], castagnoli))
			seal(frame, chunkMagic, le.Uint16(frame[6:]), chunkHeaderSize)
		}
		var first, second Chunk
		if first.Decode(frame) != nil {
			return
		}
		again, err := first.Append(nil, true)
		if err == nil && (second.Decode(again) != nil || second.Header != first.Header || !bytes.Equal(second.Packets, first.Packets)) {
			t.Fatalf("an accepted chunk did not survive being sent on: %+v", first.Header)
		}
	})
}
