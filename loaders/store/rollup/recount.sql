-- For each table: a query for the key of a part that is stale, the deletion of that part, and the
-- FROM clause of its rows in trend_data. ?1 and ?2 are that key.

-- name: stale_rank_step
SELECT rank, step FROM main.step_summary INDEXED BY stale_step_summary
WHERE at_max = 0 AND max_norm NOTNULL LIMIT 1
-- name: clear_rank_step
DELETE FROM main.step_summary WHERE rank = ?1 AND step = ?2
-- name: rows_of_rank_step
main.trend_data WHERE rank = ?1 AND step = ?2

-- name: stale_step
SELECT step, NULL FROM main.layer_summary INDEXED BY stale_layer_summary
WHERE at_max = 0 AND max_norm NOTNULL LIMIT 1
-- name: clear_step
DELETE FROM main.layer_summary WHERE step = ?1
-- name: rows_of_step
(WITH RECURSIVE ranks (rank) AS (
     SELECT min(rank) FROM main.rank_steps
     UNION ALL
     SELECT (SELECT min(rank) FROM main.rank_steps WHERE rank > ranks.rank)
     FROM ranks WHERE rank NOTNULL
 )
 SELECT rank FROM ranks)
CROSS JOIN main.trend_data USING (rank) WHERE step = ?1

-- name: many_stale_targets
-- A row takes about four times as long to seek as to scan, so from a quarter on a scan is quicker.
SELECT NULL, NULL
FROM (SELECT count(*) AS stale FROM main.target_summary INDEXED BY stale_target_summary
      WHERE at_max = 0 AND max_norm NOTNULL)
WHERE stale > 0 AND 4 * stale > (SELECT count(*) FROM main.target_summary)
-- name: clear_targets
DELETE FROM main.target_summary
-- name: all_rows
main.trend_data

-- name: stale_target
SELECT target_id, metric_id FROM main.target_summary INDEXED BY stale_target_summary
WHERE at_max = 0 AND max_norm NOTNULL LIMIT 1
-- name: clear_target
DELETE FROM main.target_summary WHERE target_id = ?1 AND metric_id = ?2
-- name: rows_of_target
main.rank_steps CROSS JOIN main.trend_data USING (rank, step) WHERE target_id = ?1 AND metric_id = ?2

-- name: clear_all
DELETE FROM main.step_summary;
DELETE FROM main.layer_summary;
DELETE FROM main.target_summary;
