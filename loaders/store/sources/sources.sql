-- The list of input files, and their warnings.

-- name: find_source
-- A file that has been packed or unpacked since is still the same source. ?1 is its plain name.
SELECT source_id, path, status, rank, bytes, modified_ns, placing, naming, key_filter,
       ranks, steps, selection,
       EXISTS (SELECT 1 FROM main.coverage AS c WHERE c.source_id IN (s.source_id, s.owner_id)),
       read_in_format
FROM main.sources AS s
WHERE path IN (?1, ?1 || '.gz', ?1 || '.zst') AND status <> 'ignored'

-- name: add_source
INSERT INTO main.sources (path, status) VALUES (?1, 'loading')

-- name: release_warning
DELETE FROM main.source_warnings
WHERE source_id = (SELECT source_id FROM main.sources WHERE path = ?1 AND status = 'ignored')

-- name: release_path
DELETE FROM main.sources WHERE path = ?1 AND status = 'ignored'

-- name: record_source
UPDATE main.sources
SET (path, format, rank, status, details, bytes, modified_ns, placing, naming, key_filter, ranks, steps)
      = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13),
    read_in_format = ?14, selection = ?15, digest = ?16,
    rows = (SELECT ifnull(sum(rows), 0) FROM main.coverage WHERE source_id = ?1)
WHERE source_id = ?1

-- name: set_selection
-- No rank is negative, so those from 0 on are all.
UPDATE main.sources SET ranks = nullif(?2, '0-'), steps = ?3, selection = ?4
WHERE source_id = ?1 OR owner_id = ?1

-- name: set_owner
UPDATE main.sources SET owner_id = ?2 WHERE source_id = ?1

-- name: forget_members_warnings
DELETE FROM main.source_warnings
WHERE source_id IN (SELECT source_id FROM main.sources WHERE owner_id = ?1)

-- name: forget_members
DELETE FROM main.sources
WHERE owner_id = ?1 AND NOT EXISTS (SELECT 1 FROM main.coverage WHERE source_id = sources.source_id)

-- name: list_sources_with_rows
SELECT path FROM main.sources WHERE rows > 0

-- name: record_ignored
INSERT OR IGNORE INTO main.sources (path, status) VALUES (?1, 'ignored')

-- name: find_ignored
SELECT source_id FROM main.sources AS s
WHERE path = ?1
  AND (NOT ?2 OR status <> 'ignored'
       OR EXISTS (SELECT 1 FROM main.source_warnings WHERE source_id = s.source_id AND kind = 'unread'))

-- name: add_unread
INSERT OR IGNORE INTO main.source_warnings (source_id, kind, count, message)
SELECT source_id, 'unread', 1, ?2 FROM main.sources WHERE path = ?1 AND status = 'ignored'

-- name: list_unread
SELECT source_id, path FROM main.source_warnings JOIN main.sources USING (source_id) WHERE kind = 'unread'

-- name: recount_rows
UPDATE main.sources SET rows = (SELECT ifnull(sum(rows), 0) FROM main.coverage WHERE source_id = ?1)
WHERE source_id = ?1

-- name: note_lost_rows
-- ?3 says why. A file without a time is read again when it is next named; ?4 asks for that.
UPDATE main.sources
SET rows = rows - ?2,
    status = iif(?3 = 'superseded' AND rows > ?2, status, ?3),
    modified_ns = iif(?4, NULL, modified_ns)
WHERE source_id = ?1

-- name: clear_warnings
DELETE FROM main.source_warnings WHERE source_id = ?1

-- name: clear_cut
DELETE FROM main.source_warnings WHERE source_id = ?1 AND kind = 'cut'

-- name: add_warning
INSERT INTO main.source_warnings (source_id, kind, byte_offset, count, message)
VALUES (?1, ?2, ?3, ?4, ?5)
ON CONFLICT DO UPDATE SET count = count + excluded.count

-- name: list_warnings
SELECT kind, message, count, ifnull(byte_offset, -1) FROM main.load_warnings WHERE path = ?1
