-- What the survey of tensors reads.

-- name: tensor_metrics
-- A metric is drawn by its first statistic. Their bits follow the columns of trend_data.
WITH recorded AS MATERIALIZED (
    SELECT DISTINCT metric_id, statistics, kind FROM main.coverage
    WHERE rows > 0 AND (kind = TD_KIND_MONITOR OR kind IN TD_DUMPED)
)
SELECT metric_id, metric_name, max(kind IN TD_DUMPED),
       ifnull((SELECT name FROM pragma_table_info('trend_data', 'main') AS c
               WHERE NOT pk AND EXISTS (SELECT 1 FROM recorded AS o
                                        WHERE o.metric_id = r.metric_id
                                          AND o.statistics >> (c.cid - 4) & 1)
               ORDER BY cid), 'norm')
FROM recorded AS r JOIN main.monitoring_metrics USING (metric_id)
GROUP BY metric_id ORDER BY metric_id

-- name: describe_tensor
SELECT iif(d.seq ISNULL, target_name, ifnull(i.name, target_name)), i.layer, k.text,
       vpp_stage, micro_step, d.seq
FROM main.trend_data AS d
CROSS JOIN main.monitoring_targets USING (target_id)
LEFT JOIN main.items AS i USING (item_id)
LEFT JOIN main.dump_entries AS e USING (rank, step, seq, source_id)
LEFT JOIN main.texts AS k ON k.text_id = e.key_id
WHERE (d.rank, d.step, d.target_id, d.metric_id) = (?1, ?2, ?3, ?4)
