-- A host that waits for its device within the steps, which then runs dry until the next launch. If
-- that is the chief cause on a starved device, host_bound says so.
--
-- threshold {least_share} = 0.02
--     Of the device's time. One wait in each step, to log the loss, costs less.

-- name: synchronisation_findings_data
SELECT 1 FROM main.profiles

-- name: synchronisation_findings
synchronisation_findings AS (
    SELECT 'info', 'synchronisation', rank, NULL, name, 10 * max(share),
           printf('The device of rank %d ran dry %d times because its host synchronised with it,'
                  || ' most of all by %s. Without that it could save up to %.3f ms (%.0f%%).',
                  rank, gaps, culprit, idle_ns / 1e6, 100 * share),
           printf('SELECT step, count(*) AS calls, sum(dur_ns) AS dur_ns FROM events'
                  || ' WHERE rank = %d AND name = %Q GROUP BY step', rank, name)
    FROM idle_causes
    WHERE cause = 'synchronisation' AND share >= {least_share}
          AND NOT EXISTS (SELECT 1 FROM idlest_rank AS r
                          WHERE is_starved AND r.cause = 'synchronisation')
    GROUP BY NULL
)
