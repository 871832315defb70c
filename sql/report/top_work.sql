-- name: top_work
-- The 15 types that took longest, over the chosen ranks and steps.
SELECT target_name AS name, total(total) / 1e6 AS total_ms, CAST(total(count) AS INTEGER) AS calls,
       max(max) / 1e3 AS longest_us
FROM (SELECT DISTINCT rank, step, metric_id
      FROM main.monitoring_metrics JOIN main.coverage USING (metric_id)
      WHERE metric_name = {metric} AND {chosen})
CROSS JOIN main.trend_data USING (rank, step, metric_id)
CROSS JOIN main.monitoring_targets USING (target_id)
GROUP BY target_id ORDER BY total_ms DESC, name LIMIT 15;
