-- name: partings
-- The curves and monitored tensors that part beyond their noise, the earliest first, up to 100.
SELECT rank, step, metric, target, value, golden_value, reason
FROM trend_run_divergence('main', {golden}, {comparison}) LIMIT 100;
