-- name: findings
-- What stands out
-- The most important come first, up to 100.
SELECT severity, kind, rank, step, subject, message, query FROM trend_diagnose() LIMIT 100;
