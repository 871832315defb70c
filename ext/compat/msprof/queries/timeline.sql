-- The files of `msprof export timeline`. The events are gathered in a table, and numbered into
-- processes as they are written.

-- name: define_timeline
CREATE TEMP TABLE switched_off (switch TEXT PRIMARY KEY ON CONFLICT IGNORE);

-- `device` is NULL on the host. `part` names the other file that has the event too, and
-- `is_chosen` says whether msprof_<time>.json has it. `flow` is the id of a flow's start or end.
CREATE TEMP TABLE items (ph TEXT, process TEXT, device INTEGER, tid INTEGER, thread TEXT, name TEXT,
                         cat TEXT, start_ns INTEGER, dur_ns INTEGER, args TEXT, flow TEXT,
                         part TEXT, is_chosen INTEGER DEFAULT 1);
CREATE INDEX temp.items_by_part ON items (part) WHERE part NOTNULL;

-- name: switch_off
INSERT INTO switched_off
VALUES (CASE ?1 WHEN 'hccl' THEN 'communication' WHEN 'overlap_analyse' THEN 'overlap_analysis' ELSE ?1 END)

-- name: add_host_items
CREATE TEMP TABLE calls (connection INTEGER PRIMARY KEY ON CONFLICT IGNORE, tid INTEGER, start_ns INTEGER);
INSERT INTO calls
SELECT json_extract(args, '$.connection_id'), host_thread, start_ns
FROM chosen WHERE kind = 'api' AND json_type(args, '$.connection_id') = 'integer';

INSERT INTO items (ph, process, tid, thread, name, cat, start_ns, dur_ns, args)
SELECT 'X', process, host_thread, thread, name, iif(kind = 'api', NULL, category),
       start_ns, dur_ns, iif(kind = 'api', json_set(ifnull(args, '{}'), '$.level', category), args)
FROM chosen WHERE kind IN ('api', 'op', 'python');

-- A mark, its copy on the device, and the flow between them.
INSERT INTO items (ph, process, device, tid, thread, name, cat, start_ns, dur_ns, args, flow, part)
WITH marks AS (
    SELECT *, ifnull(json_extract(args, '$.Device_id'), device) AS on_device,
           ifnull(json_extract(args, '$."Physic Stream Id"'), 0) AS on_stream
    FROM chosen JOIN main.mark_details USING (id)
)
SELECT 'X', process, NULL, host_thread, thread, name, NULL, start_ns, dur_ns,
       json_remove(json_patch(json_object('domain',
                                          iif(json_extract(args, '$.Category') ISNULL, domain, NULL)),
                              args),
                   '$.pid', '$.Device_id', '$."Physic Stream Id"', '$."Task Id"',
                   iif(json_extract(args, '$.Category') ISNULL, '$.none', '$.domain')), NULL, 'msprof_tx'
FROM marks
UNION ALL
SELECT 's', process, NULL, host_thread, thread, 'MsTx_' || id, 'MsTx', start_ns, NULL, NULL, id, 'msprof_tx'
FROM marks WHERE json_extract(args, '$.Category') ISNULL
UNION ALL
SELECT 'X', 'Ascend Hardware', on_device, on_stream, 'Stream ' || on_stream, name, NULL, device_start_ns,
       device_dur_ns, json_object('Physic Stream Id', on_stream,
                                  'Task Id', json_extract(args, '$."Task Id"')), NULL,
       'msprof_tx'
FROM marks WHERE device_start_ns NOTNULL
UNION ALL
SELECT 'f', 'Ascend Hardware', on_device, on_stream, 'Stream ' || on_stream, 'MsTx_' || id, 'MsTx',
       device_start_ns, NULL, NULL, id, 'msprof_tx'
FROM marks WHERE device_start_ns NOTNULL;

-- name: add_device_items
INSERT INTO items (ph, process, device, tid, thread, name, start_ns, dur_ns, args)
SELECT 'X', 'Ascend Hardware', device, ifnull(stream, 0), 'Stream ' || ifnull(stream, 0), name, start_ns,
       dur_ns, json_object('Model Id', model, 'Task Type', task_type, 'Physic Stream Id', stream,
                           'Task Id', task_id, 'Batch Id', ifnull(json_extract(args, '$."Batch Id"'), 0),
                           'Subtask Id', context,
                           'connection_id', ifnull(json_extract(args, '$.connection_id'), -1))
FROM tasks;

-- The planes of a group are numbered after the group's own thread.
INSERT INTO items (ph, process, device, tid, thread, name, start_ns, dur_ns, args)
SELECT 'X', 'Communication', e.device,
       1000 * (dense_rank() OVER (PARTITION BY e.device ORDER BY op.comm_group) - 1) + ifnull(e.plane + 1, 0),
       CASE WHEN e.kind = 'comm_task' THEN 'Plane ' || e.plane
            WHEN e.thread GLOB 'Group *' THEN e.thread
            ELSE ifnull('Group ' || e.comm_group || ' ', '') || 'Communication' END,
       e.name, e.start_ns, e.dur_ns, e.args
