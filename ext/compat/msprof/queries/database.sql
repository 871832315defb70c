-- `msprof export db`: msprof_<time>.db, which is attached as `output`. The function string_id(text)
-- gives a text's id in STRING_IDS, where it adds the text if that is new.

-- name: define_database
CREATE TABLE output.STRING_IDS (id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE output.RANK_DEVICE_MAP (rankId INTEGER, deviceId INTEGER);
CREATE TABLE output.STEP_TIME (id INTEGER, startNs INTEGER, endNs INTEGER);
CREATE TABLE output.CANN_API (startNs INTEGER, endNs INTEGER, type INTEGER, globalTid INTEGER,
                              connectionId INTEGER, name INTEGER);
CREATE TABLE output.TASK (startNs INTEGER, endNs INTEGER, deviceId INTEGER, connectionId INTEGER,
                          globalTaskId INTEGER, globalPid INTEGER, taskType INTEGER, contextId INTEGER,
                          streamId INTEGER, taskId INTEGER, modelId INTEGER);
CREATE INDEX output.TaskIndex ON TASK (startNs, globalTaskId);
-- Released columns keep their places, so the order is not the vendor's, whose tools query by name.
-- Its newer tools know blockDim and mixBlockDim by the names of the last two columns.
CREATE TABLE output.COMPUTE_TASK_INFO (name INTEGER, globalTaskId INTEGER PRIMARY KEY, blockDim INTEGER,
                                       mixBlockDim INTEGER, taskType INTEGER, opType INTEGER,
                                       inputFormats INTEGER, inputDataTypes INTEGER, inputShapes INTEGER,
                                       outputFormats INTEGER, outputDataTypes INTEGER,
                                       outputShapes INTEGER, attrInfo INTEGER, opState INTEGER,
                                       hf32Eligible INTEGER, blockNum INTEGER, mixBlockNum INTEGER);
CREATE TABLE output.TASK_PMU_INFO (globalTaskId INTEGER, name INTEGER, value NUMERIC);
CREATE TABLE output.COMMUNICATION_OP (opName INTEGER, startNs INTEGER, endNs INTEGER, connectionId INTEGER,
                                      groupName INTEGER, opId INTEGER PRIMARY KEY, dataType INTEGER,
                                      algType INTEGER, count NUMERIC, opType INTEGER, deviceId INTEGER,
                                      rankSize INTEGER, relay INTEGER, retry INTEGER);
CREATE TABLE output.COMMUNICATION_TASK_INFO (globalTaskId INTEGER, taskType INTEGER, planeId INTEGER,
                                             rdmaType INTEGER, srcRank INTEGER, dstRank INTEGER,
                                             transportType INTEGER, size INTEGER, dataType INTEGER,
                                             linkType INTEGER, opId INTEGER, name INTEGER,
                                             groupName INTEGER, notifyId INTEGER, isMaster INTEGER,
                                             bandwidth NUMERIC);
CREATE TABLE output.MSTX_EVENTS (startNs INTEGER, endNs INTEGER, eventType INTEGER, rangeId INTEGER,
                                 category INTEGER, message INTEGER, globalTid INTEGER,
                                 endGlobalTid INTEGER, domainId INTEGER, connectionId INTEGER);
CREATE TABLE output.AICORE_FREQ (deviceId INTEGER, timestampNs NUMERIC, freq INTEGER);
CREATE TABLE output.SESSION_TIME_INFO (startTimeNs INTEGER, endTimeNs INTEGER);
CREATE TABLE output.NPU_INFO (id INTEGER, name TEXT);
CREATE TABLE output.HOST_INFO (hostUid TEXT, hostName TEXT);
CREATE TABLE output.META_DATA (name TEXT, value TEXT);
INSERT INTO META_DATA VALUES ('SCHEMA_VERSION', '1.2.0'), ('SCHEMA_VERSION_MAJOR', '1'),
                             ('SCHEMA_VERSION_MINOR', '2'), ('SCHEMA_VERSION_MICRO', '0');

CREATE TABLE output.ENUM_API_TYPE (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO ENUM_API_TYPE
VALUES (20000, 'acl'), (15000, 'model'), (10000, 'node'), (5500, 'communication'), (5000, 'runtime');
CREATE TABLE output.ENUM_MSTX_EVENT_TYPE (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO ENUM_MSTX_EVENT_TYPE VALUES (0, 'marker'), (1, 'push/pop'), (2, 'start/end'), (3, 'marker_ex');
CREATE TABLE output.ENUM_HCCL_DATA_TYPE (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO ENUM_HCCL_DATA_TYPE
SELECT key, value FROM json_each('["INT8", "INT16", "INT32", "FP16", "FP32", "INT64", "UINT64", "UINT8",
                                   "UINT16", "UINT32", "FP64", "BFP16", "INT128"]');
INSERT INTO ENUM_HCCL_DATA_TYPE VALUES (14, 'HIF8'), (15, 'FP8E4M3'), (16, 'FP8E5M2'), (17, 'FP8E8M0');
CREATE TABLE output.ENUM_HCCL_LINK_TYPE (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO ENUM_HCCL_LINK_TYPE
SELECT key, value FROM json_each('["ON_CHIP", "HCCS", "PCIE", "ROCE", "SIO", "HCCS_SW", "STANDARD_ROCE"]');
CREATE TABLE output.ENUM_HCCL_TRANSPORT_TYPE (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO ENUM_HCCL_TRANSPORT_TYPE VALUES (0, 'SDMA'), (1, 'RDMA'), (2, 'LOCAL'), (3, 'UB');
CREATE TABLE output.ENUM_HCCL_RDMA_TYPE (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO ENUM_HCCL_RDMA_TYPE VALUES (0, 'RDMA_SEND_NOTIFY'), (1, 'RDMA_SEND_PAYLOAD');

CREATE TEMP VIEW no_types AS VALUES (255, 'RESERVED'), (65534, 'N/A'), (65535, 'INVALID_TYPE');
INSERT INTO ENUM_HCCL_DATA_TYPE SELECT * FROM no_types;
INSERT INTO ENUM_HCCL_LINK_TYPE SELECT * FROM no_types;
INSERT INTO ENUM_HCCL_TRANSPORT_TYPE SELECT * FROM no_types;
INSERT INTO ENUM_HCCL_RDMA_TYPE SELECT * FROM no_types;

CREATE TABLE output.ENUM_MEMCPY_OPERATION (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO ENUM_MEMCPY_OPERATION
VALUES (0, 'host to host'), (1, 'host to device'), (2, 'device to host'), (3, 'device to device'),
       (4, 'managed memory'), (5, 'addr device to device'), (6, 'host to device ex'),
       (7, 'device to host ex'), (65535, 'other');
CREATE TABLE output.ENUM_MODULE (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO ENUM_MODULE
VALUES (0, 'SLOG'), (1, 'IDEDD'), (2, 'SCC'), (3, 'HCCL'), (4, 'FMK'), (5, 'CCU'), (6, 'DVPP'),
       (7, 'RUNTIME'), (8, 'CCE'), (9, 'HDC'), (10, 'DRV'), (11, 'NET'), (22, 'DEVMM'),
       (23, 'KERNEL'), (24, 'LIBMEDIA'), (25, 'CCECPU'), (27, 'ROS'), (28, 'HCCP'), (29, 'ROCE'),
       (30, 'TEFUSION'), (31, 'PROFILING'), (32, 'DP'), (33, 'APP'), (34, 'TS'), (35, 'TSDUMP'),
       (36, 'AICPU'), (37, 'LP'), (38, 'TDT'), (39, 'FE'), (40, 'MD'), (41, 'MB'), (42, 'ME'),
       (43, 'IMU'), (44, 'IMP'), (45, 'GE'), (47, 'CAMERA'), (48, 'ASCENDCL'), (49, 'TEEOS'),
       (50, 'ISP'), (51, 'SIS'), (52, 'HSM'), (53, 'DSS'), (54, 'PROCMGR'), (55, 'BBOX'),
       (56, 'AIVECTOR'), (57, 'TBE'), (58, 'FV'), (60, 'TUNE'), (61, 'HSS'), (62, 'FFTS'),
       (63, 'OP'), (64, 'UDF'), (65, 'HICAID'), (66, 'TSYNC'), (67, 'AUDIO'), (68, 'TPRT'),
       (69, 'ASCENDCKERNEL'), (70, 'ASYS'), (71, 'ATRACE'), (72, 'RTC'), (73, 'SYSMONITOR'),
       (74, 'AMP'), (75, 'ADETECT'), (76, 'MBUFF'), (77, 'CUSTOM');

-- name: define_session
-- The plain members of each folder's info.json, start_info and end_info. The host's device is -1.
CREATE TEMP TABLE session (device INTEGER, key TEXT, value TEXT)

-- name: add_to_session
INSERT INTO session VALUES (?1, ?2, nullif(?3, ''))

-- name: fill_session_tables
-- An export may have come without those files. Its events then give the times.
INSERT INTO SESSION_TIME_INFO
SELECT ifnull((SELECT min(value * 1000) FROM session WHERE key = 'collectionTimeBegin'), min(start_ns)),
       ifnull((SELECT max(value * 1000) FROM session WHERE key = 'collectionTimeEnd'), max(start_ns + dur_ns))
FROM main.profile_events;

WITH chips (platform, name) AS (
    VALUES ('0', 'Ascend310'), ('1', 'Ascend910A'), ('4', 'Ascend310P'), ('5', 'Ascend910B'),
           ('7', 'Ascend310B'), ('15', 'Ascend950')
)
INSERT INTO NPU_INFO
SELECT f.device, ifnull(chips.name, 'UNKNOWN')
FROM folders AS f
LEFT JOIN session AS s ON s.device = f.device AND s.key = 'platform_version'
LEFT JOIN chips ON chips.platform = s.value
WHERE f.device NOTNULL;

INSERT INTO HOST_INFO
SELECT ifnull(max(value) FILTER (WHERE key = 'hostUid'), '0'),
       ifnull(max(value) FILTER (WHERE key = 'hostname'), '')
FROM session;

-- name: add_string
INSERT INTO output.STRING_IDS VALUES (?1, ?2)

-- name: fill_host_tables
INSERT INTO RANK_DEVICE_MAP SELECT ifnull(rank, -1), device FROM folders WHERE device NOTNULL;

INSERT INTO STEP_TIME
SELECT number, min(start_ns), max(end_ns) FROM iterations WHERE model = 4294967295 GROUP BY number;

CREATE TEMP VIEW on_threads AS
SELECT *, ((SELECT ifnull(pid, 0) FROM collection) << 32) + host_thread AS global_tid
FROM placed;

INSERT INTO CANN_API
SELECT start_ns, start_ns + dur_ns,
       (SELECT id FROM ENUM_API_TYPE WHERE name = iif(category = 'hccl', 'communication', category)),
       global_tid, json_extract(args, '$.connection_id'), string_id(op_type)
FROM on_threads WHERE kind = 'api';

-- A mark and its copy on the device share a connection above 4000000000.
INSERT INTO MSTX_EVENTS
SELECT start_ns, start_ns + dur_ns,
       (SELECT id FROM ENUM_MSTX_EVENT_TYPE WHERE name = json_extract(args, '$.event_type')), 4294967295,
       json_extract(args, '$.Category'), string_id(name), global_tid, global_tid, string_id(domain),
       4000000000 + id
FROM on_threads JOIN main.mark_details USING (id);

INSERT INTO TASK
SELECT device_start_ns, device_start_ns + device_dur_ns,
       ifnull(json_extract(args, '$.Device_id'), device),
       4000000000 + id, id, (SELECT pid FROM collection), string_id('MsTx'), 4294967295,
       json_extract(args, '$."Physic Stream Id"'), json_extract(args, '$."Task Id"'), 4294967295
FROM placed JOIN main.mark_details USING (id) WHERE device_start_ns NOTNULL;

-- name: fill_task_tables
-- A task has the runtime's name for its type here, and its core's in COMPUTE_TASK_INFO.
INSERT INTO TASK
SELECT start_ns, start_ns + dur_ns, device, ifnull(json_extract(args, '$.connection_id'), -1), id,
       (SELECT pid FROM collection),
       string_id(CASE task_type WHEN 'AI_CORE' THEN 'KERNEL_AICORE' WHEN 'AI_VECTOR_CORE' THEN 'KERNEL_AIVEC'
                                WHEN 'AI_CPU' THEN 'KERNEL_AICPU' WHEN 'MIX_AIC' THEN 'KERNEL_MIX_AIC'
                                WHEN 'MIX_AIV' THEN 'KERNEL_MIX_AIV' ELSE task_type END),
       context, stream, task_id, model
FROM tasks;

-- Viewers join these columns with STRING_IDS, so what is unknown is N/A and not NULL.
INSERT INTO COMPUTE_TASK_INFO
SELECT string_id(name), id, blocks, ifnull(mix_blocks, 0), string_id(ifnull(core, 'N/A')),
       string_id(ifnull(op_type, 'N/A')), string_id(ifnull(json_extract(args, '$."Input Formats"'), 'N/A')),
       string_id(ifnull(dtypes, 'N/A')), string_id(ifnull(input_shapes, 'N/A')),
       string_id(ifnull(json_extract(args, '$."Output Formats"'), 'N/A')),
       string_id(ifnull(json_extract(args, '$."Output Data Types"'), 'N/A')),
       string_id(ifnull(output_shapes, 'N/A')), string_id(''),
       string_id(ifnull(json_extract(args, '$."OP State"'), 'N/A')),
       string_id(ifnull(json_extract(args, '$."HF32 Eligible"'), 'N/A')), blocks, ifnull(mix_blocks, 0)
FROM operators;

-- The database has the times of op_summary under other names and in ns, and no utilization.
CREATE TEMP TABLE counts AS SELECT * FROM metrics WHERE name <> 'cube_utilization(%)';
INSERT INTO TASK_PMU_INFO
SELECT id,
       string_id(CASE name
           WHEN 'aicore_time(us)' THEN iif(EXISTS (SELECT 1 FROM counts WHERE name = 'aic_total_cycles'),
                                           'aic_total_time', 'total_time')
           WHEN 'aiv_time(us)' THEN 'aiv_total_time'
           ELSE replace(name, '(us)', '') END),
       iif(name GLOB '*(us)', value * 1000, value)
FROM counts;

-- It also lists, as idle, two pipes that a vector core does not have.
INSERT INTO TASK_PMU_INFO
SELECT id, string_id(column1), 0
FROM counts, (VALUES ('aiv_mac_time'), ('aiv_mac_ratio'), ('aiv_mte1_time'), ('aiv_mte1_ratio'))
WHERE name = 'aiv_vec_time(us)' AND NOT EXISTS (SELECT 1 FROM counts WHERE name = 'aiv_mac_ratio');

INSERT INTO AICORE_FREQ SELECT device, time_ns, value FROM samples WHERE name = 'AI Core Freq';
-- A viewer draws a frequency up to the next row, so the last is repeated where the collection ends.
INSERT INTO AICORE_FREQ
SELECT deviceId, s.value * 1000, freq
FROM (SELECT deviceId, max(timestampNs) AS last_ns, freq FROM AICORE_FREQ GROUP BY deviceId)
JOIN session AS s ON s.device = deviceId AND s.key = 'collectionTimeEnd' AND s.value * 1000 > last_ns;

-- name: fill_communication_tables
INSERT INTO COMMUNICATION_OP
SELECT string_id(name), start_ns, start_ns + dur_ns, json_extract(args, '$.connection_id'),
       string_id(iif(thread GLOB 'Group * Communication', substr(thread, 7, length(thread) - 20), comm_group)),
       id, (SELECT id FROM ENUM_HCCL_DATA_TYPE WHERE name = json_extract(args, '$.data_type')),
       string_id(json_extract(args, '$.alg_type')), json_extract(args, '$.count'), string_id(op_type),
       device, json_extract(args, '$.rank_size'),
       json_extract(args, '$.relay') IN ('yes', 1), json_extract(args, '$.retry') IN ('yes', 1)
FROM placed WHERE kind = 'comm';

INSERT INTO TASK
SELECT start_ns, start_ns + dur_ns, device,
       (SELECT connectionId FROM COMMUNICATION_OP WHERE opId = collective_id), id,
       (SELECT pid FROM collection), string_id(name), json_extract(args, '$."context id"'), stream,
       json_extract(args, '$."task id"'), ifnull(json_extract(args, '$."model id"'), 4294967295)
FROM placed WHERE kind = 'comm_task';

-- A collective begins with the first task of its master stream. A notify id of all ones is -1,
-- and a bandwidth is in bytes a second.
INSERT INTO COMMUNICATION_TASK_INFO
SELECT e.id, string_id(e.name), c.plane,
       ifnull((SELECT id FROM ENUM_HCCL_RDMA_TYPE WHERE name = c.rdma_type), 65535),
       ifnull(c.src, 4294967295), ifnull(c.dst, 4294967295),
       ifnull((SELECT id FROM ENUM_HCCL_TRANSPORT_TYPE WHERE name = c.transport), 65535), ifnull(c.bytes, -1),
       ifnull((SELECT id FROM ENUM_HCCL_DATA_TYPE WHERE name = json_extract(e.args, '$."data type"')), 65535),
       ifnull((SELECT id FROM ENUM_HCCL_LINK_TYPE WHERE name = c.link_type), 65535), c.collective_id,
       o.opName, o.groupName,
       CAST(replace(json_extract(e.args, '$.notify_id'), '18446744073709551615', '-1') AS INTEGER),
       e.stream IS first_value(e.stream) OVER (PARTITION BY c.collective_id
                                               ORDER BY abs(e.start_ns - o.startNs), c.plane, e.id),
       ifnull(json_extract(e.args, '$."bandwidth(GB/s)"') * 1e9, 0)
FROM placed AS e
JOIN main.comm_details AS c USING (id)
LEFT JOIN COMMUNICATION_OP AS o ON o.opId = c.collective_id
WHERE e.kind = 'comm_task';
