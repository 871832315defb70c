-- What describes the file as a whole.

-- name: reset_global_stats
DELETE FROM main.global_stats;
INSERT INTO main.global_stats (max_rank, min_step, max_step)
SELECT ifnull(max(rank), 0), ifnull(min(step), 0), ifnull(max(step), 0) FROM main.coverage
WHERE kind <= 4; -- checks are not in trend_data

-- name: metric_statistics
-- Each metric with every set of statistics that it has somewhere.
SELECT metric_id, metric_name, statistics
FROM (SELECT DISTINCT metric_id, statistics FROM main.coverage)
JOIN main.monitoring_metrics USING (metric_id)
ORDER BY metric_id

-- name: find_global_column
SELECT cid FROM pragma_table_info('global_stats', 'main') WHERE name = ?1 COLLATE NOCASE

-- name: teach_planner
-- Knowing how few ranks and steps there are, SQLite finds one target's rows by skipping from step
-- to step. ANALYZE would scan the table to learn it; on sqlite_schema it only reloads the figures.
ANALYZE main.sqlite_schema;
DELETE FROM main.sqlite_stat1 WHERE tbl IN ('trend_data', 'dump_entries', 'monitoring_targets');
WITH size AS (
    SELECT sum(rows) + 1 AS rows, count(DISTINCT rank) AS ranks, count(*) AS moments
    FROM (SELECT rank, sum(rows) AS rows FROM main.coverage GROUP BY rank, step)
    HAVING moments > 0
)
INSERT INTO main.sqlite_stat1 (tbl, idx, stat)
SELECT 'trend_data', 'trend_data', printf('%d %d %d 2 1', rows, rows / ranks, rows / moments + 2)
FROM size
UNION ALL
SELECT 'dump_entries', 'dump_entries',
       printf('%d %d %d 1 1', rows / 3 + 1, rows / ranks / 3 + 1, rows / moments / 3 + 1)
FROM size
UNION ALL
SELECT 'monitoring_targets', 'sqlite_autoindex_monitoring_targets_1',
       printf('%d 2 2 1', (SELECT ifnull(max(target_id), 1) FROM main.monitoring_targets))
FROM size;
ANALYZE main.sqlite_schema;
