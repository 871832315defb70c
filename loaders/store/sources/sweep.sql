-- Removing rows, and then the names that only they used.

-- name: any_share
SELECT rank, step, metric_id FROM main.coverage WHERE source_id = ?1 LIMIT 1

-- name: covered_targets
SELECT target_id FROM main.trend_data
WHERE rank = ?1 AND step = ?2 AND metric_id = ?3 AND source_id = ?4

-- name: delete_rows
DELETE FROM main.trend_data WHERE rank = ?1 AND step = ?2 AND metric_id = ?3 AND source_id = ?4

-- name: delete_entries
-- A source that has entries always loses a step with all its metrics.
DELETE FROM main.dump_entries WHERE rank = ?1 AND step = ?2 AND source_id = ?4

-- name: delete_api_checks
DELETE FROM main.api_checks WHERE rank = ?1 AND step = ?2 AND source_id = ?4
-- name: delete_api_check_outputs
DELETE FROM main.api_check_outputs WHERE rank = ?1 AND step = ?2 AND source_id = ?4
-- name: delete_free_benchmark
DELETE FROM main.free_benchmark WHERE rank = ?1 AND step = ?2 AND source_id = ?4

-- name: delete_coverage
DELETE FROM main.coverage WHERE rank = ?1 AND step = ?2 AND metric_id = ?3 AND source_id = ?4
-- name: delete_rank_step
DELETE FROM main.rank_steps
WHERE rank = ?1 AND step = ?2
  AND NOT EXISTS (SELECT 1 FROM main.coverage WHERE rank = ?1 AND step = ?2)

-- name: sweep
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
DELETE FROM main.origins WHERE origin_id NOT IN (SELECT origin_id FROM main.coverage);
DELETE FROM main.items WHERE item_id NOT IN (SELECT ifnull(item_id, 0) FROM main.trend_data);
DELETE FROM main.forms WHERE form_id NOT IN (SELECT ifnull(form_id, 0) FROM main.trend_data);
DELETE FROM main.texts WHERE text_id NOT IN (
    SELECT key_id FROM main.dump_entries
    UNION SELECT ifnull(parent_id, 0) FROM main.dump_entries
    UNION SELECT ifnull(stack_id, 0) FROM main.dump_entries
    UNION SELECT ifnull(arguments_id, 0) FROM main.dump_entries
);
DELETE FROM main.event_types WHERE type_id NOT IN (SELECT type_id FROM main.profile_events);
DELETE FROM main.lanes WHERE lane_id NOT IN (SELECT lane_id FROM main.profile_events);

-- name: find_profile
SELECT first_id, last_id FROM main.profiles WHERE source_id = ?1
