-- Removing rows, and then the names that only they used.

-- name: any_coverage
SELECT rank, step, metric_id FROM main.coverage WHERE source_id = ?1 LIMIT 1

-- name: any_coverage_of_step
SELECT rank, step, metric_id FROM main.coverage WHERE source_id = ?1 AND step = ?2 LIMIT 1

-- name: covered_targets
SELECT target_id FROM main.trend_data
WHERE rank = ?1 AND step = ?2 AND metric_id = ?3 AND source_id = ?4

-- name: covered_rows
main.trend_data WHERE rank = ?1 AND step = ?2 AND metric_id = ?3 AND source_id = ?4

-- name: delete_rows
DELETE FROM main.trend_data WHERE rank = ?1 AND step = ?2 AND metric_id = ?3 AND source_id = ?4

-- name: delete_coverage
DELETE FROM main.coverage WHERE rank = ?1 AND step = ?2 AND metric_id = ?3 AND source_id = ?4
-- name: delete_rank_step
DELETE FROM main.rank_steps
WHERE rank = ?1 AND step = ?2
  AND NOT EXISTS (SELECT 1 FROM main.coverage WHERE rank = ?1 AND step = ?2)

-- name: sweep_targets
-- Tags belong to a metric, so a target loses those of each metric that it no longer has.
WITH used AS MATERIALIZED (SELECT DISTINCT target_id, metric_id FROM main.trend_data)
DELETE FROM main.tag_target_mapping WHERE (tag_id, target_id) IN (
    SELECT m.tag_id, m.target_id
    FROM main.tag_target_mapping AS m
    JOIN main.monitoring_tags AS t USING (tag_id)
    LEFT JOIN used USING (target_id, metric_id)
    WHERE used.target_id IS NULL
);
DELETE FROM main.monitoring_tags WHERE tag_id NOT IN (SELECT tag_id FROM main.tag_target_mapping);
DELETE FROM main.monitor_order
WHERE (target_id, metric_id) NOT IN (SELECT target_id, metric_id FROM main.trend_data);
DELETE FROM main.monitoring_targets WHERE target_id NOT IN (SELECT target_id FROM main.trend_data);
DELETE FROM main.monitoring_metrics WHERE metric_id NOT IN (SELECT metric_id FROM main.coverage);

-- name: find_profile
SELECT first_id, last_id FROM main.profiles WHERE source_id = ?1
