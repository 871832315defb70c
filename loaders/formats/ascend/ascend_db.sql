-- Reading the database export of Ascend's profilers. Tables and columns come and go between
-- versions, so each table is read through a TEMP view of the same name that has all the columns
-- listed here, with NULL for those that the file lacks.

-- name: wanted_columns
-- A table, and its columns with commas between.
VALUES
    ('STRING_IDS', 'id,value'),
    ('RANK_DEVICE_MAP', 'rankId'),
    ('META_DATA', 'name,value'),
    ('STEP_TIME', 'id,startNs,endNs'),
    ('PYTORCH_API', 'startNs,endNs,globalTid,connectionId,name,type,sequenceNumber,fwdThreadId,'
                    || 'inputDtypes,inputShapes,callchainId'),
    ('PYTORCH_CALLCHAINS', 'id,stack,stackDepth'),
    ('CONNECTION_IDS', 'id,connectionId'),
    ('CANN_API', 'startNs,endNs,type,globalTid,connectionId,name'),
    ('TASK', 'startNs,endNs,deviceId,connectionId,globalTaskId,taskType,contextId,streamId,taskId,'
             || 'modelId'),
    ('COMPUTE_TASK_INFO', 'globalTaskId,name,opType,taskType,blockDim,block_dim,blockNum,inputShapes,'
                          || 'inputDataTypes,inputFormats,outputShapes,outputDataTypes,outputFormats'),
    ('COMMUNICATION_SCHEDULE_TASK_INFO', 'globalTaskId,name,opType'),
    ('TASK_PMU_INFO', 'globalTaskId,name,value'),
    ('COMMUNICATION_OP', 'opId,opName,opType,startNs,endNs,connectionId,groupName,count,dataType,'
                         || 'algType,deviceId'),
    ('COMMUNICATION_TASK_INFO', 'globalTaskId,opId,taskType,planeId,srcRank,dstRank,size,'
                                || 'transportType,linkType,rdmaType,dataType'),
    ('MSTX_EVENTS', 'startNs,endNs,eventType,message,globalTid,domainId,connectionId'),
    ('MEMORY_RECORD', 'component,timestamp,totalAllocated,totalReserved,deviceId'),
    ('NPU_MODULE_MEM', 'moduleId,timestampNs,totalReserved,deviceId'),
    ('OP_MEMORY', 'name,size,allocationTime,releaseTime,deviceId'),
    ('NPU_OP_MEM', 'operatorName,addr,type,size,timestampNs,totalAllocate,totalReserve,component,'
                   || 'deviceId'),
    ('NPU_MEM', 'type,hbm,ddr,timestampNs'),
    ('AICORE_FREQ', 'timestampNs,freq'),
    ('HBM', 'timestampNs,bandwidth,hbmId,type'),
    ('DDR', 'timestampNs,read,write'),
    ('LLC', 'timestampNs,llcId,hitRate,throughput,mode'),
    ('SOC_BANDWIDTH_LEVEL', 'timestampNs,l2BufferBwLevel,mataBwLevel'),
    ('ACC_PMU', 'timestampNs,accId,readBwLevel,writeBwLevel,readOstLevel,writeOstLevel'),
    ('ENUM_API_TYPE', 'id,name'),
    ('ENUM_MODULE', 'id,name'),
    ('ENUM_MEMORY', 'id,name'),
    ('ENUM_HCCL_TRANSPORT_TYPE', 'id,name'),
    ('ENUM_HCCL_LINK_TYPE', 'id,name'),
    ('ENUM_HCCL_RDMA_TYPE', 'id,name'),
    ('ENUM_HCCL_DATA_TYPE', 'id,name')

-- name: define_view
-- The statement that makes the view of table ?1 with the columns ?2.
WITH wanted (name) AS (SELECT value FROM json_each('["' || replace(?2, ',', '","') || '"]')),
present (name) AS (SELECT lower(name) FROM pragma_table_info(?1, 'main'))
SELECT printf('CREATE TEMP VIEW "%w" AS SELECT %s %s', ?1,
              group_concat(printf('%s"%w"', iif(lower(name) IN present, '', 'NULL AS '), name)),
              iif(EXISTS (SELECT 1 FROM present), printf('FROM main."%w"', ?1), 'WHERE 0'))
FROM wanted

-- name: prepare_lookups
CREATE TEMP TABLE strings (id INTEGER PRIMARY KEY, text TEXT);
INSERT OR IGNORE INTO strings SELECT id, nullif(value, 'N/A') FROM STRING_IDS;

