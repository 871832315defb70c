-- The size of each call's group, and its bus bandwidth as nccl-tests defines it.

-- name: derive_bandwidth
-- ?1 is the first new event. An older call is looked at only if its group seems to have changed.
WITH
-- The members that a profile lists are sure. Otherwise a named group has at least the ranks that
-- call in it, and the positions that its links lead to.
sizes AS MATERIALIZED (
    SELECT comm_group, ifnull(max(listed), max(seen)) AS size FROM (
        SELECT comm_group, max(position) + 1 AS listed, NULL AS seen
        FROM main.group_members GROUP BY comm_group
        UNION ALL
        SELECT comm_group, NULL, nullif(count(DISTINCT rank), 1)
        FROM main.comm_ops WHERE comm_group NOTNULL GROUP BY comm_group
        UNION ALL
        SELECT comm_group, NULL, max(max(src_position, dst_position)) + 1
        FROM main.comm_matrix WHERE comm_group NOTNULL AND src_position <> dst_position
        GROUP BY comm_group
    ) GROUP BY comm_group
),
-- HCCL gives a count of elements, and a type such as FP32 or INT8. Its `bytes` is what it moved.
calls AS MATERIALIZED (
    SELECT o.id, o.dur_ns, o.bytes, replace(o.op_type, '_', '') AS op, o.name GLOB 'hcom*' AS is_hccl,
           coalesce(nullif(max(CAST(json_extract(e.args, '$."Group size"') AS INTEGER), 0), 0),
                    nullif(max(CAST(json_extract(e.args, '$.rank_size') AS INTEGER), 0), 0),
                    s.size) AS n,
           json_extract(e.args, '$.count') / 8.0
           * CAST(ltrim(upper(json_extract(e.args, '$.data_type')), 'BFHINPTU') AS INTEGER)
               AS counted_bytes
    FROM main.comm_ops AS o
    LEFT JOIN sizes AS s ON s.comm_group IS o.comm_group
    CROSS JOIN main.profile_events AS e ON e.id = o.id
    WHERE o.id >= ?1 OR o.group_size IS NOT s.size
),
-- The factors apply to the whole array. The input of a gather is one rank's part of it, and so is
-- HCCL's count of a scatter. Its count of an all-to-all may be either.
derived AS (
    SELECT id, n,
           iif(is_hccl, counted_bytes, bytes) * CASE
               WHEN op LIKE '%allreduce%' THEN 2.0 * (n - 1) / n
               WHEN op LIKE '%gather%' THEN n - 1.0
               WHEN op LIKE '%scatter%' THEN iif(is_hccl, n - 1.0, (n - 1.0) / n)
               WHEN op LIKE '%alltoall%' THEN iif(is_hccl, NULL, (n - 1.0) / n)
               WHEN op LIKE '%broadcast%' OR op LIKE '%reduce%' OR op LIKE '%send%'
                    OR op LIKE '%recv%' OR op LIKE '%receive%' THEN 1.0
           END / dur_ns AS speed
    FROM calls
)
UPDATE main.comm_ops SET group_size = n, bus_gb_per_s = iif(speed > 0, speed, NULL)
FROM derived WHERE derived.id = comm_ops.id AND (derived.id >= ?1 OR group_size IS NOT n)
