-- What is derived from the events of a profile. ?1 is its source, and ?2 and ?3 are its first and
-- last event id. docs/profiles.md gives the formulas. CROSS JOIN fixes the order of the tables:
-- SQLite does not know how few events have details, and would go through them all.

-- name: find_copy_transfers
INSERT INTO main.comm_transfers
SELECT d.collective_id, d.plane, d.src, ifnull(d.dst, d.src),
       CASE d.link_type WHEN 'ON_CHIP' THEN 'LOCAL' WHEN 'HCCS_SW' THEN 'HCCS' ELSE d.link_type END,
       d.bytes, e.start_ns, e.dur_ns
FROM main.comm_details AS d
CROSS JOIN main.profile_events AS e USING (id)
CROSS JOIN main.event_types AS t USING (type_id)
WHERE d.id BETWEEN ?2 AND ?3 AND d.collective_id NOTNULL AND e.dur_ns NOTNULL
  AND d.transport = 'SDMA' AND t.name IN ('Memcpy', 'Reduce_Inline')

-- name: find_rdma_transfers
-- A run of payloads on one plane is one transfer. It lasts through the handshake that follows:
-- four tasks, or two for a send or receive. Without a type, a payload is a send of over 4 bytes.
WITH tasks AS MATERIALIZED (
    SELECT d.collective_id, d.plane, d.src, d.dst, d.bytes, e.start_ns, e.start_ns + e.dur_ns AS end_ns,
           ifnull(ifnull(d.rdma_type = 'RDMA_SEND_PAYLOAD', d.transport = 'RDMA' AND d.bytes > 4), 0)
               AS is_payload,
           row_number() OVER (PARTITION BY d.collective_id, d.plane ORDER BY e.start_ns, e.id) AS nth
    FROM main.comm_details AS d CROSS JOIN main.profile_events AS e USING (id)
    WHERE d.id BETWEEN ?2 AND ?3 AND d.id <> d.collective_id AND e.dur_ns NOTNULL
      AND d.collective_id IN (SELECT collective_id FROM main.comm_details
                              WHERE id BETWEEN ?2 AND ?3
                                AND (transport = 'RDMA' OR rdma_type = 'RDMA_SEND_PAYLOAD'))
), runs AS (
    SELECT collective_id, plane, min(src) AS src, min(dst) AS dst, sum(bytes) AS bytes,
           min(start_ns) AS start_ns, max(nth) AS last
    FROM (SELECT *, nth - row_number() OVER (PARTITION BY collective_id, plane ORDER BY nth) AS run
          FROM tasks WHERE is_payload)
    GROUP BY collective_id, plane, run
), handshakes (collective_id, tasks) AS (
    SELECT id, iif(name LIKE '%send%' OR name LIKE '%receive%', 2, 4)
    FROM main.profile_events JOIN main.event_types USING (type_id)
)
INSERT INTO main.comm_transfers
SELECT r.collective_id, r.plane, r.src, r.dst, 'RDMA', r.bytes, r.start_ns, max(t.end_ns) - r.start_ns
FROM runs AS r
JOIN handshakes AS h USING (collective_id)
JOIN (SELECT column1 AS later FROM (VALUES (0), (1), (2), (3), (4))) ON later <= h.tasks
CROSS JOIN tasks AS t ON t.collective_id = r.collective_id AND t.plane IS r.plane AND t.nth = r.last + later
GROUP BY r.collective_id, r.plane, r.last

