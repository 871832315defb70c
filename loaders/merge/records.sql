-- Finding a shard's records. The first four follow FROM in a td_copy.

-- name: by_place
temp.moments AS m
CROSS JOIN main.%s AS r ON r.rank = m.rank AND r.step = m.step
CROSS JOIN temp.taken AS t ON t.source_id = r.source_id

-- name: by_source
main.%s AS r CROSS JOIN temp.taken AS t ON t.source_id = r.source_id
WHERE EXISTS (SELECT 1 FROM temp.taken WHERE first_id NOTNULL)

-- name: by_event
temp.taken AS t CROSS JOIN main.%s AS r ON r.id BETWEEN t.first_id AND t.last_id

-- name: by_collective
temp.taken AS t CROSS JOIN main.%s AS r ON r.collective_id BETWEEN t.first_id AND t.last_id

-- name: note_moments
INSERT INTO temp.moments
SELECT DISTINCT rank, step FROM temp.taken CROSS JOIN main.coverage USING (source_id)
