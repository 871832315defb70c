-- trend_float16_limits([options]): the float16 tensors that are about to overflow, and the gradients
-- that have begun to underflow, in the order of execution. Data that tells no dtype is not judged.
--
-- threshold {near_overflow} = 65504 / 2
-- threshold {least_normal} = 6.1e-5
-- threshold {mask} = -65000
--     A minimum at the very limit is a mask, or scores that one was added to.

-- name: float16_limits_columns
CREATE TABLE x (
    rank       INTEGER,
    step       INTEGER,
    metric     TEXT,
    name       TEXT,
    peak       REAL, -- the largest magnitude
    edge       TEXT, -- 'overflow': half of 65504 or more; 'underflow': all elements are subnormal
    place      INTEGER,
    target     TEXT,
    micro_step INTEGER,
    arg_options HIDDEN,
    PRIMARY KEY (place, arg_options)
) WITHOUT ROWID

-- name: float16_limits
WITH
halves AS MATERIALIZED (SELECT form_id FROM main.forms WHERE trend_dtype(dtype) = 'float16'),
-- Without any such form no row is read. The extremes come early in a row, and rule out most.
peaks AS (
    SELECT d.*, max(max, iif(min > {mask}, -min, 0)) AS peak
    FROM (SELECT 1 FROM halves LIMIT 1) CROSS JOIN main.trend_data AS d
    WHERE (max < {least_normal} OR max >= {near_overflow} OR min <= -{near_overflow})
      AND form_id IN halves AND NOT has_inf
),
extremes AS (
    SELECT * FROM peaks WHERE peak >= {near_overflow} OR peak > 0 AND peak < {least_normal}
)
SELECT rank, step, metric_name, iif(seq ISNULL, target_name, i.name), peak,
       iif(peak > 1, 'overflow', 'underflow'),
       row_number() OVER (ORDER BY step, seq, ifnull(i.position, o.position), rank),
       target_name, micro_step
FROM extremes
JOIN main.monitoring_metrics USING (metric_id)
JOIN main.monitoring_targets USING (target_id)
LEFT JOIN main.items AS i USING (item_id)
LEFT JOIN main.monitor_order AS o USING (target_id, metric_id)
WHERE (peak > 1 OR metric_name = 'backward' OR metric_name GLOB '*grad*')
  -- Memory that was never written holds anything.
  AND (seq ISNULL OR role IS NOT 'input' AND i.name NOT GLOB '*empty*')
ORDER BY 7
