-- The fault planted in nan-run can be found again. The counts were taken from the sample's files
-- with Python's json module.
.nullvalue NULL
SELECT json_extract(trend_load('tests/data/samples/nan-run'), '$.rows');
SELECT count(*) FROM load_warnings;
SELECT max_rank, min_step, max_step FROM global_stats;

.print -- step, entries
SELECT step, count(*) FROM ops GROUP BY step ORDER BY step;
.print -- step, tensors, with NaN, with an infinity
SELECT step, count(*), sum(has_nan), sum(has_inf) FROM tensors GROUP BY step ORDER BY step;

.print -- the first bad output of each rank
SELECT rank, min(seq), op FROM tensors
WHERE step = 1 AND role = 'output' AND (has_nan OR has_inf) GROUP BY rank ORDER BY rank;
SELECT parent FROM ops WHERE (rank, step, seq) = (2, 1, 48);

.print -- at the origin: role, shape, infinite norm, NaN mean, has_nan, has_inf
SELECT role, shape, norm = 9e999, mean IS NULL AND nan_mask = 8, has_nan, has_inf
FROM tensors WHERE (rank, step, seq) = (2, 1, 48) ORDER BY position;

.print -- the target of that output, and its tags
SELECT target, micro_step, max = 9e999, min = -9e999 FROM trends
WHERE (rank, step, metric, target, micro_step) = (2, 1, 'forward', 'Functional.linear.output.0', 7);
SELECT DISTINCT category, tag_name
FROM monitoring_targets JOIN tag_target_mapping USING (target_id) JOIN monitoring_tags USING (tag_id)
WHERE target_name = 'Functional.linear.output.0' ORDER BY 1;
PRAGMA foreign_key_check;
