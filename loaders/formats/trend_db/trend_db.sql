-- Reading a trend database of msprobe's.

-- name: msprobe_rows
-- Its statistics vary, so they are found by name among the last columns. The joins are outer, so
-- that a row without a target or metric is noticed.
SELECT d.rank, d.step, t.vpp_stage, t.micro_step, m.metric_name, t.target_name, d.*
FROM trend_data AS d
LEFT JOIN monitoring_targets AS t USING (target_id)
LEFT JOIN monitoring_metrics AS m USING (metric_id)
