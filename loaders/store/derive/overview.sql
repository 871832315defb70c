-- What describes the file as a whole. Every load runs these, however little it adds, so they seek
-- through coverage from one rank or metric to the next instead of reading it all.

-- name: reset_global_stats
-- It describes trend_data, for the Trend Analyzer.
DELETE FROM main.global_stats;
WITH RECURSIVE ranks (rank) AS (
    SELECT min(rank) FROM main.coverage
    UNION ALL
    SELECT (SELECT min(rank) FROM main.coverage WHERE rank > ranks.rank)
    FROM ranks WHERE rank NOTNULL
),
spans (rank, first, last) AS (
    SELECT rank,
           (SELECT min(step) FROM main.coverage WHERE rank = ranks.rank AND kind IN TD_IN_TRENDS),
           (SELECT max(step) FROM main.coverage WHERE rank = ranks.rank AND kind IN TD_IN_TRENDS)
    FROM ranks
)
INSERT INTO main.global_stats (max_rank, min_step, max_step)
SELECT ifnull(max(rank), 0), ifnull(min(first), 0), ifnull(max(last), 0)
FROM spans WHERE first NOTNULL;

-- name: metric_statistics
-- Each metric with every set of statistics that it has somewhere.
WITH RECURSIVE sets (metric_id, metric_name, statistics) AS (
    SELECT metric_id, metric_name, -1 FROM main.monitoring_metrics
    UNION ALL
    SELECT metric_id, metric_name,
           (SELECT min(statistics) FROM main.coverage
            WHERE metric_id = sets.metric_id AND statistics > sets.statistics)
    FROM sets WHERE statistics NOTNULL
)
SELECT * FROM sets WHERE statistics >= 0 ORDER BY metric_id

-- name: find_global_column
SELECT cid FROM pragma_table_info('global_stats', 'main') WHERE name = ?1 COLLATE NOCASE

-- name: write_planner_statistics
-- Knowing how few ranks and steps there are, SQLite finds one target's rows by skipping from step
-- to step. ANALYZE would scan the table to learn it; on sqlite_schema it only reloads the figures.
ANALYZE main.sqlite_schema;
DELETE FROM main.sqlite_stat1
WHERE tbl IN ('trend_data', 'rank_steps', 'dump_entries', 'monitoring_targets', 'items',
              'curve_points', 'task_details');
WITH RECURSIVE ranks (rank) AS (
    SELECT min(rank) FROM main.coverage
    UNION ALL
    SELECT (SELECT min(rank) FROM main.coverage WHERE rank > ranks.rank)
    FROM ranks WHERE rank NOTNULL
),
-- The first thousand ranks and steps stand for all.
sample AS (SELECT sum(rows) AS rows FROM main.coverage GROUP BY rank, step LIMIT 1000),
-- A step counts as 100 rows at least, or the short steps of a log would hide those of a dump.
size AS (
    SELECT (SELECT sum(rows) + 1 FROM main.sources) AS rows,
           (SELECT count(rank) FROM ranks) AS ranks, max(sum(rows) / count(*), 100) AS per_step
    FROM sample GROUP BY NULL
)
INSERT INTO main.sqlite_stat1 (tbl, idx, stat)
SELECT 'trend_data', 'trend_data', printf('%d %d %d 2 1', rows, rows / ranks, per_step + 2)
FROM size
UNION ALL
-- With fewer than 100, SQLite would put them inside the loop over the targets, and lose their order.
SELECT 'rank_steps', 'rank_steps',
       printf('%d %d 1', rows / per_step + 100, (rows / per_step + 100) / ranks + 1)
FROM size
UNION ALL
SELECT 'dump_entries', 'dump_entries',
       printf('%d %d %d 1 1', rows / 3 + 1, rows / ranks / 3 + 1, per_step / 3 + 1)
FROM size
UNION ALL
-- SQLite takes a seek in trend_data for much cheaper than it is. If it knew how few the targets are,
-- it would seek each in every step, which takes eight times as long as a scan.
SELECT 'monitoring_targets', 'sqlite_autoindex_monitoring_targets_1',
       printf('%d 2 2 1',
              max(16 * per_step, 8 * (SELECT ifnull(max(target_id), 1) FROM main.monitoring_targets)))
FROM size
UNION ALL
SELECT 'items', 'items_by_name', '1000000 1'
UNION ALL
SELECT 'curve_points', 'curve_points', printf('%d %d 8 8 1', rows * 8, rows * 8 / ranks) FROM size
UNION ALL
-- SQLite takes any span of time for a large part of an index, and would rather join by rank alone,
-- which is quadratic. It prefers the index only if that seems tiny.
SELECT 'task_details', 'tasks_by_time', '64 64 1';
ANALYZE main.sqlite_schema;
