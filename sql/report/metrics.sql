-- name: metrics
-- What the file holds of the chosen ranks and steps.
SELECT metric_name AS metric, count(DISTINCT rank) AS ranks, count(DISTINCT step) AS steps,
       min(step) AS first_step, max(step) AS last_step,
       sum(rows) AS rows, sum(nan_rows) AS with_nan, sum(inf_rows) AS with_inf
FROM main.coverage JOIN main.monitoring_metrics USING (metric_id)
WHERE rows > 0 AND {chosen} GROUP BY metric_id ORDER BY metric_id;
