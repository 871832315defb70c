-- name: warnings
-- Warnings of the load
-- Input that was refused, cut short or skipped, up to 100 cases.
SELECT path, kind, count, message FROM main.load_warnings ORDER BY path, kind LIMIT 100;
