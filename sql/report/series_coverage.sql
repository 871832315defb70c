-- name: series_coverage
-- For each metric of a monitor, and for the curves: the ranks and steps that the golden run has
-- too, and the tensors that it has no name for. Two runs of one rank each meet whatever its number.
WITH own AS MATERIALIZED (
    SELECT DISTINCT metric_id, kind, rank, step FROM main.coverage
    WHERE kind IN (TD_KIND_MONITOR, TD_KIND_CURVE)
), lone_rank AS MATERIALIZED (
    SELECT iif(count(DISTINCT rank) = 1 AND (SELECT count(DISTINCT rank) FROM own) = 1,
               max(rank), NULL)
    FROM golden.coverage WHERE kind IN (TD_KIND_MONITOR, TD_KIND_CURVE)
), ranks AS (
    SELECT metric_id, metric_name, kind, rank, count(*) AS steps,
           sum(EXISTS (SELECT 1 FROM golden.coverage AS g
                       CROSS JOIN golden.monitoring_metrics AS gm USING (metric_id)
                       WHERE g.rank = ifnull((SELECT * FROM lone_rank), own.rank)
                         AND g.step = own.step AND gm.metric_name = m.metric_name)) AS shared
    FROM own JOIN main.monitoring_metrics AS m USING (metric_id) GROUP BY metric_id, rank
)
SELECT metric_name AS metric, sum(steps) AS rank_steps, sum(shared) AS in_both,
       group_concat(rank, ', ') FILTER (WHERE shared = 0) AS ranks_only_here,
       (SELECT count(DISTINCT target_id)
        FROM main.monitoring_tags AS tag CROSS JOIN main.tag_target_mapping USING (tag_id)
        CROSS JOIN main.monitoring_targets AS t USING (target_id)
        WHERE tag.metric_id = ranks.metric_id AND ranks.kind = TD_KIND_MONITOR
          AND NOT EXISTS (SELECT 1 FROM golden.monitoring_targets AS g
                          WHERE (g.target_name, g.vpp_stage, g.micro_step)
                                = (t.target_name, t.vpp_stage, t.micro_step))) AS tensors_only_here
FROM ranks GROUP BY metric_id ORDER BY metric_id;
