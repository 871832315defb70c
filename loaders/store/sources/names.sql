-- Deleting unused names.

-- name: is_target_used
SELECT 1 FROM main.target_summary WHERE target_id = ?1 AND metric_id = ?2

-- name: untag_targets
-- This and the next two look at the targets with ids from ?1 to ?2. Tags belong to a metric, so a
-- target loses those of each metric that it no longer has.
DELETE FROM main.tag_target_mapping AS m
WHERE target_id BETWEEN ?1 AND ?2
  AND NOT EXISTS (SELECT 1 FROM main.monitoring_tags AS t
                  CROSS JOIN main.target_summary AS s USING (metric_id)
                  WHERE t.tag_id = m.tag_id AND s.target_id = m.target_id)

-- name: unorder_targets
DELETE FROM main.monitor_order AS o
WHERE target_id BETWEEN ?1 AND ?2
  AND NOT EXISTS (SELECT 1 FROM main.target_summary
                  WHERE target_id = o.target_id AND metric_id = o.metric_id)

-- name: delete_targets
DELETE FROM main.monitoring_targets AS t
WHERE target_id BETWEEN ?1 AND ?2
  AND NOT EXISTS (SELECT 1 FROM main.target_summary WHERE target_id = t.target_id)

-- name: delete_tags
DELETE FROM main.monitoring_tags AS t
WHERE NOT EXISTS (SELECT 1 FROM main.tag_target_mapping WHERE tag_id = t.tag_id)

-- name: delete_metrics
DELETE FROM main.monitoring_metrics AS m
WHERE NOT EXISTS (SELECT 1 FROM main.coverage WHERE metric_id = m.metric_id)

-- name: count_rows_and_events
SELECT (SELECT ifnull(sum(rows), 0) FROM main.sources)
       + (SELECT ifnull(sum(last_id - first_id + 1), 0) FROM main.profiles)
