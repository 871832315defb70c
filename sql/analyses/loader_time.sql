-- trend_loader_time([options]): the time that each rank spends in its data loader.

-- name: loader_time_columns
CREATE TABLE x (
    rank      INTEGER,
    name      TEXT,    -- of the loader's call
    kind      TEXT,    -- of that event: a kernel waits for the batch on the device
    loader_ns INTEGER,
    share     REAL,    -- of the time of the rank's steps
    arg_options HIDDEN,
    PRIMARY KEY (rank, arg_options)
) WITHOUT ROWID

-- name: loader_time
WITH
-- Python frames are left out, because they are also recorded on threads that fetch ahead.
loader_types AS MATERIALIZED (
    SELECT type_id, name, kind FROM main.event_types
    WHERE kind IN ('op', 'mark', 'kernel') AND trend_activity(name) = 'data loader'
),
-- The calls of one fetch may nest, so the longest stands for all.
loaders AS (
    SELECT rank, type_id, max(total_ns) AS loader_ns FROM (
        SELECT rank, type_id, sum(total_ns) AS total_ns FROM main.event_totals
        WHERE EXISTS (SELECT 1 FROM loader_types) AND +type_id IN (SELECT type_id FROM loader_types)
        GROUP BY rank, type_id)
    GROUP BY rank
),
-- A profile that marks no steps has an event that spans it.
host_times AS MATERIALIZED (
    SELECT rank, sum(steps_ns) AS steps_ns, sum(longest_ns) AS longest_ns FROM (
        SELECT rank, max(max_ns) AS longest_ns,
               sum(total_ns) FILTER (
                   WHERE type_id IN (SELECT type_id FROM main.event_types WHERE kind = 'step'))
                   AS steps_ns
        FROM main.event_totals WHERE EXISTS (SELECT 1 FROM loader_types) GROUP BY source_id, rank)
    GROUP BY rank
),
device_times AS MATERIALIZED (
    SELECT rank, sum(stage_ns + bubble_ns) AS device_ns FROM main.step_breakdown GROUP BY rank
)
SELECT rank, name, kind, loader_ns,
       min(1.0, 1.0 * loader_ns / ifnull(steps_ns, max(ifnull(device_ns, 0), longest_ns)))
FROM loaders JOIN loader_types USING (type_id) JOIN host_times USING (rank)
LEFT JOIN device_times USING (rank)
ORDER BY rank
