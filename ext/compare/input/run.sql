-- What a comparison reads of one run, whose schema is {1}. The kinds of coverage up to 2 are dumps,
-- debug values and static graphs.

-- name: describe_run
SELECT (SELECT max(json_extract(details, '$.framework')) FROM {1}.sources
        WHERE format IN ('dump', 'debug')),
       EXISTS (SELECT 1 FROM {1}.items WHERE data_name NOTNULL),
       EXISTS (SELECT 1 FROM {1}.trend_data WHERE (rank, step) = (?1, ?2) AND checksum NOTNULL),
       EXISTS (SELECT 1 FROM {1}.dump_entries WHERE (rank, step) = (?1, ?2) AND stack_id NOTNULL),
       EXISTS (SELECT 1 FROM {1}.forms WHERE type = 'mindspore.Tensor'),
       EXISTS (SELECT 1 FROM {1}.sources
               WHERE format = 'dump' AND json_extract(details, '$.task') = 'statistics')

-- name: list_moments
SELECT DISTINCT rank, step FROM {1}.coverage AS c
WHERE kind <= 2
  AND EXISTS (SELECT 1 FROM {1}.dump_entries AS e WHERE (e.rank, e.step) = (c.rank, c.step))
ORDER BY rank, step

-- name: select_ops
SELECT e.seq, e.source_id, e.stack_id, k.text, p.text, a.text
FROM {1}.dump_entries AS e
JOIN {1}.texts AS k ON k.text_id = e.key_id
LEFT JOIN {1}.texts AS p ON p.text_id = e.parent_id
LEFT JOIN {1}.texts AS a ON a.text_id = e.arguments_id
WHERE e.rank = ?1 AND e.step = ?2
ORDER BY e.seq, e.source_id

-- name: select_tensors
SELECT d.seq, d.source_id, d.norm, d.max, d.min, d.mean, d.nan_mask, d.form_id, i.position, i.role,
       i.name, d.checksum, i.data_name, d.extra
FROM {1}.trend_data AS d
CROSS JOIN {1}.items AS i USING (item_id)
WHERE d.rank = ?1 AND d.step = ?2 AND d.seq NOTNULL
ORDER BY d.seq, d.source_id

-- name: select_form
SELECT dtype, shape, requires_grad FROM {1}.forms WHERE form_id = ?1

-- name: select_text
SELECT text FROM {1}.texts WHERE text_id = ?1

-- name: select_source
SELECT path FROM {1}.sources WHERE source_id = ?1

-- name: select_stack_of
SELECT stack FROM {1}.ops WHERE rank = ?1 AND step = ?2 AND op = ?3

-- name: select_parameter_like
SELECT p.name
FROM {1}.tensors AS t, {1}.tensors AS p
WHERE (t.rank, t.step, t.seq, t.name) = (?1, ?2, ?3, ?4)
  AND (p.rank, p.step, p.role) = (?1, ?2, 'parameter')
  AND (p.max, p.min, p.mean, p.norm, p.checksum) IS (t.max, t.min, t.mean, t.norm, t.checksum)
ORDER BY p.seq < t.seq, p.seq
LIMIT 1
