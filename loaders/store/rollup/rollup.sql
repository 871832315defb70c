-- What is counted.

-- name: select_counted
SELECT rank, step, target_id, metric_id, item_id, norm, has_nan, has_inf

-- name: layer_of_item
SELECT layer FROM main.items WHERE item_id = ?1 AND layer NOTNULL
