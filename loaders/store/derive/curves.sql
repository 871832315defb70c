-- Deriving the latest values of curves. ?1 is a rank, ?2 its first step that has changed, and ?3 the
-- id of the metric.

-- name: order_launches
-- An event file has more digits than a log, so its values take precedence. Launches are attempts of
-- each other only if they are of one format and share a name: a log and an event file of one run
-- are not, and neither are two logs that began in the same second.
WITH launches AS MATERIALIZED (
    SELECT l.source_id, l.launch, l.folder, l.voids_from, s.format,
           row_number() OVER (
               ORDER BY CASE s.format WHEN 'log' THEN 0 WHEN 'tensorboard' THEN 2 ELSE 1 END,
                        ifnull(l.started, l.path_order), l.path_order, l.launch
           ) AS precedence
    FROM main.curve_launches AS l JOIN main.sources AS s USING (source_id)
    WHERE l.rank = ?1
),
attempts AS (
    SELECT source_id, launch, max(attempt) AS attempt
    FROM (SELECT source_id, launch,
                 dense_rank() OVER (PARTITION BY f.format, s.name
                                    ORDER BY ifnull(l.started, l.path_order), launch) AS attempt
          FROM (SELECT DISTINCT source_id, format FROM launches) AS f
          CROSS JOIN main.curve_series AS s USING (source_id)
          CROSS JOIN main.curve_launches AS l USING (source_id, rank, launch)
          WHERE s.rank = ?1)
    GROUP BY source_id, launch
),
-- These two are put together by grouping, since SQLite may join them without an index.
ordered AS (
    SELECT source_id, launch, max(attempt) AS attempt, max(precedence) AS precedence,
           max(voided_from) AS voided_from
    FROM (SELECT source_id, launch, NULL AS attempt, precedence,
                 min(voids_from) OVER (PARTITION BY folder, format ORDER BY precedence DESC
                                       ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS voided_from
          FROM launches
          UNION ALL
          SELECT source_id, launch, attempt, NULL, NULL FROM attempts)
    GROUP BY source_id, launch
)
UPDATE main.curve_launches AS l
SET attempt = o.attempt, precedence = o.precedence, voided_from = o.voided_from
FROM ordered AS o WHERE l.source_id = o.source_id AND l.rank = ?1 AND l.launch = o.launch

-- name: count_curve_rows
SELECT ifnull(sum(rows), 0) FROM main.coverage WHERE rank = ?1 AND step >= ?2 AND metric_id = ?3

-- name: recount_sources
-- ?4 is 1 to add the rows of those steps to their sources, and -1 to take them off.
UPDATE main.sources AS s SET rows = s.rows + ?4 * c.rows
FROM (SELECT source_id, sum(rows) AS rows FROM main.coverage
      WHERE rank = ?1 AND step >= ?2 AND +metric_id = ?3 GROUP BY +source_id) AS c
WHERE s.source_id = c.source_id

-- name: curve_rows
main.trend_data
WHERE rank = ?1 AND metric_id = ?3
  AND step IN (SELECT step FROM main.coverage WHERE rank = ?1 AND step >= ?2 AND +metric_id = ?3)

-- name: delete_curve_rows
DELETE FROM main.trend_data
WHERE rank = ?1 AND metric_id = ?3
  AND step IN (SELECT step FROM main.coverage WHERE rank = ?1 AND step >= ?2 AND +metric_id = ?3)

-- name: delete_curve_coverage
DELETE FROM main.coverage WHERE rank = ?1 AND step >= ?2 AND +metric_id = ?3

-- name: curve_points
SELECT step, source_id, position, series, value, is_latest, samples NOTNULL
FROM main.curve_points WHERE rank = ?1 AND step >= ?2 ORDER BY step, source_id, position

-- name: describe_series
SELECT s.name, l.precedence, l.voided_from
FROM main.curve_series AS s JOIN main.curve_launches AS l USING (source_id, rank, launch)
WHERE s.source_id = ?1 AND s.series = ?2

-- name: set_latest
UPDATE main.curve_points SET is_latest = ?5 WHERE (rank, step, source_id, position) = (?1, ?2, ?3, ?4)

-- name: find_fresh_start
-- The paths of sources ?3 and ?4, if ?3 is a later attempt in another folder that begins no later
-- than ?4. A restart goes on from a checkpoint, so this may be another run. There is no row if
-- that beginning was derived before.
WITH files AS MATERIALIZED (
    SELECT s.source_id, s.path, s.format, min(l.folder) AS folder, min(l.attempt) AS attempt,
           (SELECT min(step) FROM main.coverage WHERE source_id = s.source_id AND +rank = ?1) AS step
    FROM main.sources AS s CROSS JOIN main.curve_launches AS l USING (source_id)
    WHERE s.source_id IN (?3, ?4) AND l.rank = ?1 AND s.format IN ('log', 'curves-csv', 'curves-jsonl')
    GROUP BY s.source_id
)
SELECT winner.path, loser.path
FROM files AS winner JOIN files AS loser USING (format)
WHERE winner.source_id = ?3 AND loser.source_id = ?4 AND winner.folder <> loser.folder
  AND winner.attempt > loser.attempt AND winner.step <= loser.step AND loser.step >= ?2

-- name: find_curve_origin
-- Curves never conflict, so all have one origin.
SELECT origin_id FROM main.origins WHERE path = 'curves'
-- name: add_curve_origin
INSERT INTO main.origins (path) VALUES ('curves')

-- name: has_micro_steps
SELECT EXISTS (
    SELECT 1 FROM main.monitoring_metrics
    CROSS JOIN main.monitoring_tags USING (metric_id)
    CROSS JOIN main.tag_target_mapping USING (tag_id)
    CROSS JOIN main.monitoring_targets USING (target_id)
    WHERE metric_name = 'curve' AND micro_step > 0
)
