-- The profiles that are loaded already.

-- name: find_extent
-- The end is only a lower bound, which spares a scan of the events.
SELECT min(first_ns), max(first_ns + max_ns), ifnull(min(step) FILTER (WHERE step >= 0), -1), max(step)
FROM main.event_totals WHERE source_id = ?1 GROUP BY source_id

-- name: find_latest_cycle
SELECT source_id, rank FROM main.profiles CROSS JOIN main.sources USING (source_id)
WHERE json_extract(details, '$.process') = ?1 ORDER BY source_id DESC LIMIT 1
