-- What a comparison reads of one run.

-- name: describe_run
-- `items` may hold what no row uses any more, but it is the quicker to rule out.
SELECT (SELECT max(json_extract(details, '$.framework')) FROM main.sources
        WHERE format IN ('dump', 'debug')),
       CASE WHEN EXISTS (SELECT 1 FROM main.items WHERE data_name NOTNULL)
            THEN EXISTS (SELECT 1 FROM main.trend_data CROSS JOIN main.items USING (item_id)
                         WHERE data_name NOTNULL) ELSE false END,
       EXISTS (SELECT 1 FROM main.trend_data WHERE (rank, step) = (?1, ?2) AND checksum NOTNULL),
       EXISTS (SELECT 1 FROM main.dump_entries WHERE (rank, step) = (?1, ?2) AND stack_id NOTNULL),
       EXISTS (SELECT 1 FROM main.forms WHERE type = 'mindspore.Tensor'),
       EXISTS (SELECT 1 FROM main.sources
               WHERE format = 'dump' AND json_extract(details, '$.task') = 'statistics'),
       (SELECT max(d.checksum NOTNULL) = 0
        FROM main.trend_data AS d JOIN main.forms AS f USING (form_id)
        WHERE (d.rank, d.step) = (?1, ?2) AND d.seq NOTNULL AND f.dtype LIKE '%float%')

-- name: list_dumps
SELECT DISTINCT rank, step FROM main.coverage AS c
WHERE kind IN TD_DUMPED
  AND EXISTS (SELECT 1 FROM main.dump_entries AS e WHERE (e.rank, e.step) = (c.rank, c.step))
ORDER BY rank, step

-- name: select_ops
SELECT e.seq, e.source_id, e.stack_id, k.text, p.text, a.text
FROM main.dump_entries AS e
JOIN main.texts AS k ON k.text_id = e.key_id
LEFT JOIN main.texts AS p ON p.text_id = e.parent_id
LEFT JOIN main.texts AS a ON a.text_id = e.arguments_id
WHERE e.rank = ?1 AND e.step = ?2
ORDER BY e.seq, e.source_id

-- name: select_tensors
SELECT d.seq, d.source_id, d.norm, d.max, d.min, d.mean, d.nan_mask, d.form_id, i.position, i.role,
       i.name, d.checksum, i.data_name, d.extra
FROM main.trend_data AS d
CROSS JOIN main.items AS i USING (item_id)
WHERE d.rank = ?1 AND d.step = ?2 AND d.seq NOTNULL
ORDER BY d.seq, d.source_id

-- name: select_form
SELECT dtype, shape, requires_grad FROM main.forms WHERE form_id = ?1

-- name: select_text
SELECT text FROM main.texts WHERE text_id = ?1

-- name: select_source
SELECT path, bytes, modified_ns, digest FROM main.sources WHERE source_id = ?1

-- name: select_stack_of
SELECT stack FROM main.ops WHERE rank = ?1 AND step = ?2 AND op = ?3

-- name: select_parameter_like
SELECT p.name
FROM main.tensors AS t, main.tensors AS p
WHERE (t.rank, t.step, t.seq, t.name) = (?1, ?2, ?3, ?4)
  AND (p.rank, p.step, p.role) = (?1, ?2, 'parameter')
  AND (p.max, p.min, p.mean, p.norm, p.checksum) IS (t.max, t.min, t.mean, t.norm, t.checksum)
ORDER BY p.seq < t.seq, p.seq
LIMIT 1
