-- The profiles that are loaded already.

-- name: describe_profile
-- The end is only a lower bound, which spares a scan of the events.
SELECT json_extract(details, '$.process'), ifnull(min(first_ns), 0), ifnull(max(first_ns + max_ns), -1),
       ifnull(min(t.step) FILTER (WHERE t.step >= 0), -1), ifnull(max(t.step), -1)
FROM main.sources LEFT JOIN main.event_totals AS t USING (source_id)
WHERE source_id = ?1 AND json_extract(details, '$.process') NOTNULL GROUP BY source_id

-- name: find_time
SELECT min(first_ns), max(first_ns + max_ns) FROM main.event_totals WHERE source_id = ?1

-- name: list_processes
-- Of the profiles after the source ?1.
SELECT source_id, json_extract(details, '$.process')
FROM main.profiles CROSS JOIN main.sources USING (source_id) WHERE source_id > ?1 ORDER BY source_id

-- name: find_cycle_rank
SELECT rank FROM main.profiles CROSS JOIN main.sources USING (source_id) WHERE source_id = ?1
