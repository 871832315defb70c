-- trend_diagnose(): what is wrong with a run, the most important first.
--
-- One fault shows in several analyses. Each table of the first part keeps what those before it do
-- not explain: a NaN spoils its steps, a drift passes for spikes, and both make a rank an outlier.
-- A slight drift explains nothing serious. The second part words the findings. Their queries need
-- no extension.

-- name: diagnose_columns
CREATE TABLE x (
    severity TEXT,    -- error: the run is broken; warning: look at it; info: it may be normal
    kind     TEXT,
    rank     INTEGER, -- NULL where it concerns no single rank, or step
    step     INTEGER,
    subject  TEXT,
    message  TEXT,
    query    TEXT,    -- shows the evidence
    PRIMARY KEY (kind, message, query)
) WITHOUT ROWID

-- name: diagnose
WITH
onsets AS MATERIALIZED (SELECT * FROM trend_first_nonfinite()),
spoiled_steps AS MATERIALIZED (
    SELECT step FROM onsets
    UNION
    SELECT step FROM main.coverage WHERE nan_rows > 0 AND step > (SELECT min(step) FROM onsets)
),

-- The optimizer's moments only trail the gradients, and grow in a healthy run too.
all_drifts AS MATERIALIZED (
    SELECT *, ratio >= iif(metric GLOB 'param_*' OR samples < 4, 10, 3) OR ratio <= 0.05
              AS is_serious
    FROM (SELECT *, value / baseline AS ratio FROM trend_drift())
    WHERE step NOT IN spoiled_steps AND metric NOT GLOB 'exp_avg*'
),
all_spikes AS MATERIALIZED (
    SELECT *, value / baseline AS ratio, value >= 3 * baseline AS is_serious
    FROM trend_spikes() WHERE step NOT IN spoiled_steps
),
spikes AS MATERIALIZED (
    SELECT * FROM all_spikes AS s
    WHERE is_origin
      AND (metric NOT GLOB 'exp_avg*' OR ratio >= 10 AND NOT EXISTS (
          SELECT 1 FROM (SELECT step, metric, target FROM all_spikes
                         UNION ALL SELECT step, metric, target FROM all_drifts WHERE ratio > 1) AS g
          WHERE g.metric GLOB 'grad_*' AND g.step <= s.step AND instr(s.target, g.target) = 1))
      AND incident NOT IN (
          SELECT s.incident FROM all_spikes AS s JOIN all_drifts AS d USING (target)
          WHERE s.is_origin AND d.ratio > 1 AND d.step <= s.step AND s.ratio <= 10 * d.ratio
            AND d.is_serious >= s.is_serious)
),
spike_echoes AS MATERIALIZED (
    SELECT * FROM all_spikes WHERE incident IN (SELECT incident FROM spikes)
),
drifts AS MATERIALIZED (
    SELECT *, min(place), count(*) AS series FROM all_drifts
    WHERE (rank, step, metric, target_id)
          NOT IN (SELECT rank, step, metric, target_id FROM spike_echoes)
    GROUP BY incident
),
odd_ranks AS (
    SELECT *, min(place), value / baseline AS ratio, count(*) AS rows, count(DISTINCT step) AS steps
    FROM trend_rank_outliers() AS o
    WHERE step NOT IN spoiled_steps AND step NOT IN (SELECT step FROM spike_echoes)
      AND metric NOT GLOB 'exp_avg*'
      AND NOT EXISTS (
          SELECT 1 FROM spikes AS s
          WHERE s.rank = o.rank AND s.target = o.target AND s.step < o.step AND s.is_serious)
      AND NOT EXISTS (
          SELECT 1 FROM drifts AS d
          WHERE (d.is_serious OR o.value / o.baseline BETWEEN 1 / 3.0 AND 3)
            AND iif(o.samples = 1, d.target = o.target,
                    d.rank = o.rank AND (d.ratio > 1) = (o.value > o.baseline)))
    GROUP BY incident
),
-- Two ranks may be two stages of a pipeline, and one low value may be an easy batch.
outliers AS MATERIALIZED (
    SELECT *, CASE WHEN samples = 1 THEN ratio >= 100 OR steps >= 3
                   WHEN ratio > 1 THEN ratio >= 3
                   WHEN ratio > 0 THEN ratio <= iif(rows >= 3, 1 / 3.0, 0.1)
                   ELSE steps >= 3 END AS is_serious
    FROM odd_ranks
),

