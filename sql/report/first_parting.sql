-- name: first_parting
-- The first monitored tensor that parts, in both runs: from 100 steps before that to 200 after.
WITH first AS MATERIALIZED (
    SELECT rank AS its_rank, step AS its_step, metric AS its_metric, target AS its_target,
           micro_step AS its_micro_step
    FROM trend_run_divergence('main', {golden}, {comparison}) WHERE metric <> 'curve' LIMIT 1
), runs AS NOT MATERIALIZED (
    SELECT 0 AS is_golden, rank, step, metric, target, micro_step, norm, max, has_nan
    FROM main.trends WHERE rank = (SELECT its_rank FROM first)
    UNION ALL
    SELECT 1, rank, step, metric, target, micro_step, norm, max, has_nan
    FROM golden.trends WHERE rank = (SELECT its_rank FROM first)
)
SELECT is_golden, rank, step, metric, target, ifnull(norm, max) AS value, has_nan AS with_nan
FROM runs
WHERE (metric, target, micro_step) = (SELECT its_metric, its_target, its_micro_step FROM first)
  AND step BETWEEN (SELECT its_step - 100 FROM first) AND (SELECT its_step + 200 FROM first)
ORDER BY is_golden, step;
