-- name: series_coverage
-- For each metric of a monitor, and for the curves: the ranks and steps that both runs have, and
-- those that only one has. Two runs of one rank each meet whatever its number.
WITH records AS MATERIALIZED (
    SELECT 1 AS is_own, metric_name AS metric, rank, step
    FROM main.coverage JOIN main.monitoring_metrics USING (metric_id)
    WHERE kind IN (TD_KIND_MONITOR, TD_KIND_CURVE)
    UNION ALL
    SELECT 0, metric_name, rank, step
    FROM golden.coverage JOIN golden.monitoring_metrics USING (metric_id)
    WHERE kind IN (TD_KIND_MONITOR, TD_KIND_CURVE)
), lone_rank AS MATERIALIZED (
    SELECT max(rank) FILTER (WHERE is_own) AS rank,
           count(DISTINCT rank) FILTER (WHERE is_own) = 1
           AND count(DISTINCT rank) FILTER (WHERE NOT is_own) = 1 AS is_lone
    FROM records
), steps AS (
    SELECT metric, ifnull((SELECT rank FROM lone_rank WHERE is_lone), rank) AS rank,
           max(is_own) AS is_here, max(NOT is_own) AS is_golden
    FROM records GROUP BY 1, 2, step
), ranks AS (
    SELECT metric, rank, sum(is_here AND is_golden) AS in_both,
           sum(NOT is_golden) AS only_here, sum(NOT is_here) AS only_golden
    FROM steps GROUP BY metric, rank
)
SELECT metric, sum(in_both) AS in_both, sum(only_here) AS only_here, sum(only_golden) AS only_golden,
       group_concat(rank, ', ') FILTER (WHERE in_both = 0) AS ranks_not_compared
FROM ranks GROUP BY metric ORDER BY metric;
