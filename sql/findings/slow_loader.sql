-- A data loader that the training waits for. With a device, only the time counts in which that
-- stood idle: a loader costs nothing while the device has work. A rank that holds the others up
-- has its finding already.
--
-- threshold {least_share} = 0.1
-- threshold {serious_share} = 0.2

-- name: slow_loader_findings_data
SELECT 1 FROM main.profiles

-- name: slow_loader_findings
slowest_loader AS MATERIALIZED (
    SELECT *, kind <> 'kernel' AND rank IN (SELECT rank FROM main.op_stats) AS may_overlap
    FROM trend_loader_time({scope})
    WHERE share >= {least_share} AND rank NOT IN (SELECT rank FROM late_hosts)
    ORDER BY share DESC, rank LIMIT 1
),
loader_costs AS (
    SELECT l.*, iif(may_overlap, i.idle_ns, loader_ns) AS cost_ns,
           iif(may_overlap, i.share, l.share) AS cost_share
    FROM slowest_loader AS l
    LEFT JOIN idle_causes AS i ON i.rank = l.rank AND i.cause = 'data loader'
),
slow_loader_findings AS (
    SELECT iif(cost_share >= {serious_share}, 'warning', 'info'), 'slow_loader', rank, NULL,
           'data loader', 100 * cost_share,
           printf('The data loader of rank %d takes %.0f%% of its time, %.3f ms', rank, 100 * share,
                  loader_ns / 1e6)
           || iif(may_overlap, ', and the device stands idle meanwhile', '')
           || printf('. Fetching ahead, as with more workers, could save up to %.3f ms.',
                     min(cost_ns, loader_ns) / 1e6),
           printf('SELECT step, dur_ns FROM events WHERE rank = %d AND name = %Q ORDER BY start_ns',
                  rank, name)
    FROM loader_costs WHERE cost_share >= {least_share}
)
