-- name: memory_curve
-- Memory
-- The most that each rank had allocated in a step.
WITH peaks AS (
    SELECT step, max(allocated_bytes) / 1e6 AS megabytes FROM main.memory_samples
    WHERE allocated_bytes NOTNULL AND step >= {first_step} AND {chosen} GROUP BY rank, step
)
SELECT step / {step_width} * {step_width} AS step, min(megabytes) AS least_megabytes,
       trend_median(megabytes) AS median_megabytes, max(megabytes) AS greatest_megabytes
FROM peaks GROUP BY 1 ORDER BY 1;
