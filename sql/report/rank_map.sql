-- The page's cells come from one scan, in ext/report/tensors/. This query is only shown.

-- name: rank_map
-- Each rank and step, where the map may merge neighbours. A ratio is a tensor's {statistic} over
-- its median in the whole run. A zero counts only once the tensor has had another value.
WITH readings AS (
    SELECT rank, step, target_id, has_nan, has_inf,
           abs({statistic}) AS size, iif(has_inf, NULL, abs({statistic})) AS value
    FROM main.trends WHERE metric = {metric}
), ratios AS (
    SELECT *, iif(value > 0 OR step >= min(step) FILTER (WHERE value > 0) OVER tensor, value, NULL)
              / trend_median(value) FILTER (WHERE value > 0 AND value < 9e999) OVER tensor AS ratio
    FROM readings WINDOW tensor AS (PARTITION BY target_id)
)
SELECT rank, step, sum(has_nan) AS with_nan, sum(has_inf) AS with_inf,
       max(ratio) AS ratio, min(ratio) AS least_ratio, max(value) AS peak,
       iif(max(has_nan), NULL, trend_l2(iif(size < 9e999, size, 0))) AS total
FROM ratios WHERE {chosen} GROUP BY rank, step;
