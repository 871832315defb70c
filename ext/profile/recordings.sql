-- What the analyses of one rank's timeline read. ?1 and ?2 are the first and last id of a
-- recording's events, and ?3 is its rank.

-- name: list_recordings
-- Only a timeline that trenddb exported has several ranks, and only there are the events searched.
WITH ranges AS MATERIALIZED (
    SELECT first_id, last_id,
           (SELECT min(rank) FROM main.event_totals AS t WHERE t.source_id = p.source_id) AS least,
           (SELECT max(rank) FROM main.event_totals AS t WHERE t.source_id = p.source_id) AS most
    FROM main.profiles AS p
)
SELECT least, first_id, last_id FROM ranges WHERE least = most
UNION ALL
SELECT e.rank, min(e.id), max(e.id)
FROM ranges CROSS JOIN main.profile_events AS e ON e.id BETWEEN first_id AND last_id
WHERE least < most GROUP BY first_id, e.rank
ORDER BY 1, 2

-- name: recording_events
SELECT type_id, id, step, lane_id, start_ns, dur_ns, args FROM main.profile_events
WHERE id BETWEEN ?1 AND ?2 AND rank = ?3 AND start_ns NOTNULL

-- name: recording_tasks
-- A collective that does not name its device runs on that of the kernels.
SELECT e.id, e.type_id, e.step, e.start_ns, e.dur_ns, e.args, d.launcher_id, d.stream,
       ifnull(d.device, (SELECT min(device) FROM main.task_details WHERE id BETWEEN ?1 AND ?2))
FROM (SELECT id, device, stream, launcher_id FROM main.task_details WHERE id BETWEEN ?1 AND ?2
      UNION ALL
      SELECT id, device, stream, launcher_id FROM main.comm_details
      WHERE id BETWEEN ?1 AND ?2 AND collective_id = id) AS d
CROSS JOIN main.profile_events AS e ON e.id = d.id
WHERE e.rank = ?3 AND e.start_ns NOTNULL AND e.dur_ns >= 0

-- name: event_by_id
SELECT type_id, id, step, lane_id, start_ns, dur_ns FROM main.profile_events
WHERE id = ?1 AND start_ns NOTNULL

-- name: event_type
-- gloo's collectives run on the host. The steps that are called iterations are a device's.
SELECT name, kind,
       CASE kind WHEN 'comm' THEN category IN ('cpu_op', 'user_annotation', 'Operator')
                 WHEN 'step' THEN name NOT GLOB 'Iteration *'
                 WHEN 'other' THEN category = 'GC'
                 ELSE kind IN ('op', 'python', 'api', 'mark') END AS is_host
FROM main.event_types WHERE type_id = ?1

-- name: lane_thread
-- Ascend shows a thread twice: in the process Python, and with its calls to CANN.
SELECT iif(process IN ('Python', 'CANN'), '', pid) || '/' || tid, thread
FROM main.lanes WHERE lane_id = ?1

-- name: has_step
-- Whether the profile of the event ?1 has the rank ?2 in the step ?3.
SELECT 1 FROM main.event_totals
WHERE source_id = (SELECT source_id FROM main.profile_events WHERE id >= ?1 ORDER BY id LIMIT 1)
      AND rank = ?2 AND step = ?3
LIMIT 1
