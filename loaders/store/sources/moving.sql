-- Finding the sources that have moved, and giving them their new paths.

-- name: list_paths
SELECT path FROM main.sources

-- name: find_stamp
-- Only a file that has given records tells one run from another. With ?2, it must have that step.
SELECT bytes, modified_ns, digest FROM main.sources AS s
WHERE path = ?1
  AND EXISTS (SELECT 1 FROM main.coverage
              WHERE source_id = ifnull(s.owner_id, s.source_id) AND step = ifnull(?2, step))

-- name: list_owners_under
-- '0' is the character after '/'.
SELECT source_id FROM main.sources
WHERE path > ?1 || '/' AND path < ?1 || '0' AND +owner_id ISNULL

-- name: list_with_members
SELECT source_id FROM main.sources WHERE source_id = ?1 OR owner_id = ?1

-- name: describe_file
SELECT path, bytes, modified_ns, digest FROM main.sources WHERE source_id = ?1

-- name: move_source
-- ?2 is the new path. A file that is listed there already stays, and this is then a second run.
UPDATE OR IGNORE main.sources SET path = ?2, modified_ns = ?3 WHERE source_id = ?1

-- name: move_launches
UPDATE main.curve_launches SET path_order = ?2, folder = ?3 WHERE source_id = ?1

-- name: move_warnings
-- A message begins with the path of its file, which has gone from ?2 to ?3.
UPDATE main.source_warnings SET message = ?3 || substr(message, length(?2) + 1)
WHERE source_id = ?1 AND instr(message, ?2) = 1

-- name: list_origins
SELECT DISTINCT origin_id FROM main.coverage WHERE source_id = ?1

-- name: move_origin
-- The folder ?2 is now ?3.
UPDATE main.origins SET path = ?3 || substr(path, length(?2) + 1)
WHERE origin_id = ?1 AND instr(path || '/', ?2 || '/') = 1
