-- A series that ended far from where it began. Single tensors do that as a model begins to learn,
-- so a drift is serious only if the whole model follows, or if it ends a time of calm. The optimizer's
-- moments only trail the gradients and are left out, and so is what a loss scale explains.
--
-- threshold {least_rise} = 3
-- threshold {large_rise} = 10
-- threshold {model_rise} = 6
--     The gradient of a healthy model can triple as it learns.
-- threshold {runaway} = 100
--     No start of training explains this.
-- threshold {sudden_rise} = 2.5
--     Learning never changes the model's gradient that much in one step, and for good.
-- threshold {sudden_fall} = 0.1
--     Gradients shrink as a model converges, so only a sudden fall counts.
-- threshold {least_share} = 0.03
--     Of the model's norm.
-- threshold {swelling} = 1.5
--     Of all weights together. Under a sound learning rate they grow that much only early on.
-- threshold {warm_up} = 0.25
-- threshold {first_steps} = 32
--     In this part of a record, and in these steps of training, values are still finding their size.
-- threshold {calm_score} = 30
--     A tenfold rise scores this only if the series began with less than 8% of noise or trend.

-- name: drift_findings_data
SELECT 1 FROM main.coverage WHERE kind = TD_KIND_MONITOR OR kind IN TD_DUMPED

-- name: drift_findings
recorded_spans AS (
    SELECT rank, metric_name AS metric, first_step, last_step
    FROM (SELECT rank, metric_id, min(step) AS first_step, max(step) AS last_step
          FROM main.coverage GROUP BY rank, metric_id)
    JOIN main.monitoring_metrics USING (metric_id)
),
-- CROSS keeps the drifts in the outer loop, so that without any the spans are not sought.
measured_drifts AS (
    SELECT place, incident, rank, step, metric, target, target_id, layer, score, is_scaled,
           value / baseline AS ratio, model_last / model_first AS model_ratio,
           model_norm / model_previous AS model_jump, max(value, baseline) / model_first AS share,
           step >= max({first_steps}, first_step + {warm_up} * (last_step - first_step)) AS is_late,
           metric GLOB 'param_*' AS is_weight,
           metric GLOB '*grad*' OR metric = 'backward' AS is_gradient
    FROM screening CROSS JOIN recorded_spans USING (rank, metric)
    WHERE kind = 'drift' AND step NOT IN spoiled_steps AND metric NOT GLOB 'exp_avg*'
),
all_drifts AS MATERIALIZED (
    SELECT place, incident, rank, step, metric, target, target_id, layer, ratio, share, is_weight,
           ifnull(CASE
           WHEN ratio < 1 AND is_gradient
           THEN NOT is_scaled AND max(model_jump, model_ratio) <= {sudden_fall}
           WHEN ratio < 1 THEN ratio <= 1.0 / {large_rise} AND score >= {calm_score} AND is_late
           WHEN ratio < {least_rise} THEN 0
           WHEN is_weight
           THEN model_ratio >= {model_rise}
                OR is_late AND (model_ratio >= {swelling} OR ratio >= {large_rise})
           WHEN NOT is_gradient THEN ratio >= {large_rise} AND score >= {calm_score} AND is_late
           WHEN share < {least_share} THEN 0
           WHEN metric = 'grad_unreduced'
                AND (rank, target_id) IN (SELECT rank, target_id FROM lasting_outliers) THEN 1
           WHEN is_scaled OR metric IN ('actv_grad', 'backward') THEN 0
           ELSE model_ratio >= {model_rise} AND (is_late OR model_ratio >= {runaway})
                OR model_ratio >= {least_rise} AND model_jump >= {sudden_rise} AND is_late
           END, 0) AS is_serious
    FROM measured_drifts
    WHERE is_scaled IS NOT 1 OR ratio / model_ratio NOT BETWEEN 1.0 / {least_rise} AND {least_rise}
    {once}
),
-- A drift that begins with a serious spike is left to that. Weights that swell are the cause of what
-- else rises.
drifts AS (
    SELECT s.*, is_serious, is_weight, ratio, series
    FROM (SELECT place, is_serious, is_weight, ratio, count(*) OVER (PARTITION BY incident) AS series,
                 row_number() OVER (PARTITION BY incident
                                    ORDER BY is_serious DESC, is_serious AND is_weight DESC, place)
                 AS number
          FROM all_drifts AS d
          LEFT JOIN (SELECT DISTINCT rank, step, metric, target_id, is_alarming FROM spikes
                     WHERE is_alarming) USING (rank, step, metric, target_id)
          WHERE is_alarming ISNULL AND (is_serious OR ifnull(share, 1) >= {least_share})) AS d
    CROSS JOIN screening AS s ON s.kind = 'drift' AND s.place = d.place
    WHERE number = 1
),
either_drifts AS (
    SELECT is_serious, is_weight, rank, step, name, ratio,
           printf('%s of %s %s from %.4g to %.4g, and stayed there.', metric, name,
                  iif(ratio > 1, 'rose', 'fell'), baseline, value)
           || iif(series > 1, printf(' %d more series went the same way.', series - 1), '') AS told,
           printf('SELECT rank, step, norm, max, min FROM trends WHERE metric = %Q'
                  || ' AND target = %Q AND micro_step = %d AND rank = %d ORDER BY step',
                  metric, target, micro_step, rank) AS query
    FROM drifts
    UNION ALL
    SELECT 1, 0, rank, step, metric, value / baseline,
           printf('The weights grew %.1f times as fast as ever before, and their norm rose by %.0f%%'
                  || ' in the steps after. Check the learning rate.',
                  value / baseline, 100 * (score - 1)),
           printf('SELECT step, total(norm * norm) AS squared_norm FROM trends WHERE metric = %Q'
                  || ' AND rank = %d GROUP BY step', metric, rank)
    FROM screening WHERE kind = 'quickening'
),
-- There is one rise and one fall at most. A serious one tells of the other, if that came later.
told_drifts AS (
    SELECT *, lead(step) OVER story AS later_step, lead(told) OVER story AS later_told,
           lag(is_serious) OVER story AS is_told_already
    FROM (SELECT *, row_number() OVER (PARTITION BY ratio > 1
                                       ORDER BY is_serious DESC, is_weight DESC, step) AS choice
          FROM either_drifts)
    WHERE choice = 1
    WINDOW story AS (ORDER BY step, ratio DESC)
),
drift_findings AS (
    SELECT iif(is_serious, 'warning', 'info'), 'drift', rank, step, name,
           max(ratio, ifnull(1 / ratio, 9e999)),
           told || iif(is_serious AND later_step NOTNULL,
                       printf(' At step %d: %s', later_step, later_told), ''),
           query
    FROM told_drifts WHERE is_told_already IS NOT 1
)
