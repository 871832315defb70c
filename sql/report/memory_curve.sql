-- name: memory_curve
-- The most that each rank had allocated in a step, in megabytes: the median rank, and the extremes.
WITH peaks AS (
    SELECT step, max(allocated_bytes) / 1e6 AS megabytes FROM main.memory_samples
    WHERE allocated_bytes NOTNULL AND {averaged} GROUP BY rank, step
)
SELECT min(step) AS first, max(step) AS last, trend_median(megabytes) AS value,
       min(megabytes) AS least, max(megabytes) AS greatest
FROM peaks GROUP BY step / {step_width} ORDER BY first;
