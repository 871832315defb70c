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
-- Of two ranks, each is held against the other, and only the larger can be the odd one.
rank_ratios AS (
    SELECT *, count(*) OVER peers AS ranks,
           norm / iif(count(*) OVER peers = 2, sum(norm) OVER peers - norm,
                      trend_median(norm) OVER peers) AS ratio,
           median_tensor / iif(count(*) OVER peers = 2, sum(median_tensor) OVER peers - median_tensor,
                               trend_median(median_tensor) OVER peers) AS tensor_ratio
    FROM model_norms
    WHERE metric IN ('grad_unreduced', 'grad_reduced', 'parameters_grad')
      AND tensors >= {fewest_tensors} AND norm > 0
    WINDOW peers AS (PARTITION BY metric, step, layout)
),
-- The stages of a pipeline may look alike, but they still differ after the reduction.
rank_votes AS (
    SELECT *, iif(is_high, min(ratio, tensor_ratio), 1 / max(ratio, tensor_ratio)) AS excess,
           iif(is_high, reduced_ratio, 1 / reduced_ratio) >= {vote_ratio} AS is_other_stage
    FROM (SELECT *, max(iif(metric = 'grad_reduced', ratio, NULL)) OVER (PARTITION BY rank, step)
                    AS reduced_ratio
          FROM rank_ratios WHERE ranks > 1),
         (SELECT 1 AS is_high UNION ALL SELECT 0)
    WHERE metric <> 'grad_reduced' AND (is_high OR ranks > 2)
),
rank_tallies AS (
    SELECT *, sum(iif(excess >= {vote_ratio} AND is_other_stage IS NOT 1, 1, -1))
              OVER (PARTITION BY rank, metric, is_high ORDER BY step) AS tally
    FROM rank_votes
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
               trend_median(ratio) FILTER (WHERE excess >= {vote_ratio}) AS ratio
        FROM rank_stretches WHERE surplus > 0 GROUP BY rank, metric, is_high, stretch)
    WHERE votes >= {least_surplus} AND excess >= {least_ratio}
       OR votes = steps AND steps >= {fewest_steps} AND excess >= {short_ratio} AND ranks > 2
    GROUP BY rank
),
odd_rank_findings AS (
    SELECT 'warning', 'odd_rank', rank, step, metric, {weight},
           printf('From this step on, the gradients of rank %d are all about %.2g times those of the'
                  || ' other ranks. Check its data, and how its loss is scaled.', rank, ratio),
           printf('SELECT step, rank, total(norm * norm) AS squared_norm FROM trends'
                  || ' WHERE metric = %Q GROUP BY step, rank', metric)
    FROM odd_ranks
)
