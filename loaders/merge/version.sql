-- What a database knows of an input file.

-- name: read_version
-- A trend database may hold a negative rank, which a list of ranks cannot.
SELECT ifnull((SELECT group_concat(DISTINCT max(rank, 0)) FROM main.coverage WHERE source_id = ?1),
              max(s.rank, 0)),
       sum(f.bytes), iif(s.modified_ns NOTNULL, max(f.modified_ns), NULL),
       s.placing, s.naming, s.key_filter, s.ranks, s.steps, s.selection,
       EXISTS (SELECT 1 FROM main.coverage WHERE source_id = ?1),
       EXISTS (SELECT 1 FROM main.profiles WHERE source_id = ?1),
       s.status = 'refused', s.status = 'filtered', s.read_in_format
FROM main.sources AS s CROSS JOIN main.sources AS f
WHERE s.source_id = ?1 AND (f.source_id = ?1 OR f.owner_id = ?1)

-- name: list_coverage_keys
SELECT rank, step, metric_id FROM main.coverage WHERE source_id = ?1
