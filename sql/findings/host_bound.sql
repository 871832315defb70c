-- A device that stands idle because its host is late, or else the chief cause of its idling. The
-- shares are of the device's time. A walk costs about half of a rank's load, and the ranks of a job
-- run one program, so only two are walked: the least busy, and that with the slowest loader.
--
-- threshold {least_share} = 0.3
-- threshold {serious_share} = 0.5
-- threshold {least_share_of_cause} = 0.1
-- threshold {least_delay} = 0.02
--     From this share on, a straggler has a finding.

-- name: host_bound_findings_data
SELECT 1 FROM main.profiles

-- name: host_bound_findings
-- A rank that is late because of its host has its finding already.
late_hosts AS MATERIALIZED (
    SELECT rank FROM slow_ranks WHERE score >= {least_delay} AND cause = 'host' AND rank NOTNULL
),
-- Where kernels were not recorded, the time between collectives is not known to be idle.
walked_ranks AS (
    SELECT rank FROM (
        SELECT rank FROM main.step_breakdown
        WHERE computing_ns NOTNULL AND rank NOT IN (SELECT rank FROM late_hosts)
        GROUP BY rank ORDER BY avg(computing_ns + comm_not_overlapped_ns), rank LIMIT 1)
    UNION SELECT rank FROM slowest_loader
          WHERE rank IN (SELECT rank FROM main.step_breakdown WHERE computing_ns NOTNULL)
),
-- A host that is waiting for its device does not starve it. Where no launch was recorded, the
-- device may as well have been waiting for a straggler.
idle_causes AS MATERIALIZED (
    SELECT c.*, c.idle_ns - c.waiting_ns AS lost_ns,
           c.share * (c.idle_ns - c.waiting_ns) / c.idle_ns AS lost_share,
           c.name || ifnull(' in ' || nullif(c.op, c.name), '') || ifnull(' at ' || c.source, '')
               AS culprit,
           c.cause NOT IN ('launch latency', 'waiting for another stream') AS is_hosts
    FROM walked_ranks AS w CROSS JOIN trend_idle_causes(json_set({scope}, '$.ranks', w.rank)) AS c
    WHERE c.cause <> 'unknown'
          OR NOT EXISTS (SELECT 1 FROM slow_ranks WHERE score >= {least_delay})
    {once}
),
-- The bare columns are those of the chief cause.
idlest_rank AS MATERIALIZED (
    SELECT rank, cause, culprit, max(lost_ns) AS lost_ns, lost_share,
           total(lost_ns) FILTER (WHERE is_hosts) AS starved_ns,
           total(lost_share) FILTER (WHERE is_hosts) AS starved_share,
           total(lost_share) FILTER (WHERE is_hosts) >= {least_share} AS is_starved
    FROM idle_causes
    WHERE cause <> 'data loader' OR share < {least_share_of_cause}
          OR NOT EXISTS (SELECT 1 FROM slowest_loader)
    GROUP BY rank ORDER BY starved_share DESC, rank LIMIT 1
),
host_bound_findings AS (
    SELECT iif(starved_share >= {serious_share}, 'warning', 'info'),
           iif(is_starved, 'host_bound', 'idle'), rank, NULL, iif(is_starved, 'host', cause),
           10 * lost_share,
           iif(is_starved,
               printf('The device of rank %d stood idle for %.0f%% of its time, %.3f ms, ', rank,
                      100 * starved_share, starved_ns / 1e6)
               || iif(cause = 'unknown', 'and the profile has no launches that tell why.',
                      'waiting for its host. '),
               printf('The device of rank %d is often idle. ', rank))
           || iif(cause = 'unknown', '',
                  printf('The chief cause is %s%s. Removing it could save up to %.3f ms (%.0f%%).',
                         cause, ', most of all ' || culprit, lost_ns / 1e6, 100 * lost_share)),
           printf('SELECT step, computing_ns, comm_not_overlapped_ns, free_ns, preparing_ns'
                  || ' FROM step_breakdown WHERE rank = %d ORDER BY step', rank)
    FROM idlest_rank
    WHERE is_starved
          OR (lost_share >= {least_share_of_cause} AND cause NOT IN ('synchronisation', 'unknown'))
)