-- Old files have no enumerations for HCCL, and use STRING_IDS instead.
CREATE TEMP TABLE enums (enum TEXT, id INTEGER, text TEXT, PRIMARY KEY (enum, id));
INSERT OR IGNORE INTO enums
SELECT 'transport', id, nullif(name, 'N/A') FROM ENUM_HCCL_TRANSPORT_TYPE
UNION ALL SELECT 'link', id, nullif(name, 'N/A') FROM ENUM_HCCL_LINK_TYPE
UNION ALL SELECT 'rdma', id, nullif(name, 'N/A') FROM ENUM_HCCL_RDMA_TYPE
UNION ALL SELECT 'data', id, nullif(name, 'N/A') FROM ENUM_HCCL_DATA_TYPE;
INSERT INTO enums
SELECT column1, id, text FROM (VALUES ('transport'), ('link'), ('rdma'), ('data')), strings
WHERE column1 NOT IN (SELECT enum FROM enums);
INSERT OR IGNORE INTO enums
SELECT 'api', id, name FROM ENUM_API_TYPE
UNION ALL SELECT 'api', * FROM (VALUES (20000, 'acl'), (15000, 'model'), (10000, 'node'),
                                       (5500, 'hccl'), (5000, 'runtime'))
UNION ALL SELECT 'module', id, name FROM ENUM_MODULE
UNION ALL SELECT 'memory', id, name FROM ENUM_MEMORY;

CREATE TEMP TABLE call_stacks (id INTEGER PRIMARY KEY, text TEXT);
INSERT INTO call_stacks
SELECT id, group_concat(text, ';' || char(13, 10))
FROM (SELECT c.id, s.text FROM PYTORCH_CALLCHAINS AS c JOIN strings AS s ON s.id = c.stack
      ORDER BY c.id, c.stackDepth)
GROUP BY id;

CREATE TEMP TABLE hardware_counts (id INTEGER PRIMARY KEY, json TEXT);
INSERT INTO hardware_counts
SELECT p.globalTaskId, json_group_object(s.text, p.value)
FROM TASK_PMU_INFO AS p JOIN strings AS s ON s.id = p.name
WHERE s.text NOTNULL AND abs(p.value) < 9e999
GROUP BY p.globalTaskId;

-- name: read_rank
SELECT min(rankId) FROM RANK_DEVICE_MAP WHERE rankId >= 0

-- name: read_groups
SELECT g.key AS comm_group, r.key AS src, r.value AS dst
FROM META_DATA AS m, json_each(m.value) AS g, json_each(g.value, '$.global_ranks') AS r
WHERE m.name = 'parallel_group_info' AND json_valid(m.value)

-- name: read_framework
-- Columns are named after the fields of an event, and `end_ns` gives its duration. json_patch
-- drops the args that are NULL.
SELECT CASE a.type WHEN 50001 THEN 'op' WHEN 50003 THEN 'python' ELSE 'other' END AS kind,
       'Python' AS process, 'Thread ' || (a.globalTid & 0xFFFFFFFF) AS thread,
       (SELECT text FROM strings WHERE id = a.name) AS name,
       CASE a.type WHEN 50001 THEN 'cpu_op' WHEN 50002 THEN 'queue' WHEN 50003 THEN 'python_function'
                   WHEN 50004 THEN 'mstx_op' END AS category,
       a.startNs AS start_ns, a.endNs AS end_ns,
       json_patch('{}', json_object(
           'Sequence number', a.sequenceNumber, 'Fwd thread id', a.fwdThreadId,
           'Input Dims', (SELECT text FROM strings WHERE id = a.inputShapes),
           'Input type', (SELECT text FROM strings WHERE id = a.inputDtypes),
           'Call stack', (SELECT text FROM call_stacks WHERE id = a.callchainId))) AS args
FROM PYTORCH_API AS a

-- name: read_launches
SELECT 'Python' AS process, 'Thread ' || (a.globalTid & 0xFFFFFFFF) AS thread,
       a.startNs AS start_ns, c.connectionId AS link
FROM PYTORCH_API AS a JOIN CONNECTION_IDS AS c ON c.id = a.connectionId
WHERE a.type = 50001

-- name: read_steps
-- They repeat the framework's ProfilerStep spans, where it has any.
SELECT 'Python' AS process, 'Steps' AS thread, 'ProfilerStep#' || id AS name, id AS step,
       startNs AS start_ns, endNs AS end_ns
FROM STEP_TIME
WHERE NOT EXISTS (SELECT 1 FROM PYTORCH_API
                  WHERE name IN (SELECT id FROM strings WHERE text GLOB 'ProfilerStep#*'))

