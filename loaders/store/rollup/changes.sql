-- The rows of the summary tables. ?1 is a metric, ?2 a step, and ?3 a rank, a layer or a target.
-- The figures follow from ?4 on. OR FAIL spares SQLite a statement journal.

-- name: name_metric
SELECT metric_name FROM main.monitoring_metrics WHERE metric_id = ?1
-- name: name_target
SELECT target_name, vpp_stage, micro_step FROM main.monitoring_targets WHERE target_id = ?1

-- name: last_step
SELECT rank, step FROM main.step_summary ORDER BY rank DESC, step DESC LIMIT 1
-- name: find_step
SELECT tensors, norm, max_norm, with_nan, with_inf, at_max FROM main.step_summary
WHERE rank = ?3 AND step = ?2 AND metric_id = ?1
-- name: update_step
UPDATE OR FAIL main.step_summary
SET (tensors, norm, max_norm, with_nan, with_inf, at_max) = (?4, ?5, ?6, ?7, ?8, ?9)
WHERE rank = ?3 AND step = ?2 AND metric_id = ?1
-- name: delete_step
DELETE FROM main.step_summary WHERE rank = ?3 AND step = ?2 AND metric_id = ?1

-- name: last_layer
SELECT 0, step FROM main.layer_summary ORDER BY step DESC LIMIT 1
-- name: find_layer
SELECT tensors, norm, max_norm, with_nan, with_inf, at_max FROM main.layer_summary
WHERE step = ?2 AND metric_id = ?1 AND layer IS ?3
-- name: update_layer
UPDATE OR FAIL main.layer_summary
SET (tensors, norm, max_norm, with_nan, with_inf, at_max) = (?4, ?5, ?6, ?7, ?8, ?9)
WHERE step = ?2 AND metric_id = ?1 AND layer IS ?3
-- name: delete_layer
DELETE FROM main.layer_summary WHERE step = ?2 AND metric_id = ?1 AND layer IS ?3

-- name: last_target
SELECT target_id, 0 FROM main.target_summary ORDER BY target_id DESC LIMIT 1
-- name: find_target
SELECT tensors, norm, max_norm, with_nan, with_inf, at_max FROM main.target_summary
WHERE target_id = ?3 AND metric_id = ?1
-- name: update_target
UPDATE OR FAIL main.target_summary
SET (tensors, norm, max_norm, with_nan, with_inf, at_max) = (?4, ?5, ?6, ?7, ?8, ?9)
WHERE target_id = ?3 AND metric_id = ?1
-- name: delete_target
DELETE FROM main.target_summary WHERE target_id = ?3 AND metric_id = ?1