-- name: derive_comm_ops
-- The times are those of the plane with the most tasks. Where the tasks tell no transport, what
-- the profiler reported stands in.
WITH tasks AS MATERIALIZED (
    SELECT d.collective_id AS id, d.plane, d.transport, e.start_ns, e.dur_ns, t.name
    FROM main.comm_details AS d
    CROSS JOIN main.profile_events AS e USING (id)
    CROSS JOIN main.event_types AS t USING (type_id)
    WHERE d.id BETWEEN ?2 AND ?3 AND d.id <> d.collective_id AND e.dur_ns NOTNULL
), extents AS MATERIALIZED (
    SELECT id, max(start_ns + dur_ns) - min(start_ns) AS elapse_ns
    FROM tasks GROUP BY id HAVING count(transport) > 0
), main_planes AS (
    SELECT id, plane FROM (
        SELECT id, plane, row_number() OVER (PARTITION BY id ORDER BY count(*) DESC, plane) AS place
        FROM tasks GROUP BY id, plane
    ) WHERE place = 1
), transits AS MATERIALIZED (
    SELECT p.id, p.plane, ifnull(sum(x.bytes), 0) AS bytes,
           ifnull(sum(x.dur_ns) FILTER (WHERE x.plane IS p.plane), 0) AS transit_ns,
           min(x.start_ns) FILTER (WHERE x.plane IS p.plane) AS first_ns
    FROM main_planes AS p
    LEFT JOIN main.comm_transfers AS x ON x.collective_id = p.id AND x.transport IS NOT 'LOCAL'
    GROUP BY p.id
), waits AS MATERIALIZED (
    SELECT id, sum(dur_ns) AS wait_ns,
           sum(dur_ns) FILTER (WHERE first_ns ISNULL OR start_ns < first_ns) AS sync_ns
    FROM tasks JOIN transits USING (id)
    WHERE name = 'Notify_Wait' AND tasks.plane IS transits.plane
    GROUP BY id
), derived AS MATERIALIZED (
    SELECT id, bytes, transit_ns, ifnull(wait_ns, 0) AS wait_ns, ifnull(sync_ns, 0) AS sync_ns,
           elapse_ns - transit_ns - ifnull(wait_ns, 0) AS idle_ns
    FROM extents JOIN transits USING (id) LEFT JOIN waits USING (id)
)
INSERT INTO main.comm_ops
SELECT e.rank, e.step, t.name, t.op_type, d.comm_group, e.start_ns, e.dur_ns,
       ifnull(x.transit_ns, d.transit_ns), ifnull(x.wait_ns, d.wait_ns), ifnull(x.sync_ns, d.sync_ns),
       ifnull(x.idle_ns, d.idle_ns), ifnull(x.bytes, d.bytes), d.launched_by, e.id, NULL, NULL
FROM main.comm_details AS d
CROSS JOIN main.profile_events AS e USING (id)
CROSS JOIN main.event_types AS t USING (type_id)
LEFT JOIN derived AS x USING (id)
WHERE d.id BETWEEN ?2 AND ?3 AND d.id = d.collective_id

-- name: derive_comm_matrix
-- A byte in a nanosecond is a GB in a second. The global ranks are filled in at the end of a load.
INSERT INTO main.comm_matrix (rank, step, comm_group, src_position, dst_position, transport, bytes,
                              transit_ns, gb_per_s, source_id)
SELECT rank, step, comm_group, src, dst, transport, sum(bytes), sum(dur_ns),
       total(bytes) / sum(dur_ns), ?1
FROM (SELECT o.rank, o.step, o.comm_group, x.src, x.dst, x.transport, x.bytes, x.dur_ns
      FROM main.comm_ops AS o JOIN main.comm_transfers AS x ON x.collective_id = o.id
      WHERE o.id BETWEEN ?2 AND ?3
      UNION ALL
      SELECT rank, step, comm_group, src, dst, transport, bytes, transit_ns
      FROM main.reported_links WHERE source_id = ?1)
GROUP BY rank, step, comm_group, src, dst, transport

-- name: add_breakdown
-- ?4 to ?6 are the busy times of kernels, of collectives and of both; ?7 and ?8 the first start
-- and the last end; ?9 the bubble.
INSERT INTO main.step_breakdown
SELECT ?2, ?3, ?4, ?5, ?4 + ?5 - ?6, ?6 - ?4, ?8 - ?7 - ?6, ?8 - ?7 - ?9, ?9, ?7 - min(first_ns), ?1
FROM main.event_totals JOIN main.event_types USING (type_id)
WHERE source_id = ?1 AND rank = ?2 AND step = ?3 AND kind = 'step' AND name GLOB 'ProfilerStep#*'

-- name: add_communication_only
INSERT INTO main.step_breakdown (source_id, rank, step, communication_ns, bubble_ns)
VALUES (?1, ?2, ?3, ?4, ?5)

