-- name: gaps
-- The ten longest gaps of one rank's device in one step, that since the step before included.
-- `at_ms` counts from the start of the step.
SELECT (start_ns - (SELECT min(first_ns)
                    FROM main.event_totals JOIN main.event_types USING (type_id)
                    WHERE rank = {rank} AND step = {step} AND kind IN ('step', 'kernel', 'comm')))
       / 1e6 AS at_ms,
       dur_ns / 1e6 AS idle_ms, cause, name, op, module, source
FROM trend_idle(json_object('ranks', {rank}, 'steps',
                            iif({step} < 0, NULL, max({step} - 1, 0) || '-' || {step})))
WHERE step = {step} ORDER BY dur_ns DESC, start_ns LIMIT 10;
