-- A shard's rows of trend_data, and what they refer to. These statements read the shard.

-- name: taken_trends
temp.taken_steps AS m
CROSS JOIN main.%s AS r ON r.rank = m.rank AND r.step = m.step
CROSS JOIN temp.taken AS t ON t.source_id = r.source_id
WHERE NOT EXISTS (SELECT 1 FROM temp.superseded)
   OR NOT EXISTS (SELECT 1 FROM temp.superseded AS l
                  WHERE (l.rank, l.step, l.metric_id, l.source_id)
                      = (r.rank, r.step, r.metric_id, r.source_id))

-- name: is_all_taken
SELECT NOT EXISTS (SELECT 1 FROM temp.superseded)
   AND NOT EXISTS (SELECT 1 FROM main.coverage
                   WHERE source_id NOT IN (SELECT source_id FROM temp.taken))

-- name: used_targets
-- ?1 is whether all is taken.
SELECT * FROM main.monitoring_targets
WHERE ?1 OR target_id IN (SELECT target_id FROM temp.used)
ORDER BY target_id

-- name: whole_order
main.%s AS r ORDER BY r.position

-- name: used_order
temp.used CROSS JOIN main.%s AS r USING (target_id, metric_id) ORDER BY r.position

-- name: taken_statistics
SELECT DISTINCT statistics FROM temp.taken CROSS JOIN main.coverage USING (source_id)

-- name: whole_tagging
main.%s AS r

-- name: used_tagging
temp.used AS u
CROSS JOIN main.%s AS r ON r.target_id = u.target_id
CROSS JOIN main.monitoring_tags AS g ON g.tag_id = r.tag_id AND g.metric_id = u.metric_id

-- name: describe_row
SELECT target_name, vpp_stage, micro_step, new_id
FROM main.trend_data
JOIN main.monitoring_targets USING (target_id)
JOIN temp.taken USING (source_id)
WHERE (rank, step, target_id, metric_id) = (?1, ?2, ?3, ?4)

-- name: find_holder
-- This and the rest are for the merged file.
SELECT source_id FROM main.trend_data WHERE (rank, step, target_id, metric_id) = (?1, ?2, ?3, ?4)

-- name: copy_order
-- This and the next make the target ?3 like ?1, for the metric ?2.
INSERT OR IGNORE INTO main.monitor_order (target_id, metric_id)
SELECT ?3, metric_id FROM main.monitor_order WHERE target_id = ?1 AND metric_id = ?2

-- name: copy_tags
INSERT OR IGNORE INTO main.tag_target_mapping (tag_id, target_id)
SELECT tag_id, ?3 FROM main.tag_target_mapping CROSS JOIN main.monitoring_tags USING (tag_id)
WHERE target_id = ?1 AND metric_id = ?2
