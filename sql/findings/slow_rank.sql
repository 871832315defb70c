-- A rank that the others wait for. The shares are of its step time.
--
-- threshold {least_share} = 0.02
-- threshold {least_certainty} = 5
-- threshold {serious_share} = 0.05
-- threshold {serious_share_among_few} = 0.1
--     Below four ranks, a delay cannot be told from jitter.

-- name: slow_rank_findings
slow_ranks AS MATERIALIZED (
    SELECT *, score >= iif(certainty ISNULL, {serious_share_among_few}, {serious_share})
              AS is_serious
    FROM trend_slow_ranks({scope})
    WHERE score >= {least_share} AND ifnull(certainty, 9e999) >= {least_certainty}
),
slow_rank_findings AS (
    SELECT iif(is_serious, 'warning', 'info'), 'slow_rank', rank, step, cause, 100 * score,
           printf('Rank %d costs the others %.1f%% of their time, by its %s.', rank,
                  100 * score, evidence),
           iif(cause = 'link',
               'SELECT rank, count(*) AS collectives, sum(dur_ns) AS dur_ns,'
               || ' sum(transit_ns) AS transit_ns FROM comm_ops GROUP BY rank',
               printf('SELECT rank, computing_ns, comm_not_overlapped_ns, free_ns, preparing_ns'
                      || ' FROM step_breakdown WHERE step = %d ORDER BY rank', step))
    FROM slow_ranks
)