-- name: read_api
SELECT 'CANN' AS process, 'Thread ' || (a.globalTid & 0xFFFFFFFF) AS thread,
       (SELECT text FROM strings WHERE id = a.name) AS name,
       (SELECT text FROM enums WHERE enum = 'api' AND id = a.type) AS category,
       a.startNs AS start_ns, a.endNs AS end_ns, a.connectionId AS link,
       json_object('connection_id', a.connectionId) AS args
FROM CANN_API AS a

-- name: read_tasks
-- Every task but those of collectives and marks. One that schedules communication is no kernel.
SELECT CASE WHEN k.globalTaskId NOTNULL THEN 'kernel' WHEN type.text GLOB 'MEMCPY*' THEN 'copy'
            ELSE 'other' END AS kind,
       'Ascend Hardware' AS process, 'Stream ' || t.streamId AS thread,
       ifnull((SELECT text FROM strings WHERE id = ifnull(k.name, s.name)), type.text) AS name,
       (SELECT text FROM strings WHERE id = ifnull(k.opType, s.opType)) AS op_type,
       (SELECT text FROM strings WHERE id = k.taskType) AS core,
       (SELECT trim(text, '"') FROM strings WHERE id = k.inputShapes) AS shapes,
       (SELECT trim(text, '"') FROM strings WHERE id = k.inputDataTypes) AS dtypes,
       t.startNs AS start_ns, t.endNs AS end_ns, t.connectionId AS link, t.deviceId AS device,
       t.streamId AS stream, t.taskId AS task_id,
       json_patch(ifnull((SELECT json FROM hardware_counts WHERE id = t.globalTaskId), '{}'), json_object(
           'Task Type', type.text, 'Model Id', t.modelId, 'Subtask Id', t.contextId,
           'connection_id', t.connectionId, 'Block Dim', coalesce(k.blockDim, k.block_dim, k.blockNum),
           'Input Formats', (SELECT text FROM strings WHERE id = k.inputFormats),
           'Output Shapes', (SELECT text FROM strings WHERE id = k.outputShapes),
           'Output Data Types', (SELECT text FROM strings WHERE id = k.outputDataTypes),
           'Output Formats', (SELECT text FROM strings WHERE id = k.outputFormats))) AS args
FROM TASK AS t
LEFT JOIN strings AS type ON type.id = t.taskType
LEFT JOIN COMPUTE_TASK_INFO AS k ON k.globalTaskId = t.globalTaskId
LEFT JOIN COMMUNICATION_SCHEDULE_TASK_INFO AS s ON s.globalTaskId = t.globalTaskId
WHERE type.text IS NOT 'MsTx'
  AND (k.globalTaskId NOTNULL OR t.globalTaskId ISNULL
       OR t.globalTaskId NOT IN (SELECT globalTaskId FROM COMMUNICATION_TASK_INFO))

-- name: read_collectives
SELECT 'HCCL' AS process, 'Communication' AS thread,
       (SELECT text FROM strings WHERE id = o.opName) AS name,
       (SELECT text FROM strings WHERE id = o.opType) AS op_type,
       (SELECT text FROM strings WHERE id = o.groupName) AS comm_group,
       o.startNs AS start_ns, o.endNs AS end_ns, o.connectionId AS link, o.opId AS collective_id,
       o.deviceId AS device,
       json_patch('{}', json_object(
           'connection_id', o.connectionId, 'count', o.count,
           'data_type', (SELECT text FROM enums WHERE enum = 'data' AND id = o.dataType),
           'alg_type', (SELECT text FROM strings WHERE id = o.algType))) AS args
FROM COMMUNICATION_OP AS o

-- name: read_comm_tasks
SELECT 'HCCL' AS process, 'Plane ' || c.planeId AS thread,
       (SELECT text FROM strings WHERE id = c.taskType) AS name,
       t.startNs AS start_ns, t.endNs AS end_ns, c.opId AS collective_id, t.deviceId AS device,
       t.streamId AS stream, c.planeId AS plane, nullif(c.srcRank, 0xFFFFFFFF) AS src,
       nullif(c.dstRank, 0xFFFFFFFF) AS dst, iif(c.size >= 0, c.size, NULL) AS bytes,
       (SELECT text FROM enums WHERE enum = 'transport' AND id = c.transportType) AS transport,
       (SELECT text FROM enums WHERE enum = 'link' AND id = c.linkType) AS link_type,
       (SELECT text FROM enums WHERE enum = 'rdma' AND id = c.rdmaType) AS rdma_type,
       json_patch('{}', json_object(
           'task id', t.taskId, 'context id', t.contextId,
           'data type', (SELECT text FROM enums WHERE enum = 'data' AND id = c.dataType))) AS args
