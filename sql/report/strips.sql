-- name: strips
-- One step of about 16 ranks, in 240 slices. Each has the time in which a kernel ran, and that in
-- which only a collective did. Clocks differ, so a rank's time counts from its step's start.
WITH RECURSIVE kinds AS MATERIALIZED (
    SELECT type_id, kind FROM main.event_types WHERE kind IN ('step', 'kernel', 'comm')
), recordings AS (
    SELECT rank, source_id, dense_rank() OVER (ORDER BY rank) - 1 AS place,
           count(*) OVER () AS count
    FROM main.event_totals
    WHERE step = {step} AND {chosen}
      AND +type_id IN (SELECT type_id FROM kinds WHERE kind <> 'step')
    GROUP BY rank, source_id
), work AS MATERIALIZED (
    SELECT e.rank, kind, start_ns - min(start_ns) OVER (PARTITION BY e.rank) AS from_ns, dur_ns
    FROM recordings AS r CROSS JOIN main.profiles USING (source_id)
    CROSS JOIN main.profile_events AS e ON e.id BETWEEN first_id AND last_id
    CROSS JOIN main.event_types USING (type_id)
    WHERE (place % ((count + 15) / 16) = 0 OR r.rank = {rank})
      AND e.step = {step} AND e.rank = r.rank AND +e.type_id IN (SELECT type_id FROM kinds)
      AND start_ns NOTNULL AND dur_ns > 0
), slicing AS MATERIALIZED (
    SELECT max(from_ns + dur_ns) / 240 + 1 AS width FROM work
), pieces (rank, kind, slice, from_ns, to_ns) AS (
    SELECT rank, kind, from_ns / width, from_ns, from_ns + dur_ns FROM slicing, work
    UNION ALL
    SELECT rank, kind, slice + 1, (slice + 1) * width, to_ns FROM pieces, slicing
    WHERE to_ns > (slice + 1) * width
), slices AS (
    SELECT rank, slice, width,
           ifnull(trend_busy(from_ns, min(to_ns, (slice + 1) * width) - from_ns)
                      FILTER (WHERE kind = 'kernel'), 0) AS computing_ns,
           ifnull(trend_busy(from_ns, min(to_ns, (slice + 1) * width) - from_ns)
                      FILTER (WHERE kind <> 'step'), 0) AS busy_ns
    FROM slicing, pieces GROUP BY rank, slice
)
SELECT rank, slice, width / 1e6 AS slice_ms, computing_ns / 1e6 AS computing_ms,
       (busy_ns - computing_ns) / 1e6 AS communication_ms
FROM slices ORDER BY rank, slice;
