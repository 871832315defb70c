-- name: error_curve
-- The relative error of each result. A point is the worst of all ranks, and of several neighbouring
-- tensors if there are more than 500.
WITH results AS MATERIALIZED (
    SELECT dense_rank() OVER (ORDER BY step, ordinal) AS position,
           rank, step, name, error, tolerance, verdict, reason
    FROM trend_compare('main', {golden}, {comparison})
    WHERE role IN ('output', 'grad', 'debug') AND (error NOTNULL OR verdict = 'error') AND {chosen}
), judged AS (
    SELECT *, row_number() OVER (
                  PARTITION BY (position - 1) * 500 / (SELECT max(position) FROM results)
                  ORDER BY verdict = 'error' DESC, verdict = 'warning' DESC, error DESC) AS place
    FROM results
)
SELECT position, rank, step, name, error, tolerance, verdict, reason
FROM judged WHERE place = 1 ORDER BY position;
