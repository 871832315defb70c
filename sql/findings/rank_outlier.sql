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

-- name: rank_outlier_findings_data
SELECT 1 FROM main.coverage WHERE kind = TD_KIND_MONITOR OR kind IN TD_DUMPED

-- name: rank_outlier_findings
recorded_steps AS MATERIALIZED (
    SELECT metric_name AS metric, step,
           row_number() OVER (PARTITION BY metric_id ORDER BY step) AS nth,
           count(*) OVER (PARTITION BY metric_id) AS recorded
    FROM (SELECT DISTINCT metric_id, step FROM main.coverage)
    JOIN main.monitoring_metrics USING (metric_id)
),
-- CROSS keeps the outliers in the outer loop, so that without any the steps are not sought.
measured_outliers AS (
    SELECT place, incident, rank, step, metric, target, target_id, layer, samples, nth, recorded,
           value / baseline AS ratio, ifnull(max(value, baseline) / model_typical, 1) AS share,
           metric IN ('grad_unreduced', 'grad_reduced', 'parameters_grad') AS is_of_parameter,
           target LIKE '%expert%'
           OR (rank, target_id) IN (SELECT rank, target_id FROM screening
                                    WHERE kind = 'rank_outlier' AND metric = 'grad_reduced'
                                      AND step NOT IN spoiled_steps) IS TRUE AS is_shard
    FROM screening CROSS JOIN recorded_steps USING (metric, step)
    WHERE kind = 'rank_outlier' AND step NOT IN spoiled_steps AND metric NOT GLOB 'exp_avg*'
),
weighed_outliers AS MATERIALIZED (
    SELECT place, incident, rank, step, target, target_id, layer, samples, recorded, ratio,
           count(*) OVER series >= max({fewest_steps}, min({lasting_steps}, recorded / 2))
           AND 2 * count(*) OVER series > max(nth) OVER series - min(nth) OVER series AS is_lasting
    FROM measured_outliers
    WHERE CASE WHEN NOT is_of_parameter THEN target NOT LIKE '%expert%' OR ratio >= {single_ratio_of_two}
               WHEN is_shard THEN ratio > 1 AND share >= {least_share_of_shard}
               ELSE share >= {least_share} END
    WINDOW series AS (PARTITION BY rank, metric, target_id, ratio > 1)
),
lasting_outliers AS (
    SELECT rank, target_id FROM weighed_outliers WHERE is_lasting AND samples > 1 AND ratio > 1
),
alarming_spikes AS MATERIALIZED (SELECT DISTINCT rank, target, step FROM spikes WHERE is_alarming),
judged_outliers AS (
    SELECT place, incident, step, ratio,
           CASE WHEN is_lasting THEN ratio NOT BETWEEN 1 / {least_ratio} AND {least_ratio}
                WHEN recorded >= {lasting_steps} OR ratio = 0 THEN 0
                WHEN samples = 1 THEN ratio >= {single_ratio_of_two}
                ELSE ratio NOT BETWEEN 1 / {single_ratio} AND {single_ratio} END AS is_serious
    FROM weighed_outliers AS o
    LEFT JOIN (SELECT rank AS drifted_rank, ratio > 1 AS rose, max(is_serious) AS is_serious_drift
               FROM all_drifts GROUP BY 1, 2) ON drifted_rank = rank AND rose = (ratio > 1)
    LEFT JOIN (SELECT rank, target, min(step) AS spike_step FROM alarming_spikes GROUP BY 1, 2)
    USING (rank, target)
    WHERE (is_lasting OR recorded < {lasting_steps}) AND step < ifnull(spike_step, 9e999)
      AND step NOT IN (SELECT step FROM alarming_spikes) AND is_serious_drift IS NOT 1
      AND (drifted_rank ISNULL OR ratio NOT BETWEEN 1 / {least_ratio} AND {least_ratio})
),
outliers AS (
    SELECT o.*, rank, step, metric, target, micro_step, name, value, baseline
    FROM (SELECT place, is_serious, ratio, min(iif(is_serious, place, place + 9e9)), count(*) AS rows,
                 count(DISTINCT step) AS steps
          FROM judged_outliers GROUP BY incident) AS o
    CROSS JOIN screening AS s ON s.kind = 'rank_outlier' AND s.place = o.place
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
