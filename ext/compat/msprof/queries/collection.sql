-- What the `msprof` commands build on. Each has a connection of its own to the database of one
-- collection, with the functions of ext/compat/msprof/scalars.c.

-- name: find_foreign_profile
-- The database was copied or moved with its collection, which is now at ?1.
SELECT 1 FROM profiles JOIN sources USING (source_id)
WHERE substr(path || '/', 1, length(?1) + 1) <> ?1 || '/'

-- name: define_collection
-- One row for `host`, whose device is NULL, and one for each `device_<N>`.
CREATE TEMP TABLE folders (name TEXT, device INTEGER, job TEXT, date TEXT, rank INTEGER, pid INTEGER);

-- One row. Rank -1 is unknown; `device` is used for events that name no device.
CREATE TEMP VIEW collection AS
SELECT ifnull(max(rank), -1) AS rank, min(device) AS device, count(device) AS devices, max(pid) AS pid,
       EXISTS (SELECT 1 FROM main.sources
               WHERE path GLOB '*/data/*.slice_*' AND status <> 'ignored') AS is_raw
FROM folders;

-- One row per finished event, with all that is known of it. msprof lists the kernel that drives a
-- collective among the others, though it does not count it as computing.
CREATE TEMP VIEW placed AS
SELECT e.id, e.step, iif(t.kind = 'comm_task' AND k.id NOTNULL, 'kernel', t.kind) AS kind,
       t.kind = 'kernel' AS is_computing,
       t.name, t.op_type, t.category, l.process, l.thread, e.start_ns, e.dur_ns,
       e.args, k.task_id AS known_task_id, k.core, k.shapes, k.dtypes, c.collective_id, c.comm_group, c.plane,
       replace(l.thread, 'Thread ', '') + 0 AS host_thread,
       coalesce(k.device, c.device, iif(l.label GLOB 'NPU [0-9]*', substr(l.label, 5) + 0, NULL),
                (SELECT device FROM collection)) AS device,
       coalesce(k.stream, c.stream, iif(l.thread GLOB 'Stream [0-9]*', substr(l.thread, 8) + 0, NULL))
           AS stream
FROM main.profile_events AS e
CROSS JOIN main.event_types AS t USING (type_id)
CROSS JOIN main.lanes AS l USING (lane_id)
LEFT JOIN main.task_details AS k USING (id)
LEFT JOIN main.comm_details AS c USING (id)
WHERE e.dur_ns NOTNULL;

-- The iterations and their parts. Those of model 4294967295 are the training's steps.
CREATE TEMP VIEW step_spans AS
SELECT id, kind, step, name, category, device, start_ns, dur_ns, args,
       coalesce(iif(thread GLOB '*(Model ID:*', substr(thread, instr(thread, 'ID:') + 3) + 0, NULL),
                json_extract(args, '$."Model ID"'), 4294967295) AS model
FROM placed WHERE kind = 'step' OR kind = 'derived' AND thread GLOB 'Step Trace*';

-- One row per device and iteration. A time has one of two names. Given two paths, json_extract()
-- returns JSON text such as [1.5,null], which keeps the digits.
CREATE TEMP VIEW iterations AS
SELECT *, forward_ns - lag(end_ns) OVER (PARTITION BY device ORDER BY end_ns) AS data_aug_ns
FROM (SELECT id, device, model, step AS number, start_ns, dur_ns, start_ns + dur_ns AS end_ns,
             nanoseconds(trim(json_extract(args, '$."FP Start"', '$."FP Start(us)"'), '[",null]'))
                 AS forward_ns,
             nanoseconds(trim(json_extract(args, '$."BP End"', '$."BP End(us)"'), '[",null]'))
                 AS backward_ns
      FROM step_spans WHERE kind = 'step');

-- One row per sample of a counter. Those from slices have their device for a label.
CREATE TEMP VIEW samples AS
SELECT process, name, series, time_ns, value, iif(label GLOB 'NPU [0-9]*', NULL, label) AS label,
       iif(label GLOB 'NPU [0-9]*', substr(label, 5) + 0, (SELECT device FROM collection)) AS device
FROM main.counters;

-- The events to export: all, unless the table lists some.
CREATE TEMP TABLE chosen_ids (id INTEGER PRIMARY KEY);
CREATE TEMP VIEW chosen AS
SELECT * FROM placed WHERE NOT EXISTS (SELECT 1 FROM chosen_ids) OR +id IN chosen_ids;

-- The chosen tasks of the devices, other than communication. The exports name their args variously.
CREATE TEMP VIEW tasks AS
SELECT *, ifnull(known_task_id, json_extract(args, '$."Task Id"')) AS task_id,
       coalesce(json_extract(args, '$."Model Id"'), json_extract(args, '$."Model ID"'), 4294967295)
           AS model,
       coalesce(json_extract(args, '$."Subtask Id"'), json_extract(args, '$."Context ID"'), 4294967295)
           AS context,
       coalesce(json_extract(args, '$."Task Type"'), core, iif(kind = 'kernel', 'N/A', name)) AS task_type
