-- What the search for stragglers reads, and the columns that it gives.

-- name: stragglers_columns
CREATE TABLE x (
    pattern   TEXT,    -- worker, pause, stage, uneven or link
    rank      INTEGER, -- NULL for uneven work, and for a link within a group
    score     REAL,    -- delay_ns as a share of the job's time
    delay_ns  INTEGER, -- what the job would save; the ranks of one cause share it
    cause     TEXT,    -- compute, host or link
    activity  TEXT,    -- the kernel, operator or host activity that took the time, or the group
    evidence  TEXT,
    step      INTEGER, -- in which it cost most
    stage     INTEGER, -- of the pipeline; NULL if there is none
    certainty REAL,    -- the lateness over what the noise explains
    place     INTEGER,
    arg_options HIDDEN,
    PRIMARY KEY (place, arg_options)
) WITHOUT ROWID

-- name: describe_job
SELECT count(DISTINCT rank), max(step) >= 0,
       EXISTS (SELECT 1 FROM main.event_totals JOIN main.event_types USING (type_id)
               WHERE kind = 'kernel')
FROM main.comm_ops

-- name: list_work
-- ?1 is whether the job has a device. Without one, the operators compute. Only those of ATen count,
-- because others, such as a function of autograd, may wait for a collective inside.
SELECT rank, start_ns, dur_ns FROM main.profile_events
WHERE dur_ns > 0 AND start_ns NOTNULL
  AND type_id IN (SELECT type_id FROM main.event_types
                  WHERE iif(?1, kind IN ('kernel', 'copy'), kind = 'op' AND name GLOB 'aten::*'))

-- name: list_step_starts
SELECT rank, min(first_ns), step, source_id
FROM main.event_totals JOIN main.event_types USING (type_id)
WHERE kind = 'step' AND step >= 0 AND rank IN (SELECT rank FROM main.comm_ops)
GROUP BY source_id, rank, step

-- name: list_comm_calls
SELECT rank, start_ns, step, id, dur_ns, comm_group, op_type, name, bytes, transit_ns, group_size
FROM main.comm_ops WHERE dur_ns >= 0 AND start_ns NOTNULL

-- name: list_longer_events
-- How much longer each type of event took on the rank ?1 than on the mean of the ranks ?2, in the
-- steps ?3. The last two are JSON arrays.
WITH totals AS (
    SELECT type_id, total(total_ns) FILTER (WHERE rank = ?1) AS own_ns,
           total(total_ns) FILTER (WHERE rank <> ?1) / max(json_array_length(?2), 1) AS usual_ns
    FROM main.event_totals
    WHERE (rank = ?1 OR rank IN (SELECT value FROM json_each(?2)))
      AND step IN (SELECT value FROM json_each(?3))
    GROUP BY type_id
)
SELECT op_type, kind, total(own_ns - usual_ns) AS longer_ns, total(own_ns)
FROM totals JOIN main.event_types USING (type_id)
WHERE kind IN ('kernel', 'copy', 'op', 'api', 'python', 'mark', 'other')
GROUP BY op_type, kind HAVING longer_ns > 0

-- name: find_slowest_link
-- The link of the rank ?1 that lost most time against the others of its transport, if it has under
-- two thirds of their speed.
WITH links AS (
    SELECT rank, src_rank, dst_rank, transport,
           total(bytes) AS bytes, total(transit_ns) AS transit_ns
    FROM main.comm_matrix WHERE src_position <> dst_position AND bytes > 0 AND transit_ns > 0
    GROUP BY rank, comm_group, src_position, dst_position, transport
)
SELECT printf('; the %s link from %s to %s carried %.3g GB/s, where %.3g is typical', transport,
              ifnull(src_rank, '?'), ifnull(dst_rank, '?'), bytes / transit_ns, usual)
FROM (SELECT *, trend_median(bytes / transit_ns) OVER (PARTITION BY transport) AS usual FROM links)
WHERE rank = ?1 AND bytes / transit_ns < usual * 2 / 3
ORDER BY transit_ns - bytes / usual DESC LIMIT 1
