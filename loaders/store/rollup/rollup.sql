-- The rows of the summary tables. ?1 is a metric, ?2 a step, and ?3 a rank, a layer or a target.
-- The figures follow from ?4 on. OR FAIL spares SQLite a statement journal.

-- name: select_counted
SELECT rank, step, target_id, metric_id, item_id, norm, has_nan, has_inf

-- name: layer_of_item
SELECT layer FROM main.items WHERE item_id = ?1 AND layer NOTNULL

-- name: any_step
SELECT EXISTS (SELECT 1 FROM main.step_summary)
-- name: find_step
SELECT tensors, norm, max_norm, with_nan, with_inf, at_max FROM main.step_summary
WHERE rank = ?3 AND step = ?2 AND metric_id = ?1
-- name: insert_step
INSERT OR FAIL INTO main.step_summary
SELECT ?3, ?2, ?1, metric_name, ?4, ?5, ?6, ?7, ?8, ?9
FROM main.monitoring_metrics WHERE metric_id = ?1
-- name: update_step
UPDATE OR FAIL main.step_summary
SET (tensors, norm, max_norm, with_nan, with_inf, at_max) = (?4, ?5, ?6, ?7, ?8, ?9)
WHERE rank = ?3 AND step = ?2 AND metric_id = ?1
-- name: delete_step
DELETE FROM main.step_summary WHERE rank = ?3 AND step = ?2 AND metric_id = ?1

-- name: any_layer
SELECT EXISTS (SELECT 1 FROM main.layer_summary)
-- name: find_layer
SELECT tensors, norm, max_norm, with_nan, with_inf, at_max FROM main.layer_summary
WHERE step = ?2 AND metric_id = ?1 AND layer IS ?3
-- name: insert_layer
INSERT OR FAIL INTO main.layer_summary
SELECT ?2, ?3, ?1, metric_name, ?4, ?5, ?6, ?7, ?8, ?9
FROM main.monitoring_metrics WHERE metric_id = ?1
-- name: update_layer
UPDATE OR FAIL main.layer_summary
SET (tensors, norm, max_norm, with_nan, with_inf, at_max) = (?4, ?5, ?6, ?7, ?8, ?9)
WHERE step = ?2 AND metric_id = ?1 AND layer IS ?3
-- name: delete_layer
DELETE FROM main.layer_summary WHERE step = ?2 AND metric_id = ?1 AND layer IS ?3

-- name: any_target
SELECT EXISTS (SELECT 1 FROM main.target_summary)
-- name: find_target
SELECT tensors, norm, max_norm, with_nan, with_inf, at_max FROM main.target_summary
WHERE target_id = ?3 AND metric_id = ?1
-- name: insert_target
INSERT OR FAIL INTO main.target_summary
SELECT ?3, ?1, metric_name, target_name, vpp_stage, micro_step, ?4, ?5, ?6, ?7, ?8, ?9
FROM main.monitoring_metrics, main.monitoring_targets WHERE metric_id = ?1 AND target_id = ?3
-- name: update_target
UPDATE OR FAIL main.target_summary
SET (tensors, norm, max_norm, with_nan, with_inf, at_max) = (?4, ?5, ?6, ?7, ?8, ?9)
WHERE target_id = ?3 AND metric_id = ?1
-- name: delete_target
DELETE FROM main.target_summary WHERE target_id = ?3 AND metric_id = ?1
