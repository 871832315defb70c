-- name: dump_coverage
-- For each dumped rank, the steps and the items that were compared, and those that were not.
WITH parts AS (
    SELECT rank, step, 1 AS is_dumped, 0 AS paired, 0 AS errors, 0 AS only_here, 0 AS only_golden
    FROM main.coverage WHERE kind IN TD_DUMPED
    UNION ALL
    SELECT rank, step, 0, sum(status = 'matched'), sum(verdict = 'error'),
           sum(status = 'target_only'), sum(status = 'golden_only')
    FROM trend_compare('main', {golden}, {comparison}) GROUP BY rank, step
)
SELECT rank, count(DISTINCT step) FILTER (WHERE is_dumped) AS dumped_steps,
       sum(paired > 0) AS compared_steps, sum(paired) AS paired, sum(errors) AS errors,
       sum(only_here) AS only_here, sum(only_golden) AS only_golden
FROM parts GROUP BY rank ORDER BY rank;
