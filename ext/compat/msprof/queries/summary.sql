-- The files of `msprof export summary`. NULL is written as N/A. ?1 follows each time: a tab in CSV,
-- which keeps a spreadsheet from rounding it.

-- name: metric_columns
-- More columns for op_summary: the hardware metrics that the kernels have, in their order.
SELECT group_concat(printf(', json_extract(args, %Q) AS "%w"', '$."' || name || '"', name), '')
FROM (SELECT DISTINCT name FROM metrics
      WHERE id IN (SELECT min(id) FROM chosen WHERE kind = 'kernel' GROUP BY outline(args))
        AND NOT instr(name, '"')
      LIMIT 500)

-- name: op_summary
-- A printf format, which takes the columns of the metrics.
WITH ops AS (
    SELECT * FROM operators
    UNION ALL
    SELECT id, device, ifnull(json_extract(args, '$."model id"'), 4294967295), NULL, NULL, NULL, name,
           start_ns, dur_ns,
           NULL, 'COMMUNICATION', op_type, 0, NULL, NULL, NULL, NULL
    FROM chosen WHERE kind = 'comm'
), waits AS MATERIALIZED (
    SELECT id, start_ns - lag(start_ns + dur_ns) OVER (PARTITION BY device ORDER BY start_ns, id) AS ns
    FROM chosen WHERE kind IN ('kernel', 'comm')
)
SELECT device AS "Device_id", model AS "Model ID", task_id AS "Task ID", stream AS "Stream ID",
       name AS "Op Name", op_type AS "OP Type", json_extract(args, '$."OP State"') AS "OP State",
       core AS "Task Type", stamp(start_ns) || ?1 AS "Task Start Time(us)",
       dur_ns / 1e3 AS "Task Duration(us)", max(ifnull(waits.ns, 0), 0) / 1e3 AS "Task Wait Time(us)",
       blocks AS "Block Num", mix_blocks AS "Mix Block Num",
       json_extract(args, '$."HF32 Eligible"') AS "HF32 Eligible",
       input_shapes AS "Input Shapes", dtypes AS "Input Data Types",
       json_extract(args, '$."Input Formats"') AS "Input Formats",
       output_shapes AS "Output Shapes",
       json_extract(args, '$."Output Data Types"') AS "Output Data Types",
       json_extract(args, '$."Output Formats"') AS "Output Formats",
       nullif(context, 4294967295) AS "Context ID"%s
FROM ops CROSS JOIN waits USING (id)
ORDER BY device, start_ns, id

-- name: op_statistic
-- Profiler level 0 records no operator types, and so gives no rows.
SELECT device AS "Device_id", op_type AS "OP Type", core AS "Core Type", count(*) AS "Count",
       sum(dur_ns) / 1e3 AS "Total Time(us)", min(dur_ns) / 1e3 AS "Min Time(us)",
       round(avg(dur_ns)) / 1e3 AS "Avg Time(us)", max(dur_ns) / 1e3 AS "Max Time(us)",
       round(1e5 * sum(dur_ns) / sum(sum(dur_ns)) OVER (PARTITION BY device)) / 1e3 AS "Ratio(%)"
FROM operators WHERE core NOTNULL
GROUP BY device, op_type, core
ORDER BY device, sum(dur_ns) DESC, op_type

-- name: communication_statistic
SELECT device AS "Device_id", op_type AS "OP Type", count(*) AS "Count",
       sum(dur_ns) / 1e3 AS "Total Time(us)", min(dur_ns) / 1e3 AS "Min Time(us)",
       round(avg(dur_ns)) / 1e3 AS "Avg Time(us)", max(dur_ns) / 1e3 AS "Max Time(us)",
       round(1e5 * sum(dur_ns) / sum(sum(dur_ns)) OVER (PARTITION BY device)) / 1e3 AS "Ratio(%)"
FROM chosen WHERE kind = 'comm'
GROUP BY device, op_type
ORDER BY device, sum(dur_ns) DESC, op_type

-- name: api_statistic
-- msprof leaves out the calls that were recorded as two events. In a timeline those have a numeric
-- item_id; in a database they are known only by name.
SELECT (SELECT iif(devices = 1, device, 'host') FROM collection) AS "Device_id", category AS "Level",
       op_type AS "API Name", sum(dur_ns) / 1e3 AS "Time(us)", count(*) AS "Count",
       round(mean) / 1e3 AS "Avg(us)", min(dur_ns) / 1e3 AS "Min(us)", max(dur_ns) / 1e3 AS "Max(us)",
       round(avg((dur_ns - mean) * (dur_ns - mean)) / 1e3) / 1e3 AS "Variance"
