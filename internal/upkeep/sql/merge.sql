-- Merges the files that match $1 into $2. Format version 1 has no encoding that Spark refuses.
COPY (
    -- By name, since a later release may have added columns.
    SELECT * FROM read_parquet($1, union_by_name = true, hive_partitioning = false)
) TO $2 (FORMAT parquet, PARQUET_VERSION v1, COMPRESSION zstd, KV_METADATA {'%s': '%d'})
