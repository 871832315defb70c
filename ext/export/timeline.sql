-- What `export timeline` writes. The lists begin with the same columns. The rest go into each
-- event's member "trenddb" under these names, which lets a load restore the event exactly.

-- name: earliest_time
SELECT ifnull(min(time), 0) FROM (
    SELECT min(start_ns) AS time FROM main.profile_events
    UNION ALL SELECT min(time_ns) FROM main.counters
    UNION ALL SELECT min(time_ns) FROM main.memory_samples
)

-- name: timeline_events
SELECT l.process, l.pid, l.thread, l.lane_id, t.name, t.category, e.start_ns, e.dur_ns, e.args,
       e.rank, e.step, t.kind, nullif(t.op_type, t.name) AS op_type,
       ifnull(k.device, c.device) AS device, ifnull(k.stream, c.stream) AS stream, k.task_id, k.core,
       k.shapes, k.dtypes, ifnull(k.launched_by, c.launched_by) AS launched_by,
       m.domain, m.device_start_ns - ?1 AS device_start_ns, m.device_dur_ns,
       c.collective_id, c.comm_group, c.bytes, c.src, c.dst, c.plane, c.transport, c.link_type,
       c.rdma_type, c.transit_ns, c.wait_ns, c.sync_ns, c.idle_ns
FROM main.profile_events AS e
CROSS JOIN main.event_types AS t USING (type_id)
CROSS JOIN main.lanes AS l USING (lane_id)
LEFT JOIN main.task_details AS k USING (id)
LEFT JOIN main.mark_details AS m USING (id)
LEFT JOIN main.comm_details AS c USING (id)
ORDER BY e.id

-- name: timeline_counters
-- Here the duration's place has the value, and that of the args the name of the series.
SELECT process, NULL, NULL, NULL, name, NULL, time_ns, value, series, rank, step, label AS domain
FROM main.counters


-- name: timeline_memory
-- Samples of memory, as counters too.
SELECT 'Memory', NULL, NULL, NULL, component, NULL, time_ns, ifnull(allocated_bytes, reserved_bytes),
       iif(allocated_bytes ISNULL, 'reserved bytes', 'allocated bytes'), rank, step,
       record AS series, allocated_bytes, reserved_bytes, device
FROM main.memory_samples
