-- `msprof analyze`, and the queries of communication. A MB is 10^6 bytes, and a GB/s a byte per ns.

-- name: define_communication
-- One row per chosen collective, and one of id 0 for all together.
CREATE TEMP TABLE op_times AS
WITH ops AS (
    SELECT o.id, o.name || iif((SELECT devices FROM collection) > 1, '_device' || e.device, '') AS name,
           o.comm_group, o.start_ns, o.dur_ns, ifnull(transit_ns, 0) AS transit_ns,
           ifnull(wait_ns, 0) AS wait_ns, ifnull(sync_ns, 0) AS sync_ns, ifnull(idle_ns, 0) AS idle_ns
    FROM main.comm_ops AS o CROSS JOIN chosen AS e USING (id)
)
SELECT id + 1 AS id, name, comm_group, name || ifnull('@' || comm_group, '') AS key, start_ns, dur_ns,
       transit_ns, wait_ns, sync_ns, idle_ns
FROM ops
UNION ALL
SELECT 0, 'Total HCCL Operators', NULL, 'Total HCCL Operators', 0, sum(dur_ns), sum(transit_ns),
       sum(wait_ns), sum(sync_ns), sum(idle_ns)
FROM ops GROUP BY NULL;

-- Each transfer, once for its collective and once for the total.
CREATE TEMP VIEW transfers AS
SELECT iif(column1, 0, o.id) AS op, x.src, x.dst, x.transport, x.bytes, x.dur_ns
FROM op_times AS o CROSS JOIN main.comm_transfers AS x ON x.collective_id = o.id - 1
CROSS JOIN (VALUES (0), (1));

CREATE TEMP TABLE op_links AS
SELECT op, src, dst, max(transport) AS transport, total(bytes) / 1e6 AS mb, total(dur_ns) / 1e6 AS ms,
       round(ifnull(total(bytes) / sum(dur_ns), 0), 4) AS gb_per_s
FROM transfers GROUP BY op, src, dst;
CREATE INDEX temp.op_links_by_op ON op_links (op);

-- The transfers of each size.
CREATE TEMP TABLE op_packets AS
SELECT op, transport, bytes, count(*) AS count, total(dur_ns) AS ns
FROM transfers WHERE transport IS NOT 'LOCAL' GROUP BY op, transport, bytes;
CREATE INDEX temp.op_packets_by_op ON op_packets (op, transport);

-- One row per op and transport. SDMA is the sum of the links within a host.
CREATE TEMP TABLE op_bandwidths AS
SELECT o.id AS op, column1 AS transport, total(1.0 * bytes * count) / 1e6 AS mb, total(ns) / 1e6 AS ms,
       round(ifnull(total(1.0 * bytes * count) / sum(ns), 0), 4) AS gb_per_s,
       round(ifnull(total(count) FILTER (WHERE bytes > column2) / sum(count), 0), 4) AS large_ratio
FROM op_times AS o
CROSS JOIN (VALUES ('RDMA', 5e5), ('HCCS', 32e6), ('PCIE', 32e6), ('SDMA', NULL), ('SIO', 32e6))
LEFT JOIN op_packets AS p
    ON p.op = o.id AND iif(column1 = 'SDMA', p.transport IN ('HCCS', 'PCIE', 'SIO'), p.transport = column1)
GROUP BY o.id, column1;
CREATE INDEX temp.op_bandwidths_by_op ON op_bandwidths (op);

-- name: communication_members
-- One member of communication.json in each row.
SELECT json_quote(key) || ':' || json_object(
    'Communication Time Info', json_object(
        'Start Timestamp(us)', json(stamp(start_ns)), 'Elapse Time(ms)', dur_ns / 1e6,
        'Transit Time(ms)', transit_ns / 1e6, 'Wait Time(ms)', wait_ns / 1e6,
        'Synchronization Time(ms)', sync_ns / 1e6, 'Idle Time(ms)', idle_ns / 1e6,
        'Wait Time Ratio', round(ifnull(1.0 * wait_ns / (wait_ns + transit_ns), 0), 4),
        'Synchronization Time Ratio', round(ifnull(1.0 * sync_ns / (sync_ns + transit_ns), 0), 4)),
    'Communication Bandwidth Info', json((
        SELECT json_group_object(transport, json_object(
            'Transit Size(MB)', mb, 'Transit Time(ms)', ms, 'Bandwidth(GB/s)', gb_per_s,
            'Large Packet Ratio', large_ratio,
            'Size Distribution', json((
                SELECT json_group_object(CAST(ifnull(bytes, 0) / 1e6 AS TEXT), json_array(count, ns / 1e6))
                FROM op_packets AS p WHERE p.op = b.op AND p.transport = b.transport))))
        FROM op_bandwidths AS b WHERE b.op = o.id)))
FROM op_times AS o ORDER BY id = 0, start_ns

-- name: matrix_members
SELECT json_quote(key) || ':' || (
    SELECT json_group_object(printf('%d-%d', src, dst), json_object(
        'Transport Type', transport, 'Transit Size(MB)', mb, 'Transit Time(ms)', ms,
        'Bandwidth(GB/s)', gb_per_s))
    FROM op_links WHERE op = o.id)
FROM op_times AS o ORDER BY id = 0, start_ns

-- name: communication_tables
CREATE TABLE output.CommAnalyzerTime (hccl_op_name TEXT, group_name TEXT, start_timestamp NUMERIC,
                                      elapse_time NUMERIC, transit_time NUMERIC, wait_time NUMERIC,
                                      synchronization_time NUMERIC, idle_time NUMERIC);
INSERT INTO CommAnalyzerTime
SELECT name, comm_group, start_ns / 1e3, dur_ns / 1e6, transit_ns / 1e6, wait_ns / 1e6, sync_ns / 1e6,
       idle_ns / 1e6
FROM op_times WHERE id > 0 ORDER BY start_ns;

-- The figures of a transport are repeated for each size of packet. SDMA, a sum, lists no sizes.
CREATE TABLE output.CommAnalyzerBandwidth (hccl_op_name TEXT, group_name TEXT, transport_type TEXT,
                                           transit_size NUMERIC, transit_time NUMERIC, bandwidth NUMERIC,
                                           large_packet_ratio NUMERIC, package_size NUMERIC, count INTEGER,
                                           total_duration NUMERIC);
INSERT INTO CommAnalyzerBandwidth
SELECT name, comm_group, transport, mb, ms, gb_per_s, large_ratio, ifnull(bytes, 0) / 1e6, ifnull(count, 0),
       ifnull(ns, 0) / 1e6
FROM op_times JOIN op_bandwidths ON op = id LEFT JOIN op_packets USING (op, transport)
WHERE id > 0 AND mb + ms > 0 ORDER BY start_ns;

-- name: matrix_tables
CREATE TABLE output.CommAnalyzerMatrix (hccl_op_name TEXT, group_name TEXT, src_rank TEXT, dst_rank TEXT,
                                        transport_type TEXT, transit_size NUMERIC, transit_time NUMERIC,
                                        bandwidth NUMERIC);
INSERT INTO CommAnalyzerMatrix
SELECT name, comm_group, src, dst, transport, mb, ms, gb_per_s
FROM op_times JOIN op_links ON op = id WHERE id > 0 ORDER BY start_ns;
