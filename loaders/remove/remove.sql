-- What a removal chooses. Each %s is the condition on rank and step.

-- name: list_in_scope
-- With ?1, whole ranks go, and so do their files that have no rows.
SELECT source_id FROM (SELECT * FROM main.rank_steps WHERE %s) CROSS JOIN main.coverage USING (rank, step)
UNION
SELECT source_id FROM main.superseded_steps WHERE %s
UNION
SELECT source_id FROM (SELECT source_id, rank, NULL AS step FROM main.sources WHERE ?1 AND owner_id ISNULL)
WHERE %s

-- name: list_under_path
-- '0' is the character after '/'.
SELECT source_id FROM main.sources
WHERE (path IN (?1, ?1 || '.gz', ?1 || '.zst') OR path > ?1 || '/' AND path < ?1 || '0')
  AND owner_id ISNULL
ORDER BY source_id

-- name: find_owner
SELECT owner.path FROM main.sources AS s JOIN main.sources AS owner ON owner.source_id = s.owner_id
WHERE s.path IN (?1, ?1 || '.gz', ?1 || '.zst') OR s.path > ?1 || '/' AND s.path < ?1 || '0'

-- name: list_places
-- From here on, ?1 is a source. The last column is whether the place is outside all steps.
SELECT rank, step, kind, step = -1 AND kind IN TD_MAY_LACK_STEP FROM main.coverage WHERE source_id = ?1
UNION ALL
SELECT rank, step, NULL, false FROM main.superseded_steps WHERE source_id = ?1

-- name: describe_source
SELECT rank, ranks, steps, selection FROM main.sources WHERE source_id = ?1

-- name: list_as_filtered
UPDATE main.sources SET status = 'filtered' WHERE source_id = ?1

-- name: delete_source
DELETE FROM main.sources WHERE source_id = ?1
