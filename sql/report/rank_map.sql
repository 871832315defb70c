-- name: rank_map
-- Rank by step
-- The same for all layers of each rank. A row that stands out is a rank that differs.
WITH tensor_cells AS (
    SELECT target_id, rank / {rank_width} * {rank_width} AS rank,
           step / {step_width} * {step_width} AS step,
           max(abs({statistic})) FILTER (WHERE NOT has_inf) AS peak,
           trend_median(abs({statistic})) FILTER (WHERE NOT has_inf AND {statistic} <> 0) AS median,
           sum(has_nan) AS with_nan, sum(has_inf) AS with_inf
    FROM main.trend_data WHERE metric_id = {metric_id} AND {chosen} GROUP BY 1, 2, 3
)
SELECT rank, step, max(ratio) AS ratio, max(peak) AS {statistic},
       sum(with_nan) AS with_nan, sum(with_inf) AS with_inf
FROM (SELECT *, peak / trend_median(median) OVER (PARTITION BY target_id) AS ratio
      FROM tensor_cells)
GROUP BY rank, step ORDER BY rank, step;
