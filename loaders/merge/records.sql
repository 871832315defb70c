-- Finding a shard's records. Each by_* is for a role of the registry, and follows FROM in a td_copy.

-- name: by_step
temp.taken_steps AS m
CROSS JOIN main.%s AS r ON r.rank = m.rank AND r.step = m.step
CROSS JOIN temp.taken AS t ON t.source_id = r.source_id
WHERE NOT EXISTS (SELECT 1 FROM temp.superseded)
   OR NOT EXISTS (SELECT 1 FROM temp.superseded AS l
                  WHERE (l.rank, l.step, l.source_id) = (m.rank, m.step, r.source_id))

-- name: by_rank
temp.taken_steps AS m
CROSS JOIN main.%s AS r ON r.rank = m.rank AND m.step = -1
CROSS JOIN temp.taken AS t ON t.source_id = r.source_id
WHERE NOT EXISTS (SELECT 1 FROM temp.superseded)
   OR NOT EXISTS (SELECT 1 FROM temp.superseded AS l
                  WHERE (l.rank, l.step, l.source_id) = (m.rank, m.step, r.source_id))

-- name: by_source
temp.taken AS t CROSS JOIN main.%s AS r ON r.source_id = t.source_id

-- name: by_profile
main.%s AS r CROSS JOIN temp.taken AS t ON t.source_id = r.source_id
WHERE EXISTS (SELECT 1 FROM temp.taken WHERE first_id NOTNULL)
  AND r.source_id IN (SELECT source_id FROM temp.taken)

-- name: by_event
temp.taken AS t CROSS JOIN main.%s AS r ON r.id BETWEEN t.first_id AND t.last_id

-- name: by_collective
temp.taken AS t CROSS JOIN main.%s AS r ON r.collective_id BETWEEN t.first_id AND t.last_id

-- name: note_taken_steps
INSERT INTO temp.taken_steps
SELECT DISTINCT rank, step FROM temp.taken CROSS JOIN main.coverage USING (source_id)

-- name: place_tasks
-- This one is for the merged file. The tasks of a shard of format 1 lack their rank and start, and
-- are the last.
UPDATE main.task_details
SET (task_rank, task_start_ns)
  = (SELECT rank, start_ns FROM main.profile_events WHERE id = task_details.id)
WHERE id > ifnull((SELECT id FROM main.task_details WHERE task_rank NOTNULL ORDER BY id DESC), 0)
