-- The kernels with exactly this name or symbol, or else those whose name contains it.
WITH known AS (
    SELECT stream_id, kernel_name, symbol FROM kernels WHERE is_chosen(stream_id)
    UNION ALL
    SELECT DISTINCT stream_id, '(unknown kernel)', NULL FROM profile
    WHERE $1::VARCHAR = '(unknown kernel)' AND kernel_name IS NULL AND is_chosen(stream_id)
)
SELECT kernel_name AS name, list(DISTINCT stream_id) AS streams
FROM (
    SELECT *, coalesce($1::VARCHAR IN (kernel_name, symbol, regexp_replace(symbol, '\.kd$', '')), false) AS exact
    FROM known
    WHERE kernel_name IS NOT NULL AND (exact OR contains(kernel_name, $1::VARCHAR))
    QUALIFY exact = bool_or(exact) OVER ()
)
GROUP BY kernel_name
ORDER BY kernel_name
