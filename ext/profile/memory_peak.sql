-- The columns of trend_memory_peak, and what it reads.

-- name: memory_peak_columns
CREATE TABLE x (
    rank    INTEGER,
    device  INTEGER,
    time_ns INTEGER,
    op      TEXT,
    module  TEXT,
    source  TEXT,
    bytes   INTEGER,
    blocks  INTEGER,
    place   INTEGER,
    arg_options HIDDEN,
    PRIMARY KEY (place, arg_options)
) WITHOUT ROWID

-- name: memory_peaks
-- The first time that the framework's allocator held the most, on each device. Ascend also samples the
-- whole process, the graph engine and sums of these.
SELECT rank, first_id, device, time_ns, allocated_bytes, source_id
FROM (SELECT *, row_number() OVER (PARTITION BY rank, device ORDER BY allocated_bytes DESC, time_ns)
                AS size
      FROM main.memory_samples
      WHERE record = 'allocator' AND allocated_bytes NOTNULL
        AND component NOT IN ('APP', 'GE', 'WORKSPACE') AND component NOT GLOB '*+*')
JOIN main.profiles USING (source_id)
WHERE size = 1 ORDER BY rank, first_id, device

-- name: live_blocks
-- The blocks of the rank ?1 that are held at the time ?4 on the device ?3, in the profile of the
-- source ?2. Kineto's are read from its events, which tell the thread, and which every format has.
WITH
profile AS MATERIALIZED (SELECT * FROM main.profiles WHERE source_id = ?2),
changes AS MATERIALIZED (
    SELECT start_ns, id, lane_id, json_extract(args, '$.Addr') AS address,
           json_extract(args, '$.Bytes') AS bytes
    FROM profile CROSS JOIN main.profile_events ON id BETWEEN first_id AND last_id
    WHERE type_id IN (SELECT type_id FROM main.event_types WHERE name = '[memory]')
      AND rank = ?1 AND start_ns <= ?4 AND nullif(json_extract(args, '$."Device Id"'), -1) IS ?3
)
SELECT start_ns, bytes, thread, NULL
FROM (SELECT *, row_number() OVER (PARTITION BY address ORDER BY start_ns DESC, id DESC) AS age
      FROM changes)
JOIN main.lanes USING (lane_id) WHERE age = 1 AND bytes > 0
UNION ALL
SELECT start_ns, bytes, NULL, name FROM main.allocations
WHERE NOT EXISTS (SELECT 1 FROM changes) AND source_id = ?2
  AND rank = ?1 AND device IS ?3 AND start_ns <= ?4 AND ifnull(start_ns + dur_ns > ?4, true)
  AND bytes > 0 AND ifnull(name, '') NOT GLOB 'cann::*'
