-- name: divergences
-- First divergence
-- The earliest operator of each rank that is beyond its tolerance, the origin first, up to 100.
SELECT rank, step, name, module, source, cause, reason
FROM trend_first_divergence('main', {golden}, {comparison}) LIMIT 100;
