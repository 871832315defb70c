-- name: warnings
-- Input that was refused, cut short or skipped, up to 100 cases.
SELECT path, kind, count, message FROM main.load_warnings ORDER BY path, kind LIMIT 100;
