-- A rank whose values are far from those of the others. A spike and a drift both make a rank
-- differ, so what they explain is left out. A slight drift explains only a slight difference.
--
-- threshold {serious_ratio} = 3.0
-- threshold {serious_single_low} = 0.1
--     One low value may be an easy batch.
-- threshold {several_values} = 3
-- threshold {lasting_steps} = 3
--     A zero is serious only if it lasts, and so is a difference between only two ranks,
-- threshold {serious_ratio_of_two} = 100
--     unless it is this large: the two may be stages of a pipeline.

-- name: rank_outlier_findings
odd_ranks AS (
    SELECT *, min(place), value / baseline AS ratio, count(*) AS rows, count(DISTINCT step) AS steps
    FROM trend_rank_outliers({scope}) AS o
    WHERE step NOT IN spoiled_steps AND step NOT IN (SELECT step FROM spike_echoes)
      AND metric NOT GLOB 'exp_avg*'
      AND NOT EXISTS (
          SELECT 1 FROM spikes AS s
          WHERE s.rank = o.rank AND s.target = o.target AND s.step < o.step AND s.is_serious)
      AND NOT EXISTS (
          SELECT 1 FROM drifts AS d
          WHERE (d.is_serious
                 OR o.value / o.baseline BETWEEN 1 / {serious_ratio} AND {serious_ratio})
            AND iif(o.samples = 1, d.target = o.target,
                    d.rank = o.rank AND (d.ratio > 1) = (o.value > o.baseline)))
    GROUP BY incident
),
outliers AS MATERIALIZED (
    SELECT *, CASE WHEN samples = 1 THEN ratio >= {serious_ratio_of_two} OR steps >= {lasting_steps}
                   WHEN ratio > 1 THEN ratio >= {serious_ratio}
                   WHEN ratio > 0 AND rows >= {several_values} THEN ratio <= 1 / {serious_ratio}
                   WHEN ratio > 0 THEN ratio <= {serious_single_low}
                   ELSE steps >= {lasting_steps} END AS is_serious
    FROM odd_ranks
),
rank_outlier_findings AS (
    SELECT iif(is_serious, 'warning', 'info'), 'rank_outlier', rank, step, name,
           max(ratio, ifnull(1 / ratio, 9e999)),
           printf('%s of %s is %.4g on this rank and %.4g on the others.',
                  metric, name, value, baseline)
           || iif(rows > 1, printf(' The rank is odd in %d values of %d step%s.', rows, steps,
                                   iif(steps > 1, 's', '')), ''),
           printf('SELECT rank, step, norm, max, min FROM trends WHERE metric = %Q'
                  || ' AND target = %Q AND micro_step = %d AND step = %d ORDER BY rank',
                  metric, target, micro_step, step)
    FROM outliers
)
