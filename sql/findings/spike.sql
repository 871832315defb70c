-- A value that jumped far above those before it. `spike_echoes` has all the values of the spikes
-- that are reported, for the other findings to leave out.
--
-- threshold {serious_ratio} = 3
--     A hard batch can double a gradient.
-- threshold {moment_ratio} = 10
--     The optimizer's moments also grow in a healthy run.
-- threshold {ratio_over_drift} = 10
--     The start of a drift looks like a spike, unless the spike is this much larger.

-- name: spike_findings
all_spikes AS MATERIALIZED (
    SELECT *, value / baseline AS ratio, value >= {serious_ratio} * baseline AS is_serious
    FROM trend_spikes({scope}) WHERE step NOT IN spoiled_steps
),
risen_gradients AS (
    SELECT step, target FROM all_spikes WHERE metric GLOB 'grad_*'
    UNION ALL
    SELECT step, target FROM all_drifts WHERE metric GLOB 'grad_*' AND ratio > 1
),
spikes_of_drifts AS (
    SELECT s.incident FROM all_spikes AS s JOIN all_drifts AS d USING (target)
    WHERE s.is_origin AND d.ratio > 1 AND d.step <= s.step
      AND s.ratio <= {ratio_over_drift} * d.ratio AND d.is_serious >= s.is_serious
),
-- A moment counts only where it does not follow its gradient.
spikes AS MATERIALIZED (
    SELECT * FROM all_spikes AS s
    WHERE is_origin AND incident NOT IN spikes_of_drifts
      AND (metric NOT GLOB 'exp_avg*'
           OR ratio >= {moment_ratio}
              AND NOT EXISTS (SELECT 1 FROM risen_gradients AS g
                              WHERE g.step <= s.step AND instr(s.target, g.target) = 1))
),
spike_echoes AS MATERIALIZED (
    SELECT * FROM all_spikes WHERE incident IN (SELECT incident FROM spikes)
),
spike_findings AS (
    SELECT iif(is_serious, 'warning', 'info'), 'spike', rank, step, name, max(ratio, 1),
           printf('%s of %s %s its usual %.4g.', metric, name,
                  iif(value < 9e999, printf('jumped to %.4g, %.4g times', value, ratio),
                      'overflowed from'), baseline)
           || iif(ranks > 1, printf(' It did so on %d ranks.', ranks), '')
           || iif(echoes > 0, printf(' %d more values echo it.', echoes), ''),
           printf('SELECT rank, step, norm, max, min FROM trends WHERE metric = %Q'
                  || ' AND target = %Q AND micro_step = %d AND rank = %d ORDER BY step',
                  metric, target, micro_step, rank)
    FROM spikes
    JOIN (SELECT incident, count(*) - 1 AS echoes FROM spike_echoes GROUP BY 1) USING (incident)
    JOIN (SELECT step, metric, target_id, count(*) AS ranks FROM spike_echoes GROUP BY 1, 2, 3)
    USING (step, metric, target_id)
)
