-- What holds a job up: a slow worker, a pause, a heavy stage, a slow link, or uneven work. The
-- shares are of the job's time.
--
-- threshold {least_share} = 0.02
-- threshold {serious_share} = 0.05
-- threshold {serious_share_in_doubt} = 0.1
--     With few ranks and steps a delay cannot be told from noise, and work is never quite even.
-- threshold {least_uneven_share_on_cpu} = 0.15
-- threshold {serious_uneven_share_on_cpu} = 0.3
--     Processes that share cores take turns, which looks like uneven work.
-- threshold {least_ranks_alike} = 3
--     So many ranks that are late in the same way have one cause, such as their machine.
-- threshold {ranks_told} = 8

-- name: slow_rank_findings_data
SELECT 1 FROM main.profiles

-- name: slow_rank_findings
slow_ranks AS MATERIALIZED (
    SELECT *, count(*) OVER (PARTITION BY pattern, cause) >= {least_ranks_alike} AS is_common
    FROM trend_stragglers({scope})
),
slow_rank_parts AS (
    SELECT *, row_number() OVER (PARTITION BY pattern, cause, part ORDER BY place) AS nth
    FROM (SELECT *, CASE WHEN pattern = 'stage' THEN stage
                         WHEN pattern = 'link' OR NOT is_common THEN place END AS part
          FROM slow_ranks ORDER BY place)
),
-- The bare columns are those of the costliest row.
slow_rank_causes AS (
    SELECT pattern, cause, rank, step, evidence, certainty, min(place), count(*) AS ranks,
           iif(count(*) > 1, 'ranks ', 'rank ')
           || group_concat(rank, ', ') FILTER (WHERE nth <= {ranks_told})
           || iif(count(*) > {ranks_told}, printf(' and %d more', count(*) - {ranks_told}), '')
               AS who,
           total(score) AS share, total(delay_ns) AS delay_ns,
           NOT EXISTS (SELECT 1 FROM main.op_stats) AS is_on_cpu
    FROM slow_rank_parts GROUP BY pattern, cause, part
),
slow_rank_findings AS (
    SELECT iif(share >= CASE
                   WHEN pattern = 'uneven' AND is_on_cpu THEN {serious_uneven_share_on_cpu}
                   WHEN pattern = 'uneven' OR (pattern IN ('worker', 'pause') AND certainty ISNULL)
                       THEN {serious_share_in_doubt}
                   ELSE {serious_share} END, 'warning', 'info'),
           iif(pattern = 'uneven', 'uneven_work', 'slow_rank'), rank, step,
           iif(pattern = 'stage', pattern, cause), 100 * share,
           CASE pattern WHEN 'uneven' THEN 'Uneven work, with no fixed culprit,'
                        WHEN 'stage' THEN printf('A heavy pipeline stage, on %s,', who)
                        WHEN 'link' THEN 'A slow link' || ifnull(' of ' || who, '')
                        WHEN 'pause' THEN 'A pause on ' || who
                        ELSE 'Slow work on ' || who END
           || printf(' costs the job %.1f%% of its time, %.3f ms: ', 100 * share, delay_ns / 1e6)
           || iif(ranks > 1 AND pattern <> 'stage', printf('on rank %d, ', rank), '')
           || evidence || '.',
           CASE WHEN pattern = 'link'
                    THEN 'SELECT comm_group, rank, count(*) AS calls, min(dur_ns) AS least_ns,'
                         || ' sum(transit_ns) AS transit_ns FROM comm_ops GROUP BY comm_group, rank'
                WHEN is_on_cpu
                    THEN printf('SELECT rank, sum(dur_ns) AS in_calls_ns FROM comm_ops'
                                || ' WHERE step = %d GROUP BY rank', step)
                ELSE printf('SELECT rank, computing_ns, comm_not_overlapped_ns, free_ns,'
                            || ' preparing_ns FROM step_breakdown WHERE step = %d ORDER BY rank', step) END
    FROM slow_rank_causes
    WHERE share >= iif(pattern = 'uneven' AND is_on_cpu, {least_uneven_share_on_cpu}, {least_share})
)