-- name: trend_rows
-- The rows for trend_data, in the order of time, which the ids of new targets then follow.
WITH metrics (kind, metric) AS (
    VALUES ('kernel', 'kernel_time'), ('comm', 'comm_time'), ('api', 'api_time'), ('op', 'op_time'),
           ('mark', 'range_time')
), parts (rank, step, part, ns) AS (
    SELECT rank, step, column1,
           CASE column1 WHEN 'computing' THEN computing_ns WHEN 'communication' THEN communication_ns
                        WHEN 'overlapped' THEN overlapped_ns WHEN 'free' THEN free_ns
                        WHEN 'comm_not_overlapped' THEN comm_not_overlapped_ns
                        WHEN 'stage' THEN stage_ns WHEN 'bubble' THEN bubble_ns ELSE preparing_ns END
    FROM main.step_breakdown
    CROSS JOIN (VALUES ('computing'), ('communication'), ('overlapped'), ('comm_not_overlapped'),
                       ('free'), ('stage'), ('bubble'), ('preparing'))
    WHERE source_id = ?1
), memory (rank, step, target, bytes) AS (
    SELECT rank, step, iif(record = 'module', 'module.', '') || ifnull(component, '') || '.' || column1,
           iif(column1 = 'allocated', allocated_bytes, reserved_bytes)
    FROM main.memory_samples CROSS JOIN (VALUES ('allocated'), ('reserved'))
    WHERE source_id = ?1
)
SELECT * FROM (
    SELECT rank, step, metric, op_type, sum(count), sum(total_ns), min(min_ns), max(max_ns)
    FROM main.event_totals CROSS JOIN main.event_types USING (type_id) CROSS JOIN metrics USING (kind)
    WHERE source_id = ?1
    GROUP BY rank, step, metric, op_type
    HAVING metric <> 'range_time' OR max(max_ns) > 0
    ORDER BY rank, step, min(first_ns)
)
UNION ALL
SELECT rank, step, 'step_time', part, 1, ns, ns, ns FROM parts WHERE ns NOTNULL
UNION ALL
SELECT rank, step, 'memory', target, count(*), total(bytes), min(bytes), max(bytes)
FROM memory WHERE bytes NOTNULL GROUP BY rank, step, target

-- name: find_global_ranks
-- A link's ends are positions within its group. The profile's metadata may list the members; else
-- each loaded rank shows its own position, as the start of its links. A position that neither
-- tells is taken for the global rank, unless the known members of the group contradict that.
WITH shown (comm_group, position, member_rank) AS (
    SELECT comm_group, ifnull(min(src_position) FILTER (WHERE src_position = dst_position),
                              iif(min(src_position) = max(src_position), min(src_position), NULL)), rank
    FROM main.comm_matrix GROUP BY comm_group, rank
), members AS MATERIALIZED (
    SELECT comm_group, position, member_rank, min(trust) FROM (
        SELECT comm_group, position, member_rank, 1 AS trust FROM main.group_members
        UNION ALL
        SELECT *, 2 FROM shown WHERE position NOTNULL
    ) GROUP BY comm_group, position
), known AS (
    SELECT x.*, x.rowid AS link, s.member_rank AS src, d.member_rank AS dst,
           x.comm_group IN (SELECT comm_group FROM members WHERE position <> member_rank) AS is_subgroup
    FROM main.comm_matrix AS x
    LEFT JOIN members AS s ON s.comm_group IS x.comm_group AND s.position = x.src_position
    LEFT JOIN members AS d ON d.comm_group IS x.comm_group AND d.position = x.dst_position
), changed AS MATERIALIZED (
    SELECT link, ifnull(src, iif(is_subgroup, NULL, src_position)) AS new_src,
           ifnull(dst, iif(is_subgroup, NULL, dst_position)) AS new_dst
    FROM known WHERE new_src IS NOT src_rank OR new_dst IS NOT dst_rank
)
UPDATE main.comm_matrix SET src_rank = new_src, dst_rank = new_dst
FROM changed WHERE link = comm_matrix.rowid;
