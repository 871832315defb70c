-- A value that jumped far above those before it. Single tensors do that in every healthy run, so a
-- spike is serious only if the whole model's gradient jumped, or if its series never goes near it and
-- it matters to the model. `spikes` has all the values of the serious ones, for the other findings
-- to leave out.
--
-- threshold {least_score} = 4.5
-- threshold {score_to_mention} = 6
-- threshold {model_ratio} = 6
--     A hard batch can make the gradient of a small model four times as large.
-- threshold {climb} = 3
--     A gradient can climb twentyfold in a few steps as the model leaves its first plateau. While it is
--     this far above its recent low, single tensors tell nothing.
-- threshold {least_share} = 0.03
--     Of the model's usual norm. Rare experts, and queries and keys early on, jump from next to nothing.
-- threshold {large_ratio} = 8
-- threshold {large_margin} = 4
--     A margin is the value over the highest that its series has around it.
-- threshold {small_ratio} = 3
-- threshold {steady_score} = 20
--     So large a score at a small ratio is of a series with hardly any noise.
-- threshold {lone_margin} = 1.9
-- threshold {calm_rest} = 1.2
--     A batch reaches a parameter through its neighbours, so it cannot raise one gradient alone.
-- threshold {runaway_ratio} = 100
--     Activations and weights that keep climbing have no margin.
-- threshold {moment_ratio} = 10
--     The optimizer's moments also grow in a healthy run.
-- threshold {ratio_over_drift} = 10
--     The start of a drift looks like a spike, unless the spike is this much larger.

