-- name: dump_summary
-- The counts of the comparison, the first calls without a partner, and how the set-up differs.
SELECT trend_comparison('main', {golden}, {comparison}) AS summary;
