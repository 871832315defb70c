-- A rank on which a tensor is far from what the others have. Ranks see different data, so that
-- counts only if it lasts, or if the record is too short to show it as a spike. A spike and a drift
-- both make a rank differ, so what they explain is left out.
--
-- threshold {least_ratio} = 3.0
-- threshold {fewest_steps} = 3
-- threshold {lasting_steps} = 8
--     Or half of the record. The tensor must also be odd in half of the steps from its first to its last.
-- threshold {single_ratio} = 8.0
--     One value may be a hard or an easy batch.
-- threshold {single_ratio_of_two} = 100
--     Two ranks may be stages of a pipeline.
-- threshold {least_share} = 0.03
--     Of the model's gradient.
-- threshold {least_share_of_shard} = 1
--     Shards and experts differ by design, so one counts only if it outweighs the rest of the model.

-- name: rank_outlier_findings
recorded_steps AS MATERIALIZED (
    SELECT metric_name AS metric, step,
           row_number() OVER (PARTITION BY metric_id ORDER BY step) AS nth,
           count(*) OVER (PARTITION BY metric_id) AS recorded
    FROM (SELECT DISTINCT metric_id, step FROM main.coverage)
    JOIN main.monitoring_metrics USING (metric_id)
),
-- CROSS keeps the search in the outer loop, where it runs once.
measured_outliers AS MATERIALIZED (
    SELECT o.*, nth, recorded, value / baseline AS ratio,
           ifnull(max(value, baseline) / typical, 1) AS share,
           metric IN ('grad_unreduced', 'grad_reduced', 'parameters_grad') AS is_of_parameter,
           max(metric = 'grad_reduced' OR target LIKE '%expert%') OVER (PARTITION BY rank, target_id)
           AS is_shard
    FROM trend_rank_outliers({scope}) AS o
    CROSS JOIN recorded_steps USING (metric, step)
    LEFT JOIN (SELECT metric, step, trend_median(norm) AS typical FROM model_norms GROUP BY 1, 2)
    USING (metric, step)
    WHERE step NOT IN spoiled_steps AND metric NOT GLOB 'exp_avg*'
),
weighed_outliers AS MATERIALIZED (
    SELECT *,
           count(*) OVER series >= max({fewest_steps}, min({lasting_steps}, recorded / 2))
           AND 2 * count(*) OVER series > max(nth) OVER series - min(nth) OVER series AS is_lasting
    FROM measured_outliers
    WHERE CASE WHEN NOT is_of_parameter THEN target NOT LIKE '%expert%' OR ratio >= {single_ratio_of_two}
               WHEN is_shard THEN ratio > 1 AND share >= {least_share_of_shard}
               ELSE share >= {least_share} END
    WINDOW series AS (PARTITION BY rank, metric, target_id, ratio > 1)
),
lasting_outliers AS (SELECT * FROM weighed_outliers WHERE is_lasting AND samples > 1 AND ratio > 1),
-- The outliers that no spike explains. The spikes are the rows without a place: they take long to
-- compile, and so are mentioned once.
unexplained_places AS (
    SELECT place
    FROM (SELECT place, step, max(place ISNULL) OVER (PARTITION BY step) AS is_spike_step,
                 min(iif(place ISNULL, step, NULL)) OVER (PARTITION BY rank, target) AS spike_step
          FROM (SELECT rank, target, step, place FROM weighed_outliers
                UNION ALL
                SELECT rank, target, step, NULL FROM spikes WHERE is_alarming))
    WHERE NOT is_spike_step AND step < ifnull(spike_step, 9e999)
),
judged_outliers AS (
    SELECT *,
           CASE WHEN is_lasting THEN ratio NOT BETWEEN 1 / {least_ratio} AND {least_ratio}
                WHEN recorded >= {lasting_steps} OR ratio = 0 THEN 0
                WHEN samples = 1 THEN ratio >= {single_ratio_of_two}
                ELSE ratio NOT BETWEEN 1 / {single_ratio} AND {single_ratio} END AS is_serious
    FROM weighed_outliers AS o
    LEFT JOIN (SELECT rank AS drifted_rank, ratio > 1 AS rose, max(is_serious) AS is_serious_drift
               FROM all_drifts GROUP BY 1, 2) ON drifted_rank = rank AND rose = (ratio > 1)
    WHERE (is_lasting OR recorded < {lasting_steps}) AND place IN unexplained_places
      AND is_serious_drift IS NOT 1
      AND (drifted_rank ISNULL OR ratio NOT BETWEEN 1 / {least_ratio} AND {least_ratio})
),
outliers AS MATERIALIZED (
    SELECT *, min(iif(is_serious, place, place + 9e9)), count(*) AS rows,
           count(DISTINCT step) AS steps
    FROM judged_outliers GROUP BY incident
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
