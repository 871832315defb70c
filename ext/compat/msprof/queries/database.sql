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
CREATE TABLE output.COMPUTE_TASK_INFO (name INTEGER, globalTaskId INTEGER PRIMARY KEY, blockDim INTEGER,
                                       mixBlockDim INTEGER, taskType INTEGER, opType INTEGER,
                                       inputFormats INTEGER, inputDataTypes INTEGER, inputShapes INTEGER,
                                       outputFormats INTEGER, outputDataTypes INTEGER,
                                       outputShapes INTEGER);
CREATE TABLE output.TASK_PMU_INFO (globalTaskId INTEGER, name INTEGER, value NUMERIC);
CREATE TABLE output.COMMUNICATION_OP (opName INTEGER, startNs INTEGER, endNs INTEGER, connectionId INTEGER,
                                      groupName INTEGER, opId INTEGER PRIMARY KEY, dataType INTEGER,
                                      algType INTEGER, count NUMERIC, opType INTEGER, deviceId INTEGER,
                                      rankSize INTEGER);
CREATE TABLE output.COMMUNICATION_TASK_INFO (globalTaskId INTEGER, taskType INTEGER, planeId INTEGER,
                                             rdmaType INTEGER, srcRank INTEGER, dstRank INTEGER,
                                             transportType INTEGER, size INTEGER, dataType INTEGER,
                                             linkType INTEGER, opId INTEGER);
CREATE TABLE output.MSTX_EVENTS (startNs INTEGER, endNs INTEGER, eventType INTEGER, rangeId INTEGER,
                                 category INTEGER, message INTEGER, globalTid INTEGER,
                                 endGlobalTid INTEGER, domainId INTEGER, connectionId INTEGER);
CREATE TABLE output.AICORE_FREQ (deviceId INTEGER, timestampNs INTEGER, freq INTEGER);

CREATE TABLE output.ENUM_API_TYPE (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO ENUM_API_TYPE
VALUES (20000, 'acl'), (15000, 'model'), (10000, 'node'), (5500, 'communication'), (5000, 'runtime');
CREATE TABLE output.ENUM_MSTX_EVENT_TYPE (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO ENUM_MSTX_EVENT_TYPE VALUES (0, 'marker'), (1, 'push/pop'), (2, 'start/end'), (3, 'marker_ex');
CREATE TABLE output.ENUM_HCCL_DATA_TYPE (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO ENUM_HCCL_DATA_TYPE
SELECT key, value FROM json_each('["INT8", "INT16", "INT32", "FP16", "FP32", "INT64", "UINT64", "UINT8",
                                   "UINT16", "UINT32", "FP64", "BFP16", "INT128"]');
CREATE TABLE output.ENUM_HCCL_LINK_TYPE (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO ENUM_HCCL_LINK_TYPE
SELECT key, value FROM json_each('["ON_CHIP", "HCCS", "PCIE", "ROCE", "SIO", "HCCS_SW", "STANDARD_ROCE"]');
CREATE TABLE output.ENUM_HCCL_TRANSPORT_TYPE (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO ENUM_HCCL_TRANSPORT_TYPE VALUES (0, 'SDMA'), (1, 'RDMA'), (2, 'LOCAL');
CREATE TABLE output.ENUM_HCCL_RDMA_TYPE (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO ENUM_HCCL_RDMA_TYPE VALUES (0, 'RDMA_SEND_NOTIFY'), (1, 'RDMA_SEND_PAYLOAD');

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
INSERT INTO TASK
SELECT start_ns, start_ns + dur_ns, device, ifnull(json_extract(args, '$.connection_id'), -1), id,
       (SELECT pid FROM collection), string_id(task_type), context, stream, task_id, model
FROM tasks;

INSERT INTO COMPUTE_TASK_INFO
SELECT string_id(name), id, blocks, ifnull(mix_blocks, 0), string_id(core), string_id(op_type),
       string_id(json_extract(args, '$."Input Formats"')), string_id(dtypes), string_id(input_shapes),
       string_id(json_extract(args, '$."Output Formats"')),
       string_id(json_extract(args, '$."Output Data Types"')),
       string_id(output_shapes)
FROM operators;

INSERT INTO TASK_PMU_INFO SELECT id, string_id(name), value FROM metrics;

INSERT INTO AICORE_FREQ SELECT device, time_ns, value FROM samples WHERE name = 'AI Core Freq';

-- name: fill_communication_tables
INSERT INTO COMMUNICATION_OP
SELECT string_id(name), start_ns, start_ns + dur_ns, json_extract(args, '$.connection_id'),
       string_id(iif(thread GLOB 'Group * Communication', substr(thread, 7, length(thread) - 20), comm_group)),
       id, (SELECT id FROM ENUM_HCCL_DATA_TYPE WHERE name = json_extract(args, '$.data_type')),
       string_id(json_extract(args, '$.alg_type')), json_extract(args, '$.count'), string_id(op_type),
       device,
       json_extract(args, '$.rank_size')
FROM placed WHERE kind = 'comm';

INSERT INTO TASK
SELECT start_ns, start_ns + dur_ns, device,
       (SELECT connectionId FROM COMMUNICATION_OP WHERE opId = collective_id), id,
       (SELECT pid FROM collection), string_id(name), json_extract(args, '$."context id"'), stream,
       json_extract(args, '$."task id"'), ifnull(json_extract(args, '$."model id"'), 4294967295)
FROM placed WHERE kind = 'comm_task';

INSERT INTO COMMUNICATION_TASK_INFO
SELECT e.id, string_id(e.name), c.plane, (SELECT id FROM ENUM_HCCL_RDMA_TYPE WHERE name = c.rdma_type),
       ifnull(c.src, 4294967295), ifnull(c.dst, 4294967295),
       (SELECT id FROM ENUM_HCCL_TRANSPORT_TYPE WHERE name = c.transport), ifnull(c.bytes, -1),
       (SELECT id FROM ENUM_HCCL_DATA_TYPE WHERE name = json_extract(e.args, '$."data type"')),
       (SELECT id FROM ENUM_HCCL_LINK_TYPE WHERE name = c.link_type), c.collective_id
FROM placed AS e JOIN main.comm_details AS c USING (id) WHERE e.kind = 'comm_task';
