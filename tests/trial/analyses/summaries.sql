-- trend_summaries([options]): a trial analysis, which gives the summary tables as a query sees them.

-- name: summaries_columns
CREATE TABLE x (
    name       TEXT,
    metric     TEXT,
    rank       INTEGER,
    step       INTEGER,
    layer      TEXT,
    target     TEXT,
    vpp_stage  INTEGER,
    micro_step INTEGER,
    tensors    INTEGER,
    max_norm   REAL,
    with_nan   INTEGER,
    with_inf   INTEGER,
    norm       REAL,
    arg_options HIDDEN,
    PRIMARY KEY (name, metric, rank, step, layer, target, vpp_stage, micro_step, arg_options)
) WITHOUT ROWID

-- name: summaries
SELECT 'step_summary', metric, rank, step, NULL, NULL, NULL, NULL,
       tensors, max_norm, with_nan, with_inf, norm
FROM main.step_summary
UNION ALL
SELECT 'layer_summary', metric, NULL, step, layer, NULL, NULL, NULL,
       tensors, max_norm, with_nan, with_inf, norm
FROM main.layer_summary
UNION ALL
SELECT 'target_summary', metric, NULL, NULL, NULL, target, vpp_stage, micro_step,
       tensors, max_norm, with_nan, with_inf, norm
FROM main.target_summary
ORDER BY 1, 2, 3, 4, 5, 6, 7, 8
