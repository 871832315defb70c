-- The files whose rows depend on those of others.

-- name: last_source
SELECT ifnull(max(source_id), 0) FROM main.sources

-- name: list_shared_places
-- Where the source ?1 has rows that other files may share a key with, or may have shared one with.
SELECT rank, step, metric_id FROM main.coverage AS c
WHERE source_id = ?1 AND rows > 0
  AND (is_part AND (kind <> TD_KIND_PROFILE OR step = -1)
       OR EXISTS (SELECT 1 FROM main.coverage
                  WHERE (rank, step, metric_id) = (c.rank, c.step, c.metric_id) AND source_id <> ?1))

-- name: has_micro_steps
SELECT EXISTS (SELECT 1 FROM main.trend_data CROSS JOIN main.monitoring_targets USING (target_id)
               WHERE rank = ?1 AND step = ?2 AND metric_id = ?3 AND micro_step > 0)

-- name: list_displaced
-- The files with a row in this rank, step and metric that lacks the micro-step before its own.
SELECT DISTINCT d.source_id
FROM main.trend_data AS d CROSS JOIN main.monitoring_targets AS t USING (target_id)
WHERE d.rank = ?1 AND d.step = ?2 AND d.metric_id = ?3 AND t.micro_step > 0
  AND NOT EXISTS (
      SELECT 1 FROM main.monitoring_targets AS earlier CROSS JOIN main.trend_data USING (target_id)
      WHERE (earlier.target_name, earlier.vpp_stage, earlier.micro_step)
          = (t.target_name, t.vpp_stage, t.micro_step - 1)
        AND (rank, step, metric_id) = (?1, ?2, ?3))

-- name: list_owed
-- The files that have lost a step which no file holds any more.
SELECT DISTINCT source_id FROM main.superseded_steps AS s
WHERE NOT EXISTS (SELECT 1 FROM main.coverage
                  WHERE (rank, step, metric_id) = (s.rank, s.step, s.metric_id))

-- name: forget_owed
DELETE FROM main.superseded_steps AS s
WHERE NOT EXISTS (SELECT 1 FROM main.coverage
                  WHERE (rank, step, metric_id) = (s.rank, s.step, s.metric_id))

-- name: defer_reading
UPDATE main.sources SET modified_ns = NULL WHERE source_id = ?1

-- name: find_path
SELECT path FROM main.sources WHERE source_id = ?1
