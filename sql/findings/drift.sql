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
-- threshold {edge_steps} = 16
-- threshold {pace_steps} = 8
-- threshold {rise_steps} = 32
--     A pace is measured over the former, and may take the latter to rise.
-- threshold {quickening} = 2.5
--     Adam moves a weight by about the learning rate. So weights grow fastest when the warm-up ends,
--     and a schedule that restarts only brings that pace back.
-- threshold {settled} = 1.5
--     A pace that rose less than this in the 16 steps before has finished its warm-up.
-- threshold {least_growth} = 1.1
--     Of all weights, in the steps after. Where growth and weight decay cancel, any pace is a multiple.

-- name: drift_findings
model_ends AS (
    SELECT rank, metric, max(is_scaled) AS is_scaled,
           trend_median(norm) FILTER (WHERE number <= min({edge_steps}, steps / 4 + 1)) AS first_norm,
           trend_median(norm) FILTER (WHERE steps - number < min({edge_steps}, steps / 8 + 1))
           AS last_norm
    FROM model_norms GROUP BY rank, metric
),
recorded_spans AS (
    SELECT rank, metric_name AS metric, min(step) AS first_step, max(step) AS last_step
    FROM main.coverage JOIN main.monitoring_metrics USING (metric_id) GROUP BY rank, metric_id
),
-- CROSS keeps the search in the outer loop, where it runs once.
measured_drifts AS (
    SELECT d.*, value / baseline AS ratio, e.is_scaled, last_norm / first_norm AS model_ratio,
           n.norm / n.previous AS model_jump, max(value, baseline) / first_norm AS share,
           step >= max({first_steps}, first_step + {warm_up} * (last_step - first_step)) AS is_late,
           metric GLOB 'param_*' AS is_weight,
           metric GLOB '*grad*' OR metric = 'backward' AS is_gradient
    FROM trend_drift({scope}) AS d
    CROSS JOIN recorded_spans USING (rank, metric)
    LEFT JOIN model_ends AS e USING (rank, metric)
    LEFT JOIN model_norms AS n USING (rank, step, metric)
    WHERE step NOT IN spoiled_steps AND metric NOT GLOB 'exp_avg*'
),
all_drifts AS MATERIALIZED (
    SELECT *,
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
),
-- Weights that swell are the cause of what else rises.
drifts AS MATERIALIZED (
    SELECT * FROM (
        SELECT *, count(*) OVER (PARTITION BY incident) AS series,
               row_number() OVER (PARTITION BY incident
                                  ORDER BY is_serious DESC, is_serious AND is_weight DESC, place)
               AS number
        FROM all_drifts
        WHERE (rank, step, metric, target_id)
              IN (SELECT rank, step, metric, target_id FROM spikes WHERE is_alarming) IS NOT TRUE
          AND (is_serious OR ifnull(share, 1) >= {least_share}))
    WHERE number = 1
),
-- How fast the norm of all weights grows. It shows a raised learning rate long before they have swelled.
weight_paces AS (
    SELECT rank, step, metric, layout, norm,
           (norm - lag(norm, {pace_steps}) OVER steps) / (step - lag(step, {pace_steps}) OVER steps)
           AS pace
    FROM model_norms WHERE metric GLOB 'param_*'
    WINDOW steps AS (PARTITION BY rank, metric, layout ORDER BY step)
),
earlier_paces AS (
    SELECT *, lag(top_pace, {rise_steps}) OVER steps AS earlier_pace,
           lag(top_pace, {rise_steps} + {edge_steps}) OVER steps AS earliest_pace
    FROM (SELECT *, max(abs(pace)) OVER steps AS top_pace,
                 last_value(norm) OVER (steps ROWS BETWEEN CURRENT ROW AND {rise_steps} FOLLOWING)
                 / norm AS growth
          FROM weight_paces WINDOW steps AS (PARTITION BY rank, metric, layout ORDER BY step))
    WINDOW steps AS (PARTITION BY rank, metric, layout ORDER BY step)
),
quickened_weights AS (
    SELECT * FROM earlier_paces
    WHERE pace >= {quickening} * earlier_pace AND earlier_pace < {settled} * earliest_pace
      AND growth >= {least_growth}
    ORDER BY step, rank, metric LIMIT 1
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
    SELECT 1, 0, rank, step, metric, pace / earlier_pace,
           printf('The weights grew %.1f times as fast as ever before, and their norm rose by %.0f%%'
                  || ' in the steps after. Check the learning rate.',
                  pace / earlier_pace, 100 * (growth - 1)),
           printf('SELECT step, total(norm * norm) AS squared_norm FROM trends WHERE metric = %Q'
                  || ' AND rank = %d GROUP BY step', metric, rank)
    FROM quickened_weights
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
