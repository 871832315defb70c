-- name: report_checks
-- What the diagnosis could check, and the data that the rest would take.
SELECT name, is_checked, needs FROM trend_checks();
