-- A series that ended far from where it began. The optimizer's moments are left out: they only
-- trail the gradients, and grow in a healthy run too.
--
-- threshold {serious_rise} = 3
-- threshold {serious_uncertain_rise} = 10
--     For weights, which grow as they learn, and for a baseline of few values.
-- threshold {few_samples} = 4
-- threshold {serious_fall} = 0.05
--     Gradients shrink as training goes on, so a fall must be larger than a rise.

-- name: drift_findings
all_drifts AS MATERIALIZED (
    SELECT *, ratio >= iif(metric GLOB 'param_*' OR samples < {few_samples},
                           {serious_uncertain_rise}, {serious_rise})
              OR ratio <= {serious_fall} AS is_serious
    FROM (SELECT *, value / baseline AS ratio FROM trend_drift({scope}))
    WHERE step NOT IN spoiled_steps AND metric NOT GLOB 'exp_avg*'
),
drifts AS MATERIALIZED (
    SELECT *, min(place), count(*) AS series FROM all_drifts
    WHERE (rank, step, metric, target_id)
          IN (SELECT rank, step, metric, target_id FROM spike_echoes) IS NOT TRUE
    GROUP BY incident
),
drift_findings AS (
    SELECT iif(is_serious, 'warning', 'info'), 'drift', rank, step, name,
           max(ratio, ifnull(1 / ratio, 9e999)),
           printf('%s of %s %s from %.4g to %.4g, and stayed there.', metric, name,
                  iif(ratio > 1, 'rose', 'fell'), baseline, value)
           || iif(series > 1, printf(' %d more series went the same way.', series - 1), ''),
           printf('SELECT rank, step, norm, max, min FROM trends WHERE metric = %Q'
                  || ' AND target = %Q AND micro_step = %d AND rank = %d ORDER BY step',
                  metric, target, micro_step, rank)
    FROM drifts
)
