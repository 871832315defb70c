-- Metrics, targets and tags. The same statements serve a file in msprobe's form.

-- name: find_metric
SELECT metric_id FROM main.monitoring_metrics WHERE metric_name = ?1
-- name: add_metric
INSERT INTO main.monitoring_metrics (metric_name) VALUES (?1)

-- name: find_target
SELECT target_id FROM main.monitoring_targets
WHERE target_name = ?1 AND vpp_stage = ?2 AND micro_step = ?3
-- name: add_target
INSERT INTO main.monitoring_targets (target_name, vpp_stage, micro_step) VALUES (?1, ?2, ?3)

-- name: find_tag
SELECT tag_id FROM main.monitoring_tags WHERE tag_name = ?1 AND category = ?2 AND metric_id = ?3
-- name: add_tag
INSERT INTO main.monitoring_tags (tag_name, category, metric_id) VALUES (?1, ?2, ?3)

-- name: map_tag
INSERT OR IGNORE INTO main.tag_target_mapping (tag_id, target_id) VALUES (?1, ?2)

-- name: keep_order
-- A file in msprobe's form lacks this table.
INSERT OR IGNORE INTO main.monitor_order (target_id, metric_id) VALUES (?1, ?2)