FROM COMMUNICATION_TASK_INFO AS c JOIN TASK AS t ON t.globalTaskId = c.globalTaskId

-- name: read_marks
SELECT 'Python' AS process, 'Thread ' || (m.globalTid & 0xFFFFFFFF) AS thread,
       (SELECT text FROM strings WHERE id = m.message) AS name,
       ifnull((SELECT text FROM strings WHERE id = m.domainId), 'default') AS domain,
       m.startNs AS start_ns, m.endNs AS end_ns, m.connectionId AS link,
       json_object('event_type', CASE m.eventType WHEN 0 THEN 'marker' WHEN 1 THEN 'push/pop'
                                 WHEN 2 THEN 'start/end' WHEN 3 THEN 'marker_ex' END) AS args
FROM MSTX_EVENTS AS m

-- name: read_mark_copies
SELECT startNs AS start_ns, endNs AS end_ns, connectionId AS link
FROM TASK WHERE taskType IN (SELECT id FROM strings WHERE text = 'MsTx')

-- name: read_memory
-- Without the framework's record, msprof's own tells the same of its allocator.
SELECT (SELECT text FROM strings WHERE id = component) AS name, 'allocator' AS series,
       timestamp AS start_ns, totalAllocated AS allocated_bytes, totalReserved AS reserved_bytes,
       deviceId AS device
FROM MEMORY_RECORD
UNION ALL
SELECT (SELECT text FROM strings WHERE id = component), 'allocator', timestampNs, totalAllocate,
       totalReserve, deviceId
FROM NPU_OP_MEM WHERE NOT EXISTS (SELECT 1 FROM MEMORY_RECORD)
UNION ALL
SELECT ifnull((SELECT text FROM enums WHERE enum = 'module' AND id = moduleId), moduleId), 'module',
       timestampNs, NULL, totalReserved, deviceId
FROM NPU_MODULE_MEM

-- name: read_allocations
SELECT (SELECT text FROM strings WHERE id = o.name) AS name, size AS bytes,
       allocationTime AS start_ns, releaseTime AS end_ns, deviceId AS device
FROM OP_MEMORY AS o

-- name: read_counters
-- The names are those of the text export, but the values keep the database's units.
SELECT 'AI Core Freq' AS process, '' AS thread, 'AI Core Freq' AS name, 'MHz' AS series,
       NULL AS domain, timestampNs AS start_ns, freq AS value
FROM AICORE_FREQ
UNION ALL
SELECT 'NPU MEM', '', upper(ifnull((SELECT text FROM enums WHERE enum = 'memory' AND id = type),
                                   (SELECT text FROM strings WHERE id = type))) || '/' || column1,
       'bytes', NULL, timestampNs, iif(column1 = 'HBM', hbm, ddr)
FROM NPU_MEM, (VALUES ('HBM'), ('DDR'))
UNION ALL
SELECT 'HBM', '', 'HBM ' || hbmId || '/' || (SELECT text FROM strings WHERE id = type), 'bytes/s',
       NULL, timestampNs, bandwidth
FROM HBM
UNION ALL
SELECT 'DDR', '', 'DDR/' || column1, 'bytes/s', NULL, timestampNs, iif(column1 = 'read', read, write)
FROM DDR, (VALUES ('read'), ('write'))
UNION ALL
SELECT 'LLC', '', 'LLC ' || llcId || ' ' || (SELECT text FROM strings WHERE id = mode) || '/' || column1,
       column2, NULL, timestampNs, iif(column1 = 'Hit Rate', hitRate, throughput)
FROM LLC, (VALUES ('Hit Rate', '%'), ('Throughput', 'bytes/s'))
UNION ALL
SELECT 'Stars Soc Info', '', column1, column1, NULL, timestampNs,
       iif(column1 = 'Mata Bw Level', mataBwLevel, l2BufferBwLevel)
FROM SOC_BANDWIDTH_LEVEL, (VALUES ('Mata Bw Level'), ('L2 Buffer Bw Level'))
UNION ALL
SELECT 'Acc PMU', '', column1, 'value', accId, timestampNs,
       CASE column1 WHEN 'read_bandwidth' THEN readBwLevel WHEN 'write_bandwidth' THEN writeBwLevel
                    WHEN 'read_ost' THEN readOstLevel ELSE writeOstLevel END
FROM ACC_PMU, (VALUES ('read_bandwidth'), ('write_bandwidth'), ('read_ost'), ('write_ost'))
