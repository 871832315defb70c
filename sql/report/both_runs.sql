-- name: both_runs
-- The kinds of data that can be compared, and which of the two runs holds each.
SELECT 'dumps' AS kind, EXISTS (SELECT 1 FROM main.dump_entries) AS in_run,
       EXISTS (SELECT 1 FROM golden.dump_entries) AS in_golden
UNION ALL
SELECT 'curves and monitors',
       EXISTS (SELECT 1 FROM main.coverage WHERE kind IN (TD_KIND_MONITOR, TD_KIND_CURVE)),
       EXISTS (SELECT 1 FROM golden.coverage WHERE kind IN (TD_KIND_MONITOR, TD_KIND_CURVE))
UNION ALL
SELECT 'profiles', EXISTS (SELECT 1 FROM main.profiles), EXISTS (SELECT 1 FROM golden.profiles);
