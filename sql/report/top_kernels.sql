-- name: top_kernels
-- Top kernels
-- The 15 types that took longest, over all ranks and steps.
SELECT target AS op_type, total(total) / 1e6 AS total_ms, CAST(total(count) AS INTEGER) AS calls,
       max(max) / 1e3 AS longest_us
FROM main.trends WHERE metric = 'kernel_time' AND {chosen} GROUP BY 1 ORDER BY 2 DESC LIMIT 15;
