-- What a load can build on.

-- name: find_resume_point
SELECT byte_offset, digest, reread_step, state FROM main.resume_points WHERE source_id = ?1

-- name: list_member_paths
SELECT path FROM main.sources WHERE owner_id = ?1
