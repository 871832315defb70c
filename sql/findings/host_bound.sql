-- A device that stands idle, waiting for its host. A rank that is slow for that reason has its
-- finding already. The shares are of its step time.
--
-- threshold {least_share} = 0.3
-- threshold {serious_share} = 0.5

-- name: host_bound_findings
-- Work that belongs to no step has no free time of its own, and may fill that of the steps.
idle_ranks AS (
    SELECT rank,
           iif(max(step) < 0, total(free_ns) / total(stage_ns + bubble_ns),
               total(iif(step >= 0, free_ns, -computing_ns - comm_not_overlapped_ns))
               / total(iif(step >= 0, stage_ns + bubble_ns, 0))) AS share
    FROM main.step_breakdown
    WHERE rank NOT IN (SELECT rank FROM slow_ranks WHERE cause = 'host') GROUP BY rank
),
host_bound_findings AS (
    SELECT iif(max(share) >= {serious_share}, 'warning', 'info'), 'host_bound', rank, NULL, 'host', 0,
           printf('The device of rank %d stood idle for %.0f%% of its time, waiting for its host.',
                  rank, 100 * share)
           || iif(count(*) > 1,
                  printf(' It is %.0f%% or more on %d ranks.', 100 * {least_share}, count(*)), ''),
           'SELECT rank, step, computing_ns, comm_not_overlapped_ns, free_ns FROM step_breakdown'
           || ' ORDER BY rank, step'
    FROM idle_ranks WHERE share >= {least_share} GROUP BY NULL
)
