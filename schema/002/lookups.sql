-- Format 2, continued: what lets SQLite look rows up through the views, instead of scanning.
--
-- A second index on trend_data or dump_entries would slow every load. But a name keeps much the
-- same place in the key from step to step, so each name notes the span of the places that it has
-- had, and the views repeat that as a condition. A span only ever widens. It starts out empty, in
-- numbers of the usual size, so that setting it does not split a page.

-- name: format_2_lookups
-- The span of target_id among the dumped tensors with this item.
ALTER TABLE main.items ADD COLUMN first_target INTEGER NOT NULL DEFAULT 1000;
ALTER TABLE main.items ADD COLUMN last_target INTEGER NOT NULL DEFAULT 999;

-- The span of seq among the dump entries with this key.
ALTER TABLE main.texts ADD COLUMN first_seq INTEGER NOT NULL DEFAULT 1000;
ALTER TABLE main.texts ADD COLUMN last_seq INTEGER NOT NULL DEFAULT 999;

-- The rank and start_ns of the event, repeated here so that only tasks need be indexed by them.
ALTER TABLE main.task_details ADD COLUMN task_rank INTEGER;
ALTER TABLE main.task_details ADD COLUMN task_start_ns INTEGER;

UPDATE main.items SET first_target = first, last_target = last
FROM (SELECT item_id, min(target_id) AS first, max(target_id) AS last
      FROM main.trend_data WHERE seq NOTNULL GROUP BY item_id) AS spans
WHERE spans.item_id = items.item_id;

UPDATE main.texts SET first_seq = first, last_seq = last
FROM (SELECT key_id, min(seq) AS first, max(seq) AS last FROM main.dump_entries GROUP BY key_id)
WHERE key_id = text_id;

UPDATE main.task_details
SET (task_rank, task_start_ns)
  = (SELECT rank, start_ns FROM main.profile_events WHERE id = task_details.id);

-- As it is partial, SQLite uses this index for a time, and never for a rank alone.
CREATE INDEX main.tasks_by_time ON task_details (task_rank, task_start_ns)
WHERE task_start_ns NOTNULL;
CREATE INDEX main.tasks_by_launcher ON task_details (launcher_id) WHERE launcher_id NOTNULL;
CREATE INDEX main.rank_steps_by_step ON rank_steps (step);
CREATE INDEX main.curve_points_by_samples ON curve_points (samples) WHERE samples NOTNULL;

-- These views have the rows and columns that they had in format 1.
DROP VIEW IF EXISTS main.tensors;
CREATE VIEW tensors AS
SELECT d.rank, d.step, d.seq, i.name, k.text AS op, m.metric_name AS metric, i.role, f.dtype,
       f.shape, d.max, d.min, d.mean, d.norm, d.has_nan, d.has_inf, d.checksum, f.requires_grad,
       d.target_id, i.layer, i.position, d.nan_mask, f.type, f.sharding, i.data_name, d.extra,
       d.source_id
FROM trend_data AS d
JOIN items AS i ON i.item_id = d.item_id AND d.target_id BETWEEN i.first_target AND i.last_target
JOIN monitoring_metrics AS m USING (metric_id)
LEFT JOIN dump_entries AS e USING (rank, step, seq, source_id)
LEFT JOIN texts AS k ON k.text_id = e.key_id
LEFT JOIN forms AS f USING (form_id)
WHERE d.seq IS NOT NULL;

DROP VIEW IF EXISTS main.ops;
CREATE VIEW ops AS
SELECT e.rank, e.step, e.seq, k.text AS op, p.text AS parent, e.micro_batch, s.text AS stack,
       a.text AS arguments, e.is_recompute, e.is_nan, e.source_id
FROM dump_entries AS e
LEFT JOIN texts AS k ON k.text_id = e.key_id AND e.seq BETWEEN k.first_seq AND k.last_seq
LEFT JOIN texts AS p ON p.text_id = e.parent_id
LEFT JOIN texts AS s ON s.text_id = e.stack_id
LEFT JOIN texts AS a ON a.text_id = e.arguments_id;

DROP VIEW IF EXISTS main.kernels;
CREATE VIEW kernels AS
SELECT e.id, d.task_rank AS rank, e.step, t.name, t.op_type, d.device, d.core, d.stream,
       d.task_start_ns AS start_ns, e.dur_ns,
       d.shapes, d.dtypes, d.launched_by, d.launcher_id, d.task_id, e.args
FROM task_details AS d
JOIN profile_events AS e USING (id)
JOIN event_types AS t USING (type_id)
WHERE t.kind = 'kernel';
