-- name: tensor_peaks
-- Tensors
-- Where each had its greatest {statistic}. Those with a NaN or an infinity come first, then those
-- that rose furthest above their median, up to {most_tensors}.
WITH peaks AS (
    SELECT target_id, max(abs({statistic})) AS peak, rank, step,
           trend_median(abs({statistic})) FILTER (WHERE {statistic} <> 0 AND NOT has_inf) AS median,
           sum(has_nan) AS with_nan, sum(has_inf) AS with_inf
    FROM main.trend_data WHERE metric_id = {metric_id} AND {chosen} GROUP BY target_id
)
SELECT target_name AS target, vpp_stage, micro_step, median, peak, peak / median AS ratio,
       rank, step, with_nan, with_inf
FROM peaks CROSS JOIN main.monitoring_targets USING (target_id)
ORDER BY with_nan + with_inf > 0 DESC, ratio DESC, target_id LIMIT {most_tensors};
