-- The ranks and steps that a shard's sources hold. All but the last statement are for the shard.

-- name: taken_metrics
SELECT * FROM main.monitoring_metrics
WHERE metric_id IN (SELECT metric_id FROM temp.taken CROSS JOIN main.coverage USING (source_id))
ORDER BY metric_id

-- name: list_taken
SELECT s.source_id, t.new_id, s.path, o.path, o.started, c.is_part
FROM temp.taken AS t
CROSS JOIN main.sources AS s USING (source_id)
CROSS JOIN main.coverage AS c USING (source_id)
LEFT JOIN main.origins AS o USING (origin_id)
GROUP BY t.source_id

-- name: list_coverage
SELECT rank, step, metric_id, kind, rows, nan_rows, inf_rows, statistics
FROM main.coverage WHERE source_id = ?1

-- name: note_superseded
INSERT INTO temp.superseded VALUES (?1, ?2, ?3, ?4)

-- name: shift_events
-- The profiles follow each other from the id ?1 on.
UPDATE temp.taken SET shift = ?1 + next.end - 1 - last_id
FROM (SELECT source_id, sum(last_id - first_id + 1) OVER (ORDER BY source_id) AS end
      FROM temp.taken WHERE first_id NOTNULL) AS next
WHERE next.source_id = taken.source_id

-- name: recount_source
-- ?2 is whether a later start has all its steps.
UPDATE main.sources AS s
SET rows = (SELECT ifnull(sum(rows), 0) FROM main.coverage WHERE source_id = ?1),
    rank = iif(EXISTS (SELECT 1 FROM main.coverage WHERE source_id = ?1 AND rank <> s.rank),
               NULL, rank),
    status = iif(?2 AND status = 'loaded', 'superseded', status)
WHERE source_id = ?1
