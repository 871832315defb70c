-- name: unpaired_series
-- The curves and monitored tensors that only one run has, up to 100 of `unpaired`. As in
-- trend_run_divergence, a curve also meets the golden run's only curve of the same meaning.
WITH series (is_own, metric, target, vpp_stage, micro_step, meaning) AS (
    SELECT 1, metric_name, target_name, vpp_stage, micro_step, NULL
    FROM main.monitoring_tags JOIN main.tag_target_mapping USING (tag_id)
    JOIN main.monitoring_targets USING (target_id) JOIN main.monitoring_metrics USING (metric_id)
    WHERE metric_id IN (SELECT metric_id FROM main.coverage WHERE kind = TD_KIND_MONITOR)
    UNION ALL
    SELECT 0, metric_name, target_name, vpp_stage, micro_step, NULL
    FROM golden.monitoring_tags JOIN golden.tag_target_mapping USING (tag_id)
    JOIN golden.monitoring_targets USING (target_id) JOIN golden.monitoring_metrics USING (metric_id)
    WHERE metric_id IN (SELECT metric_id FROM golden.coverage WHERE kind = TD_KIND_MONITOR)
    UNION ALL
    SELECT 1, 'curve', name, 0, 0, meaning FROM main.curve_series
    UNION ALL
    SELECT 0, 'curve', name, 0, 0, meaning FROM golden.curve_series
), named AS (
    SELECT metric, target, nullif(max(meaning), 'other_loss') AS meaning,
           max(is_own) AS is_here, max(NOT is_own) AS is_golden
    FROM series
    WHERE metric <> 'curve' OR meaning IN ('loss', 'validation_loss', 'other_loss', 'grad_norm', 'lr')
    GROUP BY metric, target, vpp_stage, micro_step
), judged AS (
    SELECT *, meaning NOTNULL AND max(is_here) OVER alike AND sum(is_golden) OVER alike = 1
              AS meets_by_meaning
    FROM named WINDOW alike AS (PARTITION BY meaning)
)
SELECT metric, target, iif(is_here, 'this run', 'the golden run') AS only_in,
       count(*) OVER () AS unpaired
FROM judged WHERE NOT (is_here AND is_golden) AND NOT meets_by_meaning
ORDER BY is_here DESC, metric <> 'curve', metric, target LIMIT 100;
