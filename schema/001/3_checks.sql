-- Format 1, continued: the results of msprobe's API accuracy checker and of its free benchmark.
-- Each table joins to the view ops by rank, step and op. `extra` is JSON: the cells that have no
-- column, or are not numbers.

-- name: format_1_checks
-- One row per API and direction that the accuracy checker tried.
CREATE TABLE api_checks (
    rank      INTEGER NOT NULL,
    step      INTEGER NOT NULL,
    op        TEXT,          -- Torch.exp.0.forward
    api       TEXT NOT NULL, -- Torch.exp.0
    direction TEXT,          -- forward or backward
    status    TEXT,          -- pass, warning, error or SKIP
    message   TEXT,          -- of the API, so the same in both directions
    extra     TEXT,
    source_id INTEGER NOT NULL
);
CREATE INDEX main.api_checks_by_op ON api_checks (rank, step, op);

-- One row per output that the accuracy checker compared with the CPU's.
-- A metric is NULL if it was not computed, or was NaN.
CREATE TABLE api_check_outputs (
    rank                 INTEGER NOT NULL,
    step                 INTEGER NOT NULL,
    op                   TEXT,
    api                  TEXT NOT NULL,
    direction            TEXT,
    name                 TEXT NOT NULL, -- Torch.exp.0.forward.output.0
    status               TEXT,
    message              TEXT,
    dtype                TEXT,          -- on the device
    golden_dtype         TEXT,
    shape                TEXT,          -- JSON
    cosine               REAL,
    max_abs_err          REAL,
    within_1e2           REAL,          -- shares of elements with a relative error under 0.01,
    within_1e3           REAL,          -- 0.001
    within_1e4           REAL,          -- and 0.0001
    mismatch_rate        REAL,          -- of outputs that must match exactly
    error_balance        REAL,
    rmse                 REAL,
    small_value_err_rate REAL,
    max_rel_err          REAL,
    mean_rel_err         REAL,
    nonfinite_err_rate   REAL,
    rel_err_rate         REAL,
    abs_err_rate         REAL,
    max_ulp_err          REAL,
    mean_ulp_err         REAL,
    ulp_err_rate         REAL,          -- the share of elements over the ULP limit
    extra                TEXT,
    source_id            INTEGER NOT NULL
);
CREATE INDEX main.api_check_outputs_by_op ON api_check_outputs (rank, step, op);

-- One row per output that moved too much when the free benchmark perturbed the API's input.
CREATE TABLE free_benchmark (
    rank         INTEGER NOT NULL,
    step         INTEGER NOT NULL,
    op           TEXT,
    api          TEXT,
    direction    TEXT,
    perturbation TEXT,    -- such as improve_precision or add_noise
    output_index INTEGER,
    dtype        TEXT,
    shape        TEXT,    -- JSON
    max_rel      REAL,    -- the worst ratio between the two outputs, minus 1
    extra        TEXT,
    source_id    INTEGER NOT NULL
);
CREATE INDEX main.free_benchmark_by_op ON free_benchmark (rank, step, op);
