-- Very many kernels that are shorter than their launch. Fusing them, or replaying them as a graph,
-- saves the gaps before them.
--
-- threshold {tiny_us} = 10
--     As in trend_idle_causes.
-- threshold {least_kernels} = 100
-- threshold {least_part} = 0.5
--     Of the rank's kernels. Every model has some.
-- threshold {least_share} = 0.05
--     Of the device's time.

-- name: tiny_kernels_findings_data
SELECT 1 FROM main.profiles

-- name: tiny_kernels_findings
gaps_before_tiny AS (
    SELECT rank, sum(before_tiny_ns) AS gap_ns, total(share * before_tiny_ns / idle_ns) AS share
    FROM idle_causes WHERE cause IN ('slow dispatch', 'launch latency', 'unknown')
    GROUP BY rank ORDER BY share DESC, rank LIMIT 1
),
-- A type's kernels count as tiny in the steps in which they are so on average.
tiny_kernels AS (
    SELECT g.*, sum(t.count) AS kernels,
           total(t.count) FILTER (WHERE t.total_ns < 1000 * {tiny_us} * t.count) AS tiny
    FROM gaps_before_tiny AS g CROSS JOIN main.event_totals AS t ON t.rank = g.rank
    WHERE g.share >= {least_share}
          AND +t.type_id IN (SELECT type_id FROM main.event_types WHERE kind = 'kernel')
    GROUP BY NULL
),
tiny_kernels_findings AS (
    SELECT 'info', 'tiny_kernels', rank, NULL, 'kernels', 5 * share,
           printf('%d of the %d kernels of rank %d are tiny, under %d us on average. Fusing them,'
                  || ' or a graph, could save up to %.3f ms of gaps (%.0f%%).',
                  tiny, kernels, rank, {tiny_us}, gap_ns / 1e6, 100 * share),
           printf('SELECT launched_by, count(*) AS kernels FROM kernels WHERE rank = %d'
                  || ' AND dur_ns < %d GROUP BY 1 ORDER BY 2 DESC', rank, 1000 * {tiny_us})
    FROM tiny_kernels WHERE tiny >= {least_kernels} AND tiny >= {least_part} * kernels
)
