-- name: trend_curve
-- Trend
-- The root sum of squares of each tensor's finite {statistic}, on the ranks that have no NaN.
WITH moments AS (
    SELECT step,
           iif(max(has_nan), NULL,
               trend_l2({statistic}) FILTER (WHERE abs({statistic}) < 9e999)) AS total,
           sum(has_nan) AS with_nan, sum(has_inf) AS with_inf
    FROM main.trend_data WHERE metric_id = {metric_id} AND {chosen} GROUP BY rank, step
)
SELECT step / {step_width} * {step_width} AS step,
       min(total) AS least, trend_median(total) AS median, max(total) AS greatest,
       sum(with_nan) AS with_nan, sum(with_inf) AS with_inf
FROM moments GROUP BY 1 ORDER BY 1;
