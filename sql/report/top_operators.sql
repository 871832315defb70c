-- name: top_operators
-- Top operators on the host
-- The 15 that took longest. An operator's time includes that of the operators that it calls.
SELECT target AS operator, total(total) / 1e6 AS total_ms, CAST(total(count) AS INTEGER) AS calls,
       max(max) / 1e3 AS longest_us
FROM main.trends WHERE metric = 'op_time' AND {chosen} GROUP BY 1 ORDER BY 2 DESC LIMIT 15;