FROM chosen AS e LEFT JOIN main.comm_details AS op ON op.id = e.collective_id
WHERE e.kind IN ('comm', 'comm_task');

-- A flow leads from each launch to its task or collective.
INSERT INTO items (ph, process, device, tid, thread, name, cat, start_ns, flow)
WITH links AS MATERIALIZED (
    SELECT i.rowid AS id, i.process, i.device, i.tid, i.thread, i.start_ns, c.tid AS caller,
           c.start_ns AS called_ns
    FROM items AS i CROSS JOIN calls AS c ON c.connection = json_extract(i.args, '$.connection_id')
    WHERE i.process IN ('Ascend Hardware', 'Communication')
)
SELECT 's', 'CANN', NULL, caller, 'Thread ' || caller, 'HostToDevice' || id, 'HostToDevice', called_ns, id
FROM links
UNION ALL
SELECT 'f', process, device, tid, thread, 'HostToDevice' || id, 'HostToDevice', start_ns, id FROM links;

-- A plane's task shows on its stream too, under the name of the engine that ran it. It gets no flow.
INSERT INTO items (ph, process, device, tid, thread, name, start_ns, dur_ns, args)
SELECT 'X', 'Ascend Hardware', device, stream, 'Stream ' || stream, engine, start_ns, dur_ns,
       json_object('Model Id', ifnull(json_extract(args, '$."model id"'), 4294967295),
                   'Task Type', engine,
                   'Physic Stream Id', stream, 'Task Id', json_extract(args, '$."task id"'),
                   'Batch Id', ifnull(json_extract(args, '$."batch id"'), 0),
                   'Subtask Id', json_extract(args, '$."context id"'),
                   'connection_id', (SELECT ifnull(json_extract(op.args, '$.connection_id'), -1)
                                     FROM main.profile_events AS op WHERE op.id = collective_id))
FROM (SELECT *, iif(name IN ('Memcpy', 'Reduce_Inline'), 'SDMA', replace(name, '_', ' ')) AS engine
      FROM chosen WHERE kind = 'comm_task' AND stream NOTNULL);

-- name: add_step_items
-- msprof numbers a model's thread in 32 bits.
CREATE TEMP VIEW step_lanes AS
SELECT *, (70000 + model) % 4294967296 AS tid, printf('Step Trace(Model ID:%d)', model) AS thread,
       NOT EXISTS (SELECT 1 FROM chosen_ids) OR id IN chosen_ids AS is_chosen
FROM step_spans;

INSERT INTO items (ph, process, device, tid, thread, name, cat, start_ns, dur_ns, args, part, is_chosen)
SELECT 'X', 'Ascend Hardware', device, tid, thread, iif(kind = 'step', 'Iteration ' || step, name), category,
       start_ns, dur_ns, args, 'step_trace', is_chosen
FROM step_lanes;

-- A flow leads from the middle of an iteration's refresh to the next one's forward pass.
INSERT INTO items (ph, process, device, tid, thread, name, cat, start_ns, args, flow, part, is_chosen)
WITH ends (id, ph, number, ns, args) AS (
    SELECT id, 't', number - 1, forward_ns, json_object('Iteration ID', number) FROM iterations
    UNION ALL
    SELECT id, 's', number, backward_ns + (end_ns - backward_ns) / 2,
           json_object('Data_aug Bound(us)', ifnull(data_aug_ns, 0) / 1e3)
    FROM iterations
)
SELECT ph, 'Ascend Hardware', device, tid, thread, 'Data_aug Bound ' || number, 'Data_aug Bound', ns, ends.args,
       printf('Data_aug Bound %d_%d', device, tid), 'step_trace', is_chosen
FROM ends JOIN step_lanes USING (id) WHERE ns NOTNULL;

