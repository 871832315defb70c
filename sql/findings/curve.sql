-- What the logged curves show: `loss_nan`, `loss_spike`, `loss_divergence`, `restart_jump`,
-- `loss_scale_collapse`, `stall` and `slowdown`. Ranks that log the same event share a finding.
--
-- threshold {unstable_gradient} = 5
--     An instability blows the gradient up with the loss. A hard batch does not,
-- threshold {serious_spike} = 2
--     and seldom doubles the loss.
-- threshold {serious_spike_alone} = 1.5
--     Without a gradient norm there is less to go by.
-- threshold {most_spikes} = 10
--     The others of an unstable run are counted.
-- threshold {broken_loss} = 3
-- threshold {lasting_points} = 2
--     A single gradient that is not finite, as the log ends, may have been skipped.
-- threshold {serious_stall_seconds} = 300
-- threshold {longer_than_scheduled} = 3
--     A scheduled pause is a stall too, if it is serious and this much longer than the others.
-- threshold {serious_slowdown} = 1.3

-- name: curve_findings_data
SELECT 1 FROM main.curve_series

-- name: curve_findings
curve_events AS MATERIALIZED (
    SELECT *, value / baseline AS ratio, recovered_step NOTNULL AS has_recovered,
           printf('SELECT rank, step, name, value, is_nan, attempt FROM curves WHERE rank = %d'
                  || ' AND quantity NOTNULL AND step BETWEEN %d AND %d ORDER BY name, step',
                  rank, step - 20, max(step, ifnull(peak_step, step)) + 20) AS query
    FROM (SELECT *, max(ifnull(value / baseline, points)) FROM trend_curve_events({scope})
          GROUP BY kind, step)
    {once}
),
logged_nans AS (
    SELECT *, min(step), count(*) AS episodes,
           CASE WHEN sign = 'grad_norm' AND has_recovered THEN 'info'
                WHEN has_recovered OR sign = 'grad_norm' AND points < {lasting_points} THEN 'warning'
                ELSE 'error' END AS severity
    FROM curve_events WHERE kind = 'nonfinite' GROUP BY severity
),
loss_spikes AS (
    SELECT *, row_number() OVER (alike ORDER BY ratio DESC) AS size, count(*) OVER alike AS spikes,
           iif(is_serious, {most_spikes}, 1) AS listed
    FROM (SELECT *, ifnull(grad_ratio >= {unstable_gradient} OR ratio >= {serious_spike},
                           ratio >= {serious_spike_alone}) AS is_serious
          FROM curve_events WHERE kind = 'loss_spike')
    WINDOW alike AS (PARTITION BY is_serious)
),
stalls AS (
    SELECT *, max(ratio), count(*) AS stalls
    FROM (SELECT *, ifnull((total(value) OVER alike - value) / (count(*) OVER alike - 1), 0) AS others
          FROM curve_events WHERE kind = 'stall' WINDOW alike AS (PARTITION BY sign))
    WHERE sign ISNULL OR value - baseline >= {serious_stall_seconds}
                         AND value >= {longer_than_scheduled} * others
    GROUP BY NULL
),
curve_findings AS (
    SELECT severity, 'loss_nan', rank, step, ifnull(name, 'loss'), 0,
           CASE sign
           WHEN 'zero_loss' THEN printf('The loss is NaN from step %d, though it is logged as 0:'
                                        || ' the trainer leaves a NaN out of its mean.', step)
           WHEN 'dropped_loss' THEN printf('The loss is NaN from step %d, though the log does not'
                                           || ' say so: the trainer prints no loss then.', step)
           WHEN 'counter' THEN printf('The loss is NaN from step %d, by the trainer''s count.', step)
           ELSE printf('%s is NaN or infinite from step %d.', name, step) END
           || iif(has_recovered, printf(' It was finite again at step %d.', recovered_step),
                  ' It did not recover.')
           || iif(severity = 'info', ' Trainers skip such a step.', '')
           || iif(episodes > 1, printf(' That happened %d times.', episodes), ''),
           query
    FROM logged_nans

    UNION ALL
    SELECT iif(is_serious, 'warning', 'info'), 'loss_spike', rank, step, name, ratio,
           printf('The loss spiked at step %d, from %.4g to %.4g', step, baseline, value)
           || iif(peak_step > step, printf(' at step %d', peak_step), '')
           || iif(grad_ratio >= {unstable_gradient},
                  printf(', with %.3g times the usual gradient norm.', grad_ratio), '.')
           || iif(has_recovered, printf(' It had recovered by step %d.', recovered_step),
                  ' It has not recovered.')
           || iif(is_serious, '', ' A hard batch can do that.')
           || iif(size = 1 AND spikes > listed, printf(' The run has %d such spikes.', spikes), ''),
           query
    FROM loss_spikes WHERE size <= listed

    UNION ALL
    SELECT iif(ratio >= {broken_loss}, 'error', 'warning'), 'loss_divergence', rank, step, name,
           ratio,
           printf('The loss diverged from step %d: it rose from %.4g to %.4g at step %d, and did not'
                  || ' come back.', step, baseline, value, peak_step),
           query
    FROM curve_events WHERE kind = 'divergence'

    UNION ALL
    SELECT 'warning', 'restart_jump', rank, step, name, max(ratio, 1 / ratio),
           printf('The loss jumped from %.4g to %.4g where the job was restarted, at step %d. %s',
                  baseline, value, step,
                  iif(ratio > 1, 'Check that the weights and the optimizer''s state were restored.',
                      'Check that the job is not seeing its data again.')),
           query
    FROM curve_events WHERE kind = 'restart_jump'

    UNION ALL
    SELECT iif(has_recovered, 'info', 'warning'), 'loss_scale_collapse', rank, step, name, 1,
           printf('The loss scale collapsed from %.0f to %.6g between steps %d and %d: the gradients'
                  || ' kept overflowing.', baseline, value, step, peak_step)
           || iif(has_recovered, printf(' It had recovered by step %d.', recovered_step), ''),
           query
    FROM curve_events WHERE kind = 'scale_collapse'

    UNION ALL
    SELECT iif(value - baseline >= {serious_stall_seconds}, 'warning', 'info'), 'stall', rank, step,
           name, 0,
           printf('Step %d stalled: it took %.3g times as long as those around it.', step, ratio)
           || iif(stalls > 1, printf(' %d steps stalled.', stalls), ''),
           query
    FROM stalls

    UNION ALL
    SELECT iif(ratio >= {serious_slowdown} OR NOT has_recovered, 'warning', 'info'), 'slowdown',
           rank, step, name, 1,
           printf('The job slowed down at step %d: the same work took %.0f%% longer, %s.', step,
                  100 * (ratio - 1),
                  iif(has_recovered, printf('until step %d', recovered_step), 'to the end')),
           query
    FROM (SELECT *, max(points * (ratio - 1)) FROM curve_events WHERE kind = 'slowdown' GROUP BY NULL)
)