-- Along a steady slope, the block that the values reach last is the one to name.
layer_norms AS (
    SELECT *, norm / typical AS ratio, metric IN ('forward', 'actv') AS is_forward,
           blocks >= 5 AND abs(trend) >= 0.95 AND ifnull(span, 9e999) >= 100 AS is_slope
    FROM trend_layer_norms() WHERE typical > 0 AND (norm > 0 OR typical > 1e-4)
),
odd_layers AS (
    SELECT *, iif(is_slope, ifnull(span, 9e999), max(ratio, ifnull(1 / ratio, 9e999))) AS oddness
    FROM layer_norms WHERE NOT is_slope OR number = iif(is_forward, blocks, 1)
),
layers AS (
    SELECT *, max(oddness) FROM odd_layers
    WHERE oddness >= 30 AND (ratio > 1 OR NOT is_forward OR oddness >= 1000)
      AND layer NOT IN (SELECT layer FROM drifts WHERE layer NOTNULL AND is_serious
                        UNION SELECT layer FROM outliers WHERE layer NOTNULL)
    GROUP BY rtrim(layer, '0123456789')
),
limits AS (
    SELECT *, min(place), count(*) AS tensors FROM trend_float16_limits()
    WHERE step NOT IN spoiled_steps GROUP BY edge
),

slow_ranks AS MATERIALIZED (
    SELECT *, score >= iif(certainty ISNULL, 0.1, 0.05) AS is_serious FROM trend_slow_ranks()
    WHERE score >= 0.02 AND ifnull(certainty, 9e999) >= 5
),
-- Work that belongs to no step has no free time of its own, and may fill that of the steps.
idle_ranks AS (
    SELECT rank,
           iif(max(step) < 0, total(free_ns) / total(stage_ns + bubble_ns),
               total(iif(step >= 0, free_ns, -computing_ns - comm_not_overlapped_ns))
               / total(iif(step >= 0, stage_ns + bubble_ns, 0))) AS share
    FROM main.step_breakdown
    WHERE rank NOT IN (SELECT rank FROM slow_ranks WHERE cause = 'host') GROUP BY rank
),

