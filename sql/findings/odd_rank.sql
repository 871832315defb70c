-- `odd_rank`: a rank whose gradients are all too large or too small, step after step. Each tensor
-- alone may be within its noise, so this compares the norm of them all with that of the ranks that
-- have the same tensors. Each step votes, and the stretch with the greatest surplus is the fault.
--
-- threshold {vote_ratio} = 1.7
-- threshold {least_ratio} = 2.2
--     Of the stretch. Ranks with other data or other sequence lengths differ by less, on the whole.
-- threshold {least_surplus} = 10
--     Noise that gets one vote in five reaches this once in a million steps.
-- threshold {fewest_steps} = 3
-- threshold {short_ratio} = 3.0
--     A record too short for that surplus needs every vote, this ratio, and two other ranks.
-- threshold {fewest_tensors} = 8
--     Among fewer, one tensor can move the median as well as the norm.
-- threshold {weight} = 1e6
--     It rests on many values, so it comes before what rests on one.

-- name: odd_rank_findings
-- Among few ranks a high one lifts the median, so it is also held against the mean of the others.
rank_ratios AS (
    SELECT *, count(*) OVER peers AS ranks,
           norm / trend_median(norm) OVER peers AS to_median,
           norm * (count(*) OVER peers - 1) / (sum(norm) OVER peers - norm) AS to_others,
           median_tensor / trend_median(median_tensor) OVER peers AS tensor_to_median,
           median_tensor * (count(*) OVER peers - 1) / (sum(median_tensor) OVER peers - median_tensor)
           AS tensor_to_others
    FROM model_norms
    WHERE metric IN ('grad_unreduced', 'grad_reduced', 'parameters_grad')
      AND tensors >= {fewest_tensors} AND norm > 0
    WINDOW peers AS (PARTITION BY metric, step, layout)
),
-- Of two ranks, only the larger can be the odd one.
rank_sides AS (
    SELECT *, iif(is_high, max(to_median, to_others), 1 / to_median) AS norm_excess,
           iif(is_high, max(tensor_to_median, tensor_to_others), 1 / tensor_to_median) AS tensor_excess
    FROM rank_ratios, (SELECT 1 AS is_high UNION ALL SELECT 0) WHERE ranks > iif(is_high, 1, 2)
),
-- The stages of a pipeline may look alike, but they still differ after the reduction.
rank_votes AS (
    SELECT *, min(norm_excess, tensor_excess) AS excess,
           max(metric = 'grad_reduced' AND norm_excess >= {vote_ratio})
               OVER (PARTITION BY rank, step, is_high) AS is_other_stage
    FROM rank_sides
),
rank_tallies AS (
    SELECT *, sum(iif(excess >= {vote_ratio} AND NOT is_other_stage, 1, -1))
              OVER (PARTITION BY rank, metric, is_high ORDER BY step) AS tally
    FROM rank_votes WHERE metric <> 'grad_reduced'
),
-- A stretch begins after each low point of the tally.
rank_stretches AS (
    SELECT *, sum(surplus = 0) OVER (PARTITION BY rank, metric, is_high ORDER BY step) AS stretch
    FROM (SELECT *, tally - min(0, min(tally) OVER (PARTITION BY rank, metric, is_high ORDER BY step))
                    AS surplus
          FROM rank_tallies)
),
odd_ranks AS MATERIALIZED (
    SELECT *, min(step) AS first_step FROM (
        SELECT rank, metric, is_high, min(step) AS step, max(surplus) AS votes, max(steps) AS steps,
               min(ranks) AS ranks, trend_median(excess) FILTER (WHERE excess >= {vote_ratio}) AS excess,
               trend_median(norm_excess) FILTER (WHERE excess >= {vote_ratio}) AS norm_excess
        FROM rank_stretches WHERE surplus > 0 GROUP BY rank, metric, is_high, stretch)
    WHERE votes >= {least_surplus} AND excess >= {least_ratio}
       OR votes = steps AND steps >= {fewest_steps} AND excess >= {short_ratio} AND ranks > 2
    GROUP BY rank
),
odd_rank_findings AS (
    SELECT 'warning', 'odd_rank', rank, step, metric, {weight},
           printf('From this step on, the gradients of rank %d are all about %.2g times those of the'
                  || ' other ranks. Check its data, and how its loss is scaled.', rank,
                  iif(is_high, norm_excess, 1 / norm_excess)),
           printf('SELECT step, rank, total(norm * norm) AS squared_norm FROM trends'
                  || ' WHERE metric = %Q GROUP BY step, rank', metric)
    FROM odd_ranks
)
