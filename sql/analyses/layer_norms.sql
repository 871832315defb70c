-- trend_layer_norms([options]): how large the activations and gradients of each numbered block are,
-- beside those of the other blocks of its stack. It samples the first, middle and last step of some
-- ranks and takes the median, so neither a spike nor one odd rank counts.
--
-- threshold {sampled_ranks} = 8

-- name: layer_norms_columns
CREATE TABLE x (
    metric  TEXT,
    layer   TEXT,
    norm    REAL,    -- L2, over the block's tensors in one step
    typical REAL,    -- the median norm in its stack
    span    REAL,    -- the largest norm in its stack over the smallest; NULL if that is 0
    trend   REAL,    -- the rank correlation of norm and block number in its stack
    number  INTEGER, -- its place in its stack, from 1
    blocks  INTEGER, -- in its stack
    arg_options HIDDEN,
    PRIMARY KEY (metric, layer, arg_options)
) WITHOUT ROWID

-- name: layer_norms
WITH
metrics AS (
    SELECT * FROM main.monitoring_metrics
    WHERE metric_name IN ('forward', 'backward', 'parameters_grad', 'actv', 'actv_grad',
                          'grad_unreduced', 'grad_reduced')
),
sound AS MATERIALIZED (
    SELECT rank, step FROM main.coverage WHERE +metric_id IN (SELECT metric_id FROM metrics)
    GROUP BY rank, step HAVING sum(nan_rows) = 0
),
ranks AS (
    SELECT min(rank) AS rank
    FROM (SELECT rank, ntile({sampled_ranks}) OVER (ORDER BY rank) AS part
          FROM (SELECT DISTINCT rank FROM sound))
    GROUP BY part
),
steps AS (
    SELECT step
    FROM (SELECT step, row_number() OVER (ORDER BY step) AS nth, count(*) OVER () AS n
          FROM (SELECT DISTINCT step FROM sound))
    WHERE nth IN (1, (n + 1) / 2, n)
),
-- Of a dump, only what modules give counts.
module_items AS (
    SELECT item_id FROM main.items
    WHERE layer NOTNULL AND role IN ('output', 'grad') AND (name GLOB 'Module.*' OR name GLOB 'Cell.*')
),
samples AS (
    SELECT metric_id, layer, trend_l2(d.norm) AS norm
    FROM main.trend_data AS d CROSS JOIN main.items AS i USING (item_id)
    WHERE (rank, step) IN (SELECT * FROM sound WHERE +step IN steps AND +rank IN ranks)
      AND (seq ISNULL OR +d.item_id IN module_items)
      AND +metric_id IN (SELECT metric_id FROM metrics) AND d.norm < 9e999 AND layer NOTNULL
    GROUP BY rank, step, metric_id, layer
),
layers AS (
    SELECT metric_id, layer, rtrim(layer, '0123456789') AS stack, trend_median(norm) AS norm
    FROM samples GROUP BY metric_id, layer
),
numbered AS (
    SELECT *, row_number() OVER (stacks ORDER BY length(layer), layer) AS number,
           rank() OVER (stacks ORDER BY norm) AS size
    FROM layers WINDOW stacks AS (PARTITION BY metric_id, stack)
)
SELECT metric_name, layer, norm, trend_median(norm) OVER stacks,
       max(norm) OVER stacks / min(norm) OVER stacks, trend_corr(size, number) OVER stacks,
       number, count(*) OVER stacks
FROM numbered JOIN metrics USING (metric_id)
WINDOW stacks AS (PARTITION BY metric_id, stack)
ORDER BY metric_name, stack, number
