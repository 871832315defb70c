-- This query is only shown. The page's script fills in the tensor that is being drawn.

-- name: tensor_values
SELECT rank, step, target, {statistic}, has_nan, has_inf FROM main.trends
WHERE metric = {metric} AND target_id = {target_id} AND {chosen} ORDER BY rank, step;
