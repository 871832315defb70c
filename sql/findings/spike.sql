-- A value that jumped far above those before it. Single tensors do that in every healthy run, so a
-- spike is serious only if the whole model's gradient jumped, or if its series never goes near it and
-- it matters to the model. `spikes` has all the values of the serious ones, for the other findings
-- to leave out.
--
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

-- name: spike_findings_data
SELECT 1 FROM main.coverage WHERE kind = TD_KIND_MONITOR OR kind IN TD_DUMPED

-- name: spike_findings
-- The other findings of tensors begin here too.
screening AS MATERIALIZED (SELECT * FROM trend_screening({scope}) {once}),
-- A norm that climbs, or whose loss scale may have doubled, is also held against the step before.
measured_spikes AS (
    SELECT place, incident, is_origin, rank, step, metric, target, target_id, score,
           value / baseline AS ratio, value / ifnull(highest, baseline) AS margin,
           metric IN ('grad_unreduced', 'grad_reduced', 'parameters_grad') AS is_of_parameter,
           metric IN ('actv_grad', 'backward') AS is_of_activation,
           is_scaled AND model_norm NOTNULL AS is_scaled, ifnull(value / model_usual, 1) AS share,
           max(model_usual, model_previous) >= {climb} * model_lowest AS is_climbing,
           model_norm / iif(is_scaled OR max(model_usual, model_previous) >= {climb} * model_lowest,
                            max(model_usual, ifnull(model_previous, 0)), model_usual) AS model_ratio,
           (model_norm * model_norm - value * value)
           / (model_usual * model_usual - baseline * baseline) AS rest_squared
    FROM screening WHERE kind = 'spike' AND step NOT IN spoiled_steps
),
all_spikes AS (
    SELECT place, incident, rank, step, metric, target, target_id, ratio,
           iif(is_of_parameter, model_ratio, NULL) AS model_ratio,
           is_origin AND margin >= {small_ratio} AS is_clear_origin,
           score >= {score_to_mention} AND share >= {least_share} AND margin > 1
           AND is_scaled IS NOT 1 AS is_notable,
           CASE WHEN metric GLOB 'exp_avg*' THEN ratio >= {moment_ratio} AND margin >= {small_ratio}
                WHEN is_of_parameter AND model_ratio >= {model_ratio} THEN 1
                WHEN is_climbing AND is_of_parameter THEN 0
                WHEN (is_of_parameter OR metric = 'actv_grad') AND share < {least_share} THEN 0
                WHEN ratio >= {large_ratio} AND margin >= {large_margin} THEN 1
                WHEN margin >= {small_ratio} AND score >= {steady_score} THEN 1
                WHEN is_of_parameter AND target NOT LIKE '%expert%'
                THEN ratio >= {small_ratio} AND margin >= {lone_margin}
                     AND rest_squared IS NOT NULL AND rest_squared <= {calm_rest} * {calm_rest}
                     AND place IN (SELECT place FROM screening WHERE kind = 'spike'
                                   GROUP BY rank, step, metric HAVING count(*) = 1)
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
independent_spikes AS MATERIALIZED (
    SELECT s.*, drift_step <= step AND ratio <= {ratio_over_drift} * drift_ratio AS is_in_drift,
           is_serious_drift
    FROM all_spikes AS s
    LEFT JOIN risen_series AS d ON d.target = replace(s.target, '.' || metric, '')
    LEFT JOIN (SELECT replace(target, '.' || metric, '') AS parameter, min(step) AS gradient_step
               FROM screening
               WHERE kind = 'spike' AND metric GLOB 'grad_*' AND step NOT IN spoiled_steps GROUP BY 1)
    ON metric GLOB 'exp_avg*' AND parameter = replace(s.target, '.' || metric, '')
    WHERE metric NOT GLOB 'exp_avg*'
       OR is_serious AND step < min(ifnull(gradient_step, 9e999), ifnull(drift_step, 9e999))
    {once}
),
-- An incident is serious if any of its values is. The first of those leads, or else the origin, if
-- that lies in the same step. It is left to a drift if its leader is.
spike_incidents AS (
    SELECT incident, max(is_serious) AS is_alarming, count(*) - 1 AS echoes,
           min(step) FILTER (WHERE is_serious) AS serious_step
    FROM independent_spikes GROUP BY incident
),
led_incidents AS (
    SELECT incident, is_alarming, echoes, min(place) AS leader,
           is_in_drift AND is_serious_drift >= is_alarming AS is_left_to_drift
    FROM independent_spikes CROSS JOIN spike_incidents USING (incident)
    WHERE iif(is_alarming, step = serious_step AND (is_serious OR is_clear_origin), is_notable)
    GROUP BY incident
),
spikes AS MATERIALIZED (
    SELECT place, incident, rank, step, metric, target, target_id, ratio, model_ratio, is_alarming,
           echoes, place = leader AS leads
    FROM independent_spikes CROSS JOIN led_incidents USING (incident)
    WHERE is_left_to_drift IS NOT 1 AND (is_alarming OR leads) {once}
),
-- A gradient may stay within its own noise and yet leave its neighbours. Such incidents are numbered
-- downwards, to keep them apart.
either_spikes AS (
    SELECT 'spike' AS kind, place, incident, leads, is_alarming, step, ratio, model_ratio, echoes
    FROM spikes
    UNION ALL
    SELECT kind, place, -incident, is_origin, 1, step, value / baseline, NULL, 0 FROM lone_spikes
),
lone_spikes AS (
    SELECT kind, place, incident, is_origin, step, metric, target_id, value, baseline FROM screening
    WHERE kind = 'lone_spike' AND value >= {least_share} * model_usual
      AND target NOT LIKE '%expert%' AND step NOT IN spoiled_steps
),
-- A lone spike is told if its step has no other serious one. The slight spikes of a run are one
-- finding, which the largest leads.
leading_spikes AS (
    SELECT kind, place, is_alarming, max(ratio) AS ratio, model_ratio, echoes,
           count(*) - 1 AS other_spikes
    FROM (SELECT *, min(iif(is_alarming, kind = 'lone_spike', NULL)) OVER (PARTITION BY step)
                    AS is_only_lone
          FROM either_spikes)
    WHERE leads AND (kind = 'lone_spike') = ifnull(is_only_lone, 0)
    GROUP BY iif(is_alarming, incident, NULL)
),
told_spikes AS (
    SELECT l.*, kind = 'lone_spike' AS is_lone, rank, step, metric, target, micro_step, name,
           value, baseline, ranks
    FROM leading_spikes AS l
    CROSS JOIN (SELECT kind, place, rank, step, metric, target, target_id, micro_step, name,
                       value, baseline
                FROM screening) USING (kind, place)
    CROSS JOIN (SELECT kind, step, metric, target_id, count(*) AS ranks
                FROM (SELECT 'spike' AS kind, step, metric, target_id FROM independent_spikes
                      UNION ALL
                      SELECT kind, step, metric, target_id FROM lone_spikes)
                GROUP BY kind, step, metric, target_id) USING (kind, step, metric, target_id)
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
