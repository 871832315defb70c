-- Reconciling the table `sources` of a shard with that of the merged file.

-- name: list_files
-- Files that only contribute to another's rows, its members, are copied with that owner.
SELECT source_id, path, status = 'ignored',
       (SELECT substr(message, length(path || ': ') + 1) FROM main.source_warnings AS w
        WHERE w.source_id = f.source_id AND kind = 'unread')
FROM main.sources AS f
WHERE source_id IN (
    SELECT source_id FROM (SELECT DISTINCT source_id FROM main.coverage WHERE rank BETWEEN ?1 AND ?2) AS c
    WHERE NOT EXISTS (SELECT 1 FROM main.coverage WHERE source_id = c.source_id AND rank < ?1)
    UNION ALL
    SELECT source_id FROM main.sources AS s
    WHERE (rank BETWEEN ?1 AND ?2 OR rank ISNULL AND -1 BETWEEN ?1 AND ?2) AND +owner_id ISNULL
      AND NOT EXISTS (SELECT 1 FROM main.coverage WHERE source_id = s.source_id)
)
ORDER BY source_id

-- name: list_with_members
-- The owner comes first. The columns are the parameters of record_source.
SELECT source_id, path, format, rank, status, details, bytes, modified_ns, placing, naming,
       key_filter, ranks, steps, read_in_format, selection, digest
FROM main.sources AS s
WHERE source_id = ?1
   OR owner_id = ?1 AND NOT EXISTS (SELECT 1 FROM main.coverage WHERE source_id = s.source_id)
ORDER BY source_id <> ?1, source_id

-- name: read_warnings
SELECT source_id, kind, byte_offset, count, message FROM main.source_warnings WHERE source_id = ?1

-- name: keep_warning
INSERT OR IGNORE INTO main.source_warnings (source_id, kind, byte_offset, count, message)
VALUES (?1, ?2, ?3, ?4, ?5)

-- name: note_older_reading
UPDATE main.sources SET read_in_format = min(read_in_format, ?2) WHERE source_id = ?1

-- name: note_taken
INSERT INTO temp.taken (source_id, new_id, first_id, last_id)
SELECT source_id, ?2, first_id, last_id
FROM main.sources LEFT JOIN main.profiles USING (source_id)
WHERE source_id = ?1

-- name: list_same_rank
SELECT path FROM main.sources
WHERE rows > 0 AND (rank, format) IS (SELECT rank, format FROM main.sources WHERE source_id = ?1)
