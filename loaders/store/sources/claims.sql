-- Who holds a rank and step.

-- name: find_origin
SELECT origin_id FROM main.origins WHERE path = ?1 AND started IS ?2
-- name: add_origin
INSERT INTO main.origins (path, started) VALUES (?1, ?2)

-- name: find_holders
-- Those with the same metric, and other processes with the same kind of data.
SELECT c.metric_id, c.source_id, c.origin_id, c.kind, c.is_part, o.started, o.path, s.path
FROM main.coverage AS c
CROSS JOIN main.origins AS o USING (origin_id)
CROSS JOIN main.sources AS s USING (source_id)
WHERE c.rank = ?1 AND c.step = ?2 AND (c.metric_id = ?3 OR (c.kind = ?4 AND c.origin_id <> ?5))

-- name: find_latest_part
SELECT origin_id FROM (SELECT * FROM main.coverage WHERE rank = ?1 AND step = ?2 AND metric_id = ?3
                       ORDER BY source_id DESC LIMIT 1)
WHERE kind = ?4 AND is_part

-- name: add_superseded
INSERT INTO main.superseded_steps (rank, step, metric_id, source_id) VALUES (?1, ?2, ?3, ?4)

-- name: add_rank_step
INSERT OR IGNORE INTO main.rank_steps (rank, step) VALUES (?1, ?2)

-- name: add_coverage
INSERT INTO main.coverage (rank, step, metric_id, source_id, origin_id, kind, is_part,
                           rows, nan_rows, inf_rows, statistics)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
ON CONFLICT DO UPDATE SET rows = rows + excluded.rows,
                          nan_rows = nan_rows + excluded.nan_rows,
                          inf_rows = inf_rows + excluded.inf_rows,
                          statistics = statistics | excluded.statistics