findings (severity, kind, rank, step, subject, weight, message, query) AS (
    SELECT 'error', 'nonfinite', rank, step, op, 0,
           op || iif(module <> op AND seq NOTNULL, ', in ' || module || ', ', ' ') || cause || '.'
           || iif(cause GLOB '*parameter' AND name <> op, ' It is ' || name || '.', '')
           || CASE (SELECT count(*) FROM onsets) WHEN 1 THEN ''
              WHEN 2 THEN format(' Rank %d followed.', (SELECT rank FROM onsets WHERE place = 2))
              ELSE format(' %d other ranks followed.', (SELECT count(*) - 1 FROM onsets)) END
           || ifnull(' See ' || source, ''),
           iif(seq ISNULL,
               format('SELECT rank, metric, micro_step, max, min, has_nan, has_inf FROM trends'
                      || ' WHERE step = %d AND target = %Q ORDER BY rank', step, name),
               format('SELECT op, name, shape, max, min, has_nan, has_inf FROM ops'
                      || ' LEFT JOIN tensors USING (rank, step, seq, source_id, op)'
                      || ' WHERE rank = %d AND step = %d AND seq = %d ORDER BY position',
                      rank, step, seq))
    FROM onsets WHERE place = 1

    UNION ALL
    SELECT iif(is_serious, 'warning', 'info'), 'spike', rank, step, name, max(ratio, 1),
           format('%s of %s %s its usual %.4g.', metric, name,
                  iif(value < 9e999, format('jumped to %.4g, %.4g times', value, ratio),
                      'overflowed from'), baseline)
           || iif(ranks > 1, format(' It did so on %d ranks.', ranks), '')
           || iif(echoes > 0, format(' %d more values echo it.', echoes), ''),
           format('SELECT rank, step, norm, max, min FROM trends WHERE metric = %Q'
                  || ' AND target = %Q AND micro_step = %d AND rank = %d ORDER BY step',
                  metric, target, micro_step, rank)
    FROM spikes
    JOIN (SELECT incident, count(*) - 1 AS echoes FROM spike_echoes GROUP BY 1) USING (incident)
    JOIN (SELECT step, metric, target_id, count(*) AS ranks FROM spike_echoes GROUP BY 1, 2, 3)
    USING (step, metric, target_id)

    UNION ALL
    SELECT iif(is_serious, 'warning', 'info'), 'drift', rank, step, name,
           max(ratio, ifnull(1 / ratio, 9e999)),
           format('%s of %s %s from %.4g to %.4g, and stayed there.', metric, name,
                  iif(ratio > 1, 'rose', 'fell'), baseline, value)
           || iif(series > 1, format(' %d more series went the same way.', series - 1), ''),
           format('SELECT rank, step, norm, max, min FROM trends WHERE metric = %Q'
                  || ' AND target = %Q AND micro_step = %d AND rank = %d ORDER BY step',
                  metric, target, micro_step, rank)
    FROM drifts

    UNION ALL
    SELECT iif(is_serious, 'warning', 'info'), 'rank_outlier', rank, step, name,
           max(ratio, ifnull(1 / ratio, 9e999)),
           format('%s of %s is %.4g on this rank and %.4g on the others.',
                  metric, name, value, baseline)
           || iif(rows > 1, format(' The rank is odd in %d values of %d step%s.', rows, steps,
                                   iif(steps > 1, 's', '')), ''),
           format('SELECT rank, step, norm, max, min FROM trends WHERE metric = %Q'
                  || ' AND target = %Q AND micro_step = %d AND step = %d ORDER BY rank',
                  metric, target, micro_step, step)
    FROM outliers

    UNION ALL
    SELECT iif(is_slope OR oddness >= 1000, 'warning', 'info'),
           iif(ratio > 1, 'exploding', 'vanishing'), NULL, NULL, layer, oddness,
           format('%s of %s is %.4g, where %.4g is typical of its stack%s.', metric, layer, norm,
                  typical, iif(is_slope, '; it changes steadily from block to block', '')),
           format('SELECT layer, avg(norm) AS mean_norm FROM trends WHERE metric = %Q'
                  || ' AND layer NOTNULL GROUP BY layer ORDER BY length(layer), layer', metric)
    FROM layers

    UNION ALL
    SELECT iif(edge = 'overflow', 'warning', 'info'), 'float16_' || edge, rank, step, name, 0,
           format(iif(edge = 'overflow', '%s of %s reached %.5g, and float16 ends at 65504.',
                      '%s of %s is at most %.3g, and float16 loses digits below 6.1e-05.'),
                  metric, name, peak)
           || iif(tensors > 1, format(' %d more tensors are as close.', tensors - 1), ''),
           format('SELECT rank, step, dtype, max, min FROM trends WHERE metric = %Q'
                  || ' AND target = %Q AND micro_step = %d AND rank = %d ORDER BY step',
                  metric, target, micro_step, rank)
    FROM limits

    UNION ALL
    SELECT iif(is_serious, 'warning', 'info'), 'slow_rank', rank, step, cause, 100 * score,
           format('Rank %d costs the others %.1f%% of their time, by its %s.', rank,
                  100 * score, evidence),
           iif(cause = 'link',
               'SELECT rank, count(*) AS collectives, sum(dur_ns) AS dur_ns,'
               || ' sum(transit_ns) AS transit_ns FROM comm_ops GROUP BY rank',
               format('SELECT rank, computing_ns, comm_not_overlapped_ns, free_ns, preparing_ns'
                      || ' FROM step_breakdown WHERE step = %d ORDER BY rank', step))
    FROM slow_ranks

    UNION ALL
    SELECT iif(max(share) >= 0.5, 'warning', 'info'), 'host_bound', rank, NULL, 'host', 0,
           format('The device of rank %d stood idle for %.0f%% of its time, waiting for its host.',
                  rank, 100 * share)
           || iif(count(*) > 1, format(' It is 30%% or more on %d ranks.', count(*)), ''),
           'SELECT rank, step, computing_ns, comm_not_overlapped_ns, free_ns FROM step_breakdown'
           || ' ORDER BY rank, step'
    FROM idle_ranks WHERE share >= 0.3 HAVING count(*) > 0

    UNION ALL
    SELECT 'warning', iif(lack = 'ranks', 'missing_rank', 'missing_step'), rank, step, data, 0,
           CASE lack WHEN 'ranks' THEN format('There is no %s data of rank %s.', data, ranks)
           ELSE format('There is no %s data of step %s on %s.', data, steps,
                       iif(lack = 'pause', 'any rank', 'rank ' || ranks)) END,
           'SELECT rank, count(DISTINCT step) AS steps, min(step) AS first_step,'
           || ' max(step) AS last_step FROM coverage GROUP BY kind, rank'
    FROM trend_gaps()

    UNION ALL
    SELECT 'warning', 'api_check', rank, step, op, 0,
           format('%s failed the API accuracy check; %d of the calls did.', op, count(*)),
           'SELECT rank, step, op, message FROM api_checks WHERE status = ''error'''
    FROM main.api_checks WHERE status = 'error' HAVING count(*) > 0

    UNION ALL
    SELECT iif(w.kind IN ('refused', 'cut', 'empty', 'dump_error'), 'warning', 'info'), 'file',
           iif(count(DISTINCT s.rank) = 1, s.rank, NULL), NULL, min(path), 0,
           w.message || iif(count(*) > 1, format(' (%d files are like that.)', count(*)), ''),
           format('SELECT * FROM load_warnings WHERE kind = %Q', w.kind)
    FROM main.source_warnings AS w JOIN main.sources AS s USING (source_id) GROUP BY w.kind
)
SELECT severity, kind, rank, step, subject, message, query FROM findings
ORDER BY severity = 'info', severity = 'warning', weight DESC, kind, rank, step, message
