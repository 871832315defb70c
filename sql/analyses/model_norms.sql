-- trend_model_norms([options]): the norm of all the gradients, or all the weights, of a rank in each
-- step, and how it moves. A step in which one of them is not finite has no row.
--
-- threshold {window} = 16
-- threshold {least_scaled_norm} = 100
--     A loss scaler begins at a thousand or more, and an unscaled gradient at about 1.
-- threshold {largest_float16} = 65504.0

-- name: model_norms_columns
CREATE TABLE x (
    rank          INTEGER,
    step          INTEGER,
    metric        TEXT,
    norm          REAL,    -- L2, over the tensors
    tensors       INTEGER,
    median_tensor REAL,    -- the median of their norms
    usual         REAL,    -- the median norm of the steps before; in the first, that of the second
    lowest        REAL,    -- the lowest of those
    previous      REAL,    -- the last of those
    number        INTEGER, -- its place among the steps of its rank and metric, from 1
    steps         INTEGER, -- their count
    is_scaled     INTEGER, -- these gradients carry a loss scale
    layout        INTEGER, -- the same on the ranks that have the same names and shapes
    arg_options HIDDEN,
    PRIMARY KEY (rank, step, metric, arg_options)
) WITHOUT ROWID

-- name: model_norms
WITH
metrics AS MATERIALIZED (
    SELECT * FROM main.monitoring_metrics
    WHERE metric_name IN ('grad_unreduced', 'grad_reduced', 'parameters_grad', 'actv_grad',
                          'backward', 'param_origin', 'param_updated')
),
-- As in trend_spikes, the largest magnitude stands in for a norm that is absent or overflowed.
totals AS (
    SELECT rank, step, metric_id,
           trend_l2(CASE WHEN norm < 9e999 THEN norm
                         WHEN norm NOTNULL
                         THEN ifnull(max(abs(max), abs(min), {largest_float16}), norm)
                         ELSE coalesce(max(abs(max), abs(min)), max, min, mean) END) AS norm,
           sum(target_id * (1 + ifnull(form_id, 0))) AS layout,
           count(*) AS tensors, trend_median(nullif(norm, 0)) AS median_tensor
    FROM main.trend_data WHERE +metric_id IN (SELECT metric_id FROM metrics)
    GROUP BY rank, step, metric_id HAVING NOT max(has_nan OR has_inf)
)
SELECT rank, step, metric_name, norm, tensors, median_tensor,
       coalesce(trend_median(norm) OVER before, lead(norm) OVER steps, norm),
       min(norm) OVER before, lag(norm) OVER steps,
       row_number() OVER steps, count(*) OVER (PARTITION BY rank, metric_id),
       metric_name NOT GLOB 'param_*' AND first_value(norm) OVER steps >= {least_scaled_norm},
       layout
FROM totals JOIN metrics USING (metric_id) WHERE norm NOTNULL
WINDOW steps AS (PARTITION BY rank, metric_id ORDER BY step),
       before AS (steps ROWS BETWEEN {window} PRECEDING AND 1 PRECEDING)
