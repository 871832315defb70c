-- name: profile_changes
-- The mean step of one rank in both runs, and then the work that changed most.
SELECT kind, name, target_ns / 1e6 AS this_run_ms, golden_ns / 1e6 AS golden_ms,
       delta_ns / 1e6 AS change_ms, change
FROM trend_profile_compare('main', {golden}, {comparison}) LIMIT 24;
