-- What `export trend-db` copies. Ids are kept, because those of targets give execution order.

-- name: read_extent
SELECT max_rank, min_step, max_step, EXISTS (SELECT 1 FROM main.coverage WHERE kind IN (?1, ?2))
FROM main.global_stats

-- name: read_metrics
SELECT metric_id, metric_name FROM main.monitoring_metrics
-- name: write_metric
INSERT INTO monitoring_metrics VALUES (?, ?)

-- name: read_metrics_of_kind
SELECT DISTINCT metric_id FROM main.coverage WHERE kind = ?1

-- name: read_targets
SELECT target_id, target_name, vpp_stage, micro_step FROM main.monitoring_targets
-- name: write_target
INSERT INTO monitoring_targets VALUES (?, ?, ?, ?)

-- name: read_tags
SELECT tag_id, tag_name, category, metric_id FROM main.monitoring_tags
-- name: write_tag
INSERT INTO monitoring_tags VALUES (?, ?, ?, ?)

-- name: read_tagging
SELECT tag_id, target_id FROM main.tag_target_mapping
-- name: write_tagging
INSERT INTO tag_target_mapping VALUES (?, ?)

-- name: read_rows
-- The key, and then the statistics in the order of td_statistic.
SELECT * FROM main.trend_data
