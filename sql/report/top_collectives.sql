-- name: top_collectives
-- Top collectives
-- The 15 types that took longest, waiting included.
SELECT op_type, total(dur_ns) / 1e6 AS total_ms, count(*) AS calls, max(dur_ns) / 1e3 AS longest_us
FROM main.comm_ops WHERE {chosen} GROUP BY 1 ORDER BY 2 DESC LIMIT 15;
