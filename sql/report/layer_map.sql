-- name: layer_map
-- Layer by step
-- The ratio is a tensor's {statistic} over its own median in the run, so that a spike in a small
-- tensor shows beside a large one. A cell has the greatest of its tensors, ranks and steps.
WITH tensor_cells AS (
    SELECT target_id, step / {step_width} * {step_width} AS step, max(item_id) AS item_id,
           max(abs({statistic})) FILTER (WHERE NOT has_inf) AS peak,
           trend_median(abs({statistic})) FILTER (WHERE NOT has_inf AND {statistic} <> 0) AS median,
           sum(has_nan) AS with_nan, sum(has_inf) AS with_inf
    FROM main.trend_data WHERE metric_id = {metric_id} AND {chosen} GROUP BY 1, 2
), layer_cells AS (
    SELECT ifnull(layer, target_name)
               || iif(vpp_stage > 0, ' (stage ' || vpp_stage || ')', '') AS name,
           step, max(layer NOTNULL) AS is_layer, min(target_id) AS target_id, max(ratio) AS ratio,
           max(peak) AS peak, sum(with_nan) AS with_nan, sum(with_inf) AS with_inf
    FROM (SELECT *, peak / trend_median(median) OVER (PARTITION BY target_id) AS ratio
          FROM tensor_cells)
    CROSS JOIN main.monitoring_targets USING (target_id) LEFT JOIN main.items USING (item_id)
    GROUP BY 1, 2
), parted AS (    -- 0 before the layers, 1 a layer, 2 between or after them
    SELECT *, min(target_id) OVER (PARTITION BY name) AS first_id,
           CASE WHEN is_layer OR NOT max(is_layer) OVER () THEN 1
                WHEN target_id < min(target_id) FILTER (WHERE is_layer) OVER () THEN 0
                ELSE 2 END AS part
    FROM layer_cells
), numbered AS (  -- the names, in the order of first sight
    SELECT *, dense_rank() OVER (PARTITION BY part ORDER BY first_id) - 1 AS number FROM parted
), binned AS (
    SELECT *, number / (1 + max(number) OVER (PARTITION BY part) / iif(part = 1, 48, 6)) AS bin
    FROM numbered
), labelled AS (
    SELECT *, max(first_id) OVER bin AS place, first_value(name) OVER bin AS first_name,
           max(number) OVER bin - min(number) OVER bin AS others
    FROM binned WINDOW bin AS (PARTITION BY part, bin ORDER BY number
                               ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
)
SELECT first_name || iif(others, ' +' || others, '') AS layer, step, max(ratio) AS ratio,
       max(peak) AS {statistic}, sum(with_nan) AS with_nan, sum(with_inf) AS with_inf
FROM labelled GROUP BY place, 1, 2 ORDER BY place, 1, 2;