-- name: add_overlap_items
-- The overlap lanes change state only where a kernel or collective starts or ends. The free time
-- runs from the first task of any kind to the last.
INSERT INTO items (ph, process, device, tid, thread, name, start_ns, dur_ns)
WITH work AS MATERIALIZED (
    SELECT device, start_ns, start_ns + dur_ns AS end_ns,
           is_computing AS computes, kind = 'comm' AS communicates
    FROM chosen
    WHERE kind IN ('kernel', 'comm')
       OR kind IN ('copy', 'other') AND stream NOTNULL AND name NOT GLOB 'PROFILING_*ABLE'
), edges AS (
    SELECT device, start_ns AS ns, computes, communicates FROM work WHERE computes OR communicates
    UNION ALL SELECT device, end_ns, -computes, -communicates FROM work WHERE computes OR communicates
    UNION ALL SELECT device, min(start_ns), 0, 0 FROM work GROUP BY device
    UNION ALL SELECT device, max(end_ns), 0, 0 FROM work GROUP BY device
), periods AS MATERIALIZED (
    SELECT device, ns, lead(ns) OVER so_far AS next_ns, sum(sum(computes)) OVER so_far > 0 AS computes,
           sum(sum(communicates)) OVER so_far > 0 AS communicates
    FROM edges GROUP BY device, ns
    WINDOW so_far AS (PARTITION BY device ORDER BY ns ROWS UNBOUNDED PRECEDING)
), lanes (tid, name) AS (
    VALUES (0, 'Computing'), (1, 'Communication'), (2, 'Communication(Not Overlapped)'), (3, 'Free')
), pieces AS (
    -- Pieces that touch have had the same time off before them.
    SELECT device, tid, name, ns, next_ns,
           next_ns - sum(next_ns - ns) OVER (PARTITION BY device, tid ORDER BY ns ROWS UNBOUNDED PRECEDING)
               AS time_off
    FROM periods, lanes
    WHERE next_ns NOTNULL AND CASE tid WHEN 0 THEN computes WHEN 1 THEN communicates
                                       WHEN 2 THEN communicates AND NOT computes
                                       ELSE NOT (computes OR communicates) END
)
SELECT 'X', 'Overlap Analysis', device, tid, name, name, min(ns), max(next_ns) - min(ns)
FROM pieces GROUP BY device, tid, time_off;

-- name: add_counter_items
-- Chosen iterations begin with the sample that holds at their start.
INSERT INTO items (ph, process, device, tid, name, start_ns, args)
WITH period AS MATERIALIZED (
    SELECT min(start_ns) AS first_ns, max(start_ns + dur_ns) AS last_ns
    FROM placed WHERE id IN chosen_ids AND kind NOT IN ('api', 'mark')
), shown AS (
    SELECT samples.* FROM period, samples
    WHERE first_ns ISNULL OR time_ns > first_ns AND time_ns <= last_ns
    UNION ALL
    SELECT process, name, series, max(max(time_ns), first_ns), value, label, device
    FROM period, samples WHERE time_ns <= first_ns GROUP BY device, process, name, series, label
)
SELECT 'C', process, device, 0, name, time_ns,
       json_patch(json_object(ifnull(series, 'value'), value), json_object('acc_id', label))
FROM shown;

-- name: number_processes
-- As msprof does: from the program's pid, the process's place in the viewer, and the device.
CREATE TEMP TABLE processes AS
WITH known (process, place, switch) AS (
    VALUES ('CANN', 7, 'cann'), ('Ascend Hardware', 14, 'ascend'), ('AI Core Freq', 15, 'freq'),
           ('Communication', 17, 'communication'), ('Overlap Analysis', 20, 'overlap_analysis')
), listed AS (
    SELECT process, device, ifnull(place, 20 + dense_rank() OVER (ORDER BY process)) AS place,
           ifnull(switch, lower(replace(process, ' ', '_'))) AS switch
    FROM (SELECT DISTINCT process, device FROM items) LEFT JOIN known USING (process)
)
SELECT *, (SELECT ifnull(pid, 0) FROM collection) * 1024 + place * 32 + ifnull(device, 31) AS pid
FROM listed;

-- name: timeline_file
-- One JSON event in each row, for the file that ?1 names. Switches concern only "msprof".
WITH shown AS NOT MATERIALIZED (
    SELECT i.*, p.pid, p.place
    FROM (SELECT * FROM items WHERE ?1 = 'msprof' AND is_chosen
          UNION ALL SELECT * FROM items WHERE part = ?1) AS i
    CROSS JOIN processes AS p ON p.process = i.process AND p.device IS i.device
    WHERE ?1 <> 'msprof' OR iif(part = 'msprof_tx', 'msproftx', switch) NOT IN switched_off
), threads AS MATERIALIZED (
    SELECT DISTINCT pid, process, place, device, tid, thread FROM shown
), names (pid, tid, name, args) AS (
    SELECT pid, 0, 'process_name', json_object('name', process) FROM threads
    UNION SELECT pid, 0, 'process_labels', json_object('labels', ifnull('NPU ' || device, 'CPU')) FROM threads
    UNION SELECT pid, 0, 'process_sort_index', json_object('sort_index', place) FROM threads
    UNION SELECT pid, tid, 'thread_name', json_object('name', thread) FROM threads WHERE thread NOTNULL
    UNION SELECT pid, tid, 'thread_sort_index', json_object('sort_index', tid) FROM threads WHERE thread NOTNULL
)
SELECT json_object('name', name, 'pid', pid, 'tid', tid, 'args', json(args), 'ph', 'M') FROM names
UNION ALL
SELECT printf('{"name":%s,"pid":%d,"tid":%d,"ts":"%s","ph":"%s"%s%s%s%s%s}', json_quote(name), pid, tid,
              stamp(start_ns), ph, ',"dur":' || stamp(dur_ns), ',"cat":' || nullif(json_quote(cat), 'null'),
              ',"id":"' || flow || '"', iif(ph = 'f', ',"bp":"e"', ''), ',"args":' || args)
FROM shown