FROM (SELECT category, op_type, dur_ns, avg(dur_ns) OVER (PARTITION BY category, op_type) AS mean
      FROM chosen
      WHERE kind = 'api' AND op_type NOT IN ('ModelLoad', 'ModelExecute')
        AND (category IS NOT 'model' OR json_type(args, '$.item_id') IS NOT 'integer'))
GROUP BY category, op_type
ORDER BY category, op_type

-- name: task_time
-- Only the slices name a kernel's binary; otherwise the operator's name is used.
SELECT device AS "Device_id",
       iif(kind = 'kernel' AND NOT (SELECT is_raw FROM collection), name,
           json_extract(args, '$.kernel_name'))
           AS "kernel_name",
       task_type AS "kernel_type", stream AS "stream_id", task_id AS "task_id",
       dur_ns / 1e3 AS "task_time(us)", stamp(start_ns) || ?1 AS "task_start(us)",
       stamp(start_ns + dur_ns) || ?1 AS "task_stop(us)"
FROM tasks ORDER BY device, start_ns, id

-- name: step_trace
-- All iterations, whichever were chosen.
SELECT device AS "Device_id", number AS "Iteration ID", stamp(forward_ns) || ?1 AS "FP Start(us)",
       stamp(backward_ns) || ?1 AS "BP End(us)", stamp(end_ns) || ?1 AS "Iteration End(us)",
       dur_ns / 1e3 AS "Iteration Time(us)", (backward_ns - forward_ns) / 1e3 AS "FP to BP Time(us)",
       (end_ns - backward_ns) / 1e3 AS "Iteration Refresh(us)",
       data_aug_ns / 1e3 AS "Data Aug Bound(us)", model AS "Model ID"
FROM iterations ORDER BY device, end_ns

-- name: msprof_tx
-- Marks of the interface before mstx have a category, and no domain.
SELECT iif(device_start_ns ISNULL, 'host', ifnull(json_extract(args, '$.Device_id'), device))
       AS "Device_id",
       ifnull(json_extract(args, '$.pid'), (SELECT pid FROM collection)) AS "pid",
       host_thread AS "tid",
       ifnull(json_extract(args, '$.Category'), json_extract(args, '$.category')) + 0 AS "category",
       json_extract(args, '$.event_type') AS "event_type",
       ifnull(json_extract(args, '$.Payload_type'), json_extract(args, '$.payload_type'))
           AS "payload_type",
       ifnull(json_extract(args, '$.Payload_value'), json_extract(args, '$.payload_value'))
           AS "payload_value",
       stamp(start_ns) || ?1 AS "Start_time(us)", stamp(start_ns + dur_ns) || ?1 AS "End_time(us)",
       ifnull(json_extract(args, '$.Message_type'), json_extract(args, '$.message_type'))
           AS "message_type", name AS "message",
       iif(ifnull(json_extract(args, '$.Category'), json_extract(args, '$.category')) ISNULL, domain,
           NULL) AS "domain",
       stamp(device_start_ns) || ?1 AS "Device Start_time(us)",
       stamp(device_start_ns + device_dur_ns) || ?1 AS "Device End_time(us)"
FROM chosen JOIN main.mark_details USING (id) ORDER BY start_ns, id

-- name: memory_record
SELECT device AS "Device_id", component AS "Component", stamp(time_ns) || ?1 AS "Timestamp(us)",
       allocated_bytes / 1024.0 AS "Total Allocated(KB)", reserved_bytes / 1024.0 AS "Total Reserved(KB)",
       'NPU:' || device AS "Device"
FROM main.memory_samples WHERE record = 'allocator' ORDER BY device, time_ns

-- name: npu_module_mem
SELECT device AS "Device_id", component AS "Component", stamp(time_ns) || ?1 AS "Timestamp(us)",
       reserved_bytes / 1024.0 AS "Total Reserved(KB)", 'NPU:' || device AS "Device"
FROM main.memory_samples WHERE record = 'module' ORDER BY device, component, time_ns

-- name: operator_memory
SELECT device AS "Device_id", name AS "Name", bytes / 1024.0 AS "Size(KB)",
       stamp(start_ns) || ?1 AS "Allocation Time(us)", dur_ns / 1e3 AS "Duration(us)",
       'NPU:' || device AS "Device"
FROM main.allocations WHERE start_ns NOTNULL ORDER BY device, start_ns
