-- The page's cells come from one scan, in ext/report/tensors/. This query is only shown.

-- name: layer_map
-- Each layer and step, where the map may merge neighbours. A ratio is a tensor's {statistic} over
-- its median in the whole run. A zero counts only once the tensor has had another value.
WITH readings AS (
    SELECT ifnull(layer, target) AS layer, rank, step, target_id, has_nan, has_inf,
           iif(has_inf, NULL, abs({statistic})) AS value
    FROM main.trends WHERE metric = {metric}
), ratios AS (
    SELECT *, iif(value > 0 OR step >= min(step) FILTER (WHERE value > 0) OVER tensor, value, NULL)
              / trend_median(value) FILTER (WHERE value > 0 AND value < 9e999) OVER tensor AS ratio
    FROM readings WINDOW tensor AS (PARTITION BY target_id)
)
SELECT layer, step, sum(has_nan) AS with_nan, sum(has_inf) AS with_inf,
       max(ratio) AS ratio, min(ratio) AS least_ratio, max(value) AS peak
FROM ratios WHERE {chosen} GROUP BY layer, step;
