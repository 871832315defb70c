-- trend_checks([options]): what a diagnosis can check with the data at hand, and what it cannot. A
-- kind of finding adds one row to `checks`.
--
-- threshold {steps_for_spikes} = 3
-- threshold {steps_for_drift} = 6
-- threshold {steps_for_replicas} = 4
-- threshold {steps_for_parameters} = 10
-- threshold {signed_share} = 0.05
--     The ratios of a loss that is negative more often mean nothing.
-- threshold {least_moment} = 1e-5
--     Monitor v1 rounds to six decimal places, which hides the fall of a smaller second moment.

-- name: checks_columns
CREATE TABLE x (
    name       TEXT,
    is_checked INTEGER,
    needs      TEXT, -- the data that it takes
    arg_options HIDDEN,
    PRIMARY KEY (name, arg_options)
) WITHOUT ROWID

-- name: checks
WITH
-- No check takes more steps than those of parameters, so no more are counted.
recorded AS MATERIALIZED (
    SELECT kind, metric_name AS metric, min(first_rank) < max(last_rank) AS has_ranks,
           (SELECT count(*) FROM (SELECT DISTINCT step FROM main.coverage AS c
                                  WHERE c.metric_id = r.metric_id AND c.kind = r.kind
                                  LIMIT {steps_for_parameters})) AS steps,
           kind = TD_KIND_MONITOR OR kind IN TD_DUMPED AS has_tensors
    FROM (SELECT metric_id, kind, min(rank) AS first_rank, max(rank) AS last_rank
          FROM main.coverage GROUP BY metric_id, statistics, kind) AS r
    JOIN main.monitoring_metrics USING (metric_id) GROUP BY kind, metric_id
),
-- The series tell which quantities are worth a search, and that ends at the first value.
logged AS MATERIALIZED (
    SELECT quantity FROM (SELECT DISTINCT quantity FROM main.curve_series) AS s
    WHERE quantity NOTNULL AND EXISTS (SELECT 1 FROM main.curves WHERE quantity = s.quantity)
),
checks (name, is_checked, needs) AS (
    VALUES
    ('a NaN in the loss', 'loss' IN logged, 'a log, an event file or a table with the loss'),
    ('spikes and divergence of the loss',
     (SELECT avg(value < 0) <= {signed_share} AND count(*) >= {steps_for_spikes}
      FROM main.curve_points
      WHERE (+source_id, +series) IN (SELECT source_id, series FROM main.curve_series
                                      WHERE quantity = 'loss')),
     printf('%d logged steps of a loss that is not negative', {steps_for_spikes})),
    ('stalls and slowdowns', 'step_time' IN logged OR 'throughput' IN logged,
     'a log with the step time or the throughput'),
    ('NaN and infinity in tensors', EXISTS (SELECT 1 FROM recorded WHERE has_tensors),
     'a dump or a monitor'),
    ('spikes', EXISTS (SELECT 1 FROM recorded WHERE has_tensors AND steps >= {steps_for_spikes}),
     printf('%d steps of a dump or a monitor', {steps_for_spikes})),
    ('drift', EXISTS (SELECT 1 FROM recorded WHERE has_tensors AND steps >= {steps_for_drift}),
     printf('%d steps of a dump or a monitor', {steps_for_drift})),
    ('odd ranks', EXISTS (SELECT 1 FROM recorded WHERE has_tensors AND has_ranks),
     'a dump or a monitor of two ranks'),
    ('replicas that part',
     EXISTS (SELECT 1 FROM recorded WHERE (metric GLOB 'param_*' OR metric = 'grad_reduced')
                                      AND has_ranks AND steps >= {steps_for_replicas}),
     printf('%d steps of the monitor''s param_distribution or wg_distribution, on two ranks',
            {steps_for_replicas})),
    ('gradients that stop',
     EXISTS (SELECT 1 FROM recorded WHERE metric GLOB 'grad_*' AND steps >= {steps_for_parameters}),
     printf('%d steps of the monitor''s wg_distribution', {steps_for_parameters})),
    ('weights that do not move',
     (SELECT max(metric GLOB 'grad_*') AND max(metric GLOB 'param_*') FROM recorded
      WHERE steps >= {steps_for_parameters}),
     printf('%d steps of the monitor''s param_distribution and wg_distribution',
            {steps_for_parameters})),
    ('lost optimizer state',
     EXISTS (SELECT 1 FROM recorded WHERE metric = 'exp_avg_sq' AND steps > 1)
     AND EXISTS (SELECT 1 FROM main.step_summary
                 WHERE metric = 'exp_avg_sq' AND max_norm >= {least_moment}),
     'the monitor''s mv_distribution, with enough ndigits to show exp_avg_sq'),
    ('vanishing and exploding layers',
     EXISTS (SELECT 1 FROM main.items WHERE layer NOTNULL)
     AND EXISTS (SELECT 1 FROM recorded WHERE has_tensors AND metric NOT GLOB 'param_*'
                                          AND metric NOT GLOB 'exp_avg*'),
     'the activations or gradients of numbered blocks'),
    ('the range of float16',
     EXISTS (SELECT 1 FROM main.forms WHERE dtype NOTNULL)
     AND EXISTS (SELECT 1 FROM recorded WHERE has_tensors),
     'a dump, or a monitor that records dtypes'),
    ('slow ranks', (SELECT count(DISTINCT rank) > 1 FROM main.comm_ops),
     'the profiles of two ranks, with their collectives'),
    ('idle devices', EXISTS (SELECT 1 FROM main.step_breakdown), 'a profile with device work'),
    ('slow data loaders', EXISTS (SELECT 1 FROM recorded WHERE kind = TD_KIND_PROFILE),
     'a profile'),
    ('hangs', EXISTS (SELECT 1 FROM recorded WHERE kind = TD_KIND_FLIGHT_RECORDER),
     'the dumps of PyTorch''s flight recorder'),
    ('the accuracy of APIs', EXISTS (SELECT 1 FROM main.api_checks),
     'the results of msprobe''s accuracy check'),
    ('missing ranks, steps and files', EXISTS (SELECT 1 FROM recorded), 'any data')
)
SELECT name, ifnull(is_checked, 0), needs FROM checks
