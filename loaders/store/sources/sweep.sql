-- Removing the rows of a source.

-- name: list_covered
-- ?1 is the source, and a condition on the rank and step follows.
SELECT rank, step, metric_id FROM main.coverage WHERE source_id = ?1 AND

-- name: describe_covered
-- From here on, ?1 to ?4 are a row of coverage. This gives its rows, and whether other files share
-- its place. The count of a curve holds only once it is derived again.
SELECT iif(kind = TD_KIND_CURVE, NULL, rows),
       CASE WHEN rows > 0 AND kind <> TD_KIND_CURVE
            THEN EXISTS (SELECT 1 FROM main.coverage
                         WHERE (rank, step, metric_id) = (?1, ?2, ?3) AND source_id <> ?4) END
FROM main.coverage WHERE (rank, step, metric_id, source_id) = (?1, ?2, ?3, ?4)

-- name: list_target_ranges
SELECT metric_id, source_id, min(target_id), max(target_id) FROM main.trend_data
WHERE rank = ?1 AND step = ?2 GROUP BY metric_id, source_id

-- name: covered_rows
-- Their targets have ids from ?5 to ?6.
main.trend_data
WHERE rank = ?1 AND step = ?2 AND target_id BETWEEN ?5 AND ?6 AND metric_id = ?3 AND source_id = ?4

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