-- name: spike_findings
model_norms AS MATERIALIZED (
    SELECT *, max(usual, previous) >= {climb} * lowest AS is_climbing
    FROM trend_model_norms({scope})
),
-- A norm that climbs, or whose loss scale may have doubled, is also held against the step before.
measured_spikes AS (
    SELECT s.*, value / baseline AS ratio, value / ifnull(highest, baseline) AS margin,
           metric IN ('grad_unreduced', 'grad_reduced', 'parameters_grad') AS is_of_parameter,
           metric IN ('actv_grad', 'backward') AS is_of_activation,
           is_scaled, is_climbing, ifnull(value / usual, 1) AS share,
           norm / iif(is_scaled OR is_climbing, max(usual, ifnull(previous, 0)), usual)
           AS model_ratio,
           (norm * norm - value * value) / (usual * usual - baseline * baseline) AS rest_squared,
           count(*) OVER (PARTITION BY rank, step, metric) AS risen
    FROM trend_spikes(json_set({scope}, '$.threshold', {least_score})) AS s
    LEFT JOIN model_norms USING (rank, step, metric)
    WHERE step NOT IN spoiled_steps
),
all_spikes AS MATERIALIZED (
    SELECT *,
           CASE WHEN metric GLOB 'exp_avg*' THEN ratio >= {moment_ratio} AND margin >= {small_ratio}
                WHEN is_of_parameter AND model_ratio >= {model_ratio} THEN 1
                WHEN is_climbing AND is_of_parameter THEN 0
                WHEN (is_of_parameter OR metric = 'actv_grad') AND share < {least_share} THEN 0
                WHEN ratio >= {large_ratio} AND margin >= {large_margin} THEN 1
                WHEN margin >= {small_ratio} AND score >= {steady_score} THEN 1
                WHEN is_of_parameter AND target NOT LIKE '%expert%'
                THEN ratio >= {small_ratio} AND margin >= {lone_margin} AND risen = 1
                     AND rest_squared IS NOT NULL AND rest_squared <= {calm_rest} * {calm_rest}
                ELSE NOT (is_of_parameter OR is_of_activation) AND ratio >= {runaway_ratio}
           END AS is_serious
    FROM measured_spikes
),
risen_series AS (
    SELECT target, min(step) AS drift_step, max(ratio) AS drift_ratio,
           max(is_serious) AS is_serious_drift
    FROM all_drifts WHERE ratio > 1 GROUP BY target
),
-- A moment counts only where it does not follow its gradient. Monitor v2 adds its name to the target.
independent_spikes AS (
    SELECT s.*, drift_step, drift_ratio, is_serious_drift,
           max(is_serious) OVER incidents AS is_alarming,
           min(iif(is_serious, step, NULL)) OVER incidents AS alarm_step
    FROM (SELECT *, replace(target, '.' || metric, '') AS parameter,
                 min(iif(metric GLOB 'grad_*', step, NULL))
                     OVER (PARTITION BY replace(target, '.' || metric, '')) AS gradient_step
          FROM all_spikes) AS s
    LEFT JOIN risen_series AS d ON d.target = s.parameter
    WHERE metric NOT GLOB 'exp_avg*'
       OR is_serious AND step < min(ifnull(gradient_step, 9e999), ifnull(drift_step, 9e999))
    WINDOW incidents AS (PARTITION BY incident)
),
-- An incident is serious if any of its values is. The first of those leads, or else the origin, if
-- that lies in the same step.
led_spikes AS (
    SELECT *, count(*) OVER (PARTITION BY incident) - 1 AS echoes,
           count(*) OVER (PARTITION BY step, metric, target_id) AS ranks,
           place = min(place) FILTER (WHERE may_lead) OVER (PARTITION BY incident) AS leads
    FROM (SELECT *, iif(is_alarming,
                        step = alarm_step AND (is_serious OR is_origin AND margin >= {small_ratio}),
                        score >= {score_to_mention} AND share >= {least_share} AND margin > 1
                        AND is_scaled IS NOT 1) AS may_lead
          FROM independent_spikes)
),
spikes AS MATERIALIZED (
    SELECT * FROM (
        SELECT *, max(leads AND drift_step <= step AND ratio <= {ratio_over_drift} * drift_ratio
                      AND is_serious_drift >= is_alarming) OVER (PARTITION BY incident) AS is_drift
        FROM led_spikes)
    WHERE is_drift IS NOT 1 AND (is_alarming OR leads)
),
-- A gradient may stay within its own noise and yet leave its neighbours. Such incidents are numbered
-- downwards, to keep them apart.
either_spikes AS (
    SELECT 0 AS is_lone, incident, leads, is_alarming, rank, step, metric, target, micro_step, name,
           value, baseline, ratio, ranks, echoes, iif(is_of_parameter, model_ratio, NULL) AS model_ratio
    FROM spikes
    UNION ALL
    SELECT 1, -incident, is_origin, 1, rank, step, metric, target, micro_step, name,
           value, baseline, value / baseline, count(*) OVER (PARTITION BY step, metric, target_id), 0, NULL
    FROM trend_spikes(json_set({scope}, '$.rule', 'lone', '$.ratio', {small_ratio}))
    LEFT JOIN model_norms USING (rank, step, metric)
    WHERE value >= {least_share} * usual AND target NOT LIKE '%expert%' AND step NOT IN spoiled_steps
),
-- A lone spike is told if its step has no other serious one. The slight spikes of a run are one
-- finding, which the largest leads.
told_spikes AS (
    SELECT *, max(ratio), count(*) - 1 AS other_spikes
    FROM (SELECT *, min(iif(is_alarming, is_lone, NULL)) OVER (PARTITION BY step) AS is_only_lone
          FROM either_spikes)
    WHERE leads AND is_lone = ifnull(is_only_lone, 0)
    GROUP BY iif(is_alarming, incident, NULL)
),
spike_findings AS (
    SELECT iif(is_alarming, 'warning', 'info'), 'spike', rank, step, name, max(ratio, 1),
           printf('%s of %s %s %s %.4g.', metric, name,
                  iif(value < 9e999, printf('jumped to %.4g, %.4g times', value, ratio),
                      'overflowed from'),
                  iif(is_lone, 'what the gradients beside it imply, which is', 'its usual'), baseline)
           || iif(is_alarming AND ranks > 1, printf(' It did so on %d ranks.', ranks), '')
           || iif(model_ratio >= {model_ratio} AND model_ratio < 9e999,
                  printf(' The whole model''s gradient rose %.3g times.', model_ratio), '')
           || iif(is_alarming AND echoes > 0, printf(' %d more values echo it.', echoes), '')
           || iif(is_alarming, '', ' A hard batch can do that.')
           || iif(other_spikes > 0, printf(' The run has %d more such spikes.', other_spikes), ''),
           printf('SELECT rank, step, norm, max, min FROM trends WHERE metric = %Q'
                  || ' AND target = %Q AND micro_step = %d AND rank = %d ORDER BY step',
                  metric, target, micro_step, rank)
    FROM told_spikes
)
