-- name: divergences
-- The earliest operator of each rank that is beyond its tolerance, the origin first, up to 100.
SELECT rank, step, op, cause, reason, module, source
FROM trend_first_divergence('main', {golden}, {comparison}) LIMIT 100;
