-- The fault planted in spike-run can be found again: 2 ranks, 10 steps, 2 metrics, 19 parameters.
.parameter set :run tests/data/samples/spike-run
.print -- a part, then the rest, then nothing new
SELECT json_extract(trend_load(:run, json_object('ranks', 1, 'steps', '17-', 'strict', true)), '$.rows');
SELECT min(rank), min(step), count(*) FROM trends;
SELECT json_extract(trend_load(:run, NULL), '$.refused');
SELECT trend_load(:run, '{"threads": null}');

SELECT metric, count(*), count(DISTINCT target), sum(has_nan OR has_inf) FROM trends
GROUP BY metric ORDER BY metric;

.print -- before the reduction only rank 1 has the spike; after it, both
SELECT metric, rank, step, target, layer, printf('%.6f', norm), dtype, shape FROM trends
WHERE norm > 100 ORDER BY metric DESC, rank;

.print -- its stored tags follow the monitor rule
SELECT category, tag_name
FROM monitoring_targets
JOIN tag_target_mapping USING (target_id)
JOIN monitoring_tags USING (tag_id)
JOIN monitoring_metrics USING (metric_id)
WHERE target_name = 'layers.0.mlp.fc1.weight' AND metric_name = 'grad_reduced' ORDER BY 1, 2;
