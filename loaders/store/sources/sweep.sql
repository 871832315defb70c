-- Removing the rows of a source.

-- name: list_covered
-- ?1 is the source, and a condition on the rank and step follows.
SELECT rank, step, metric_id FROM main.coverage WHERE source_id = ?1 AND

-- name: is_place_shared
-- From here on, ?1 to ?4 are a row of coverage. Curves never share a key, whatever their files do.
SELECT 1 FROM main.coverage
WHERE (rank, step, metric_id) = (?1, ?2, ?3) AND source_id <> ?4 AND rows > 0 AND kind <> TD_KIND_CURVE

-- name: covered_rows
main.trend_data WHERE rank = ?1 AND step = ?2 AND metric_id = ?3 AND source_id = ?4

-- name: delete_rows
DELETE FROM main.trend_data WHERE rank = ?1 AND step = ?2 AND metric_id = ?3 AND source_id = ?4

-- name: delete_coverage
DELETE FROM main.coverage WHERE rank = ?1 AND step = ?2 AND metric_id = ?3 AND source_id = ?4

-- name: delete_rank_step
DELETE FROM main.rank_steps
WHERE rank = ?1 AND step = ?2
  AND NOT EXISTS (SELECT 1 FROM main.coverage WHERE rank = ?1 AND step = ?2)

-- name: find_profile
-- From here on, ?1 is a source.
SELECT first_id, last_id FROM main.profiles WHERE source_id = ?1

-- name: list_profiled_ranks
SELECT DISTINCT rank FROM main.profiles CROSS JOIN main.coverage USING (source_id) WHERE source_id = ?1

-- name: list_launched_ranks
SELECT DISTINCT rank FROM main.curve_launches WHERE source_id = ?1

-- name: delete_empty_series
DELETE FROM main.curve_series
WHERE source_id = ?1
  AND series NOT IN (SELECT p.series FROM main.coverage AS c
                     CROSS JOIN main.curve_points AS p USING (rank, step, source_id)
                     WHERE c.source_id = ?1)

-- name: delete_empty_launches
DELETE FROM main.curve_launches
WHERE source_id = ?1 AND voids_from ISNULL
  AND ((rank, launch) IN (SELECT rank, launch FROM main.curve_series WHERE source_id = ?1)) IS NOT TRUE