FROM chosen WHERE kind IN ('copy', 'other') AND stream NOTNULL OR kind = 'kernel';

-- The kernels among them. Profiler level 0 records neither operator type nor core, so the name and
-- the task's type are used.
CREATE TEMP VIEW operators AS
SELECT id, device, model, task_id, stream, context, name, start_ns, dur_ns, args,
       iif(core GLOB 'KERNEL_*', NULL, core) AS core,
       iif(ifnull(core GLOB 'KERNEL_*', 1) AND op_type = name, NULL, op_type) AS op_type,
       coalesce(json_extract(args, '$."Block Num"'), json_extract(args, '$."Block Dim"'), 0) AS blocks,
       ifnull(json_extract(args, '$."Mix Block Num"'), json_extract(args, '$."Mix Block Dim"'))
           AS mix_blocks,
       '"' || shapes || '"' AS input_shapes, dtypes,
       '"' || trim(json_extract(args, '$."Output Shapes"'), '"') || '"' AS output_shapes
FROM tasks WHERE kind = 'kernel';

-- One row per chosen kernel and hardware metric: its numeric args, except descriptive ones.
CREATE TEMP VIEW metrics AS
SELECT chosen.id, j.key AS name, j.value FROM chosen, json_each(args) AS j
WHERE kind = 'kernel' AND j.type IN ('integer', 'real')
  AND j.key NOT IN ('Model Id', 'Model ID', 'Physic Stream Id', 'Stream Id', 'Task Id', 'Batch Id',
                    'Subtask Id', 'Context ID', 'connection_id', 'Block Num', 'Block Dim', 'Mix Block Num',
                    'Mix Block Dim', 'Wait Time(us)', 'Task Wait Time(us)', 'Output Shapes');

-- name: add_folder
INSERT INTO folders VALUES (?1, nullif(?2, -1), nullif(?3, ''), nullif(?4, ''), ?5, ?6)

-- name: add_missing_folders
-- An export may have come without them.
INSERT INTO folders (name, device)
SELECT DISTINCT 'device_' || device, device FROM placed
WHERE NOT EXISTS (SELECT 1 FROM folders) AND kind IN ('kernel', 'step')

-- name: check_iterations
-- Why the ?3 iterations from ?2 of model ?1 cannot be chosen; no row if they can.
SELECT CASE
    WHEN NOT EXISTS (SELECT 1 FROM iterations) THEN 'it has no iterations to choose from'
    WHEN held = 0 THEN printf('it has no model %d; its models are %s', ?1,
                                  (SELECT group_concat(DISTINCT model) FROM iterations))
    WHEN ?3 = 1 THEN printf('model %d has no iteration %d; it has %d to %d', ?1, ?2, first, last)
    ELSE printf('model %d does not have all the iterations from %d to %d; it has %d to %d', ?1, ?2,
                ?2 + ?3 - 1, first, last) END
FROM (SELECT count(*) AS held, min(number) AS first, max(number) AS last,
             count(DISTINCT number) FILTER (WHERE number BETWEEN ?2 AND ?2 + ?3 - 1) AS found
      FROM iterations WHERE model = ?1)
WHERE found < ?3

-- name: choose_iterations
-- Chooses the events that start during those iterations, their tasks, and the calls and marks that
-- the host made for them earlier.
WITH periods AS MATERIALIZED (
    SELECT device, min(start_ns) AS first_ns, max(max(end_ns - 1, start_ns)) AS last_ns
    FROM iterations WHERE model = ?1 AND number BETWEEN ?2 AND ?2 + ?3 - 1
    GROUP BY device, iif(model = 4294967295, 0, number)
), inside AS MATERIALIZED (
    SELECT e.id, e.kind, json_extract(e.args, '$.connection_id') AS connection
    FROM placed AS e LEFT JOIN main.mark_details AS m USING (id)
    WHERE e.kind <> 'comm_task' AND EXISTS (
        SELECT 1 FROM periods AS p
        WHERE (p.device IS e.device OR e.kind IN ('api', 'mark'))
          AND ifnull(m.device_start_ns, e.start_ns) BETWEEN first_ns AND last_ns)
)
INSERT INTO chosen_ids
SELECT id FROM inside
UNION
SELECT id FROM placed
WHERE collective_id IN (SELECT id FROM inside)
   OR kind = 'api' AND json_extract(args, '$.connection_id') IN (SELECT connection FROM inside
                                                                 WHERE kind <> 'api')
