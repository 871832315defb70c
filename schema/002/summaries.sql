-- Format 2, continued: trend_data added up in three ways. Every write keeps them current.

-- name: format_2_summaries
-- One row per rank, step and metric. The other two tables have the same figures.
CREATE TABLE step_summary (
    rank      INTEGER NOT NULL,
    step      INTEGER NOT NULL,
    metric_id INTEGER NOT NULL,
    metric    TEXT NOT NULL,
    tensors   INTEGER NOT NULL, -- rows of trend_data
    norm      REAL,             -- the root sum of squares of their norms; NULL if none has one
    max_norm  REAL,
    with_nan  INTEGER NOT NULL,
    with_inf  INTEGER NOT NULL,
    at_max    INTEGER NOT NULL, -- the rows whose norm is max_norm
    PRIMARY KEY (rank, step, metric_id)
) WITHOUT ROWID;

-- One row per step, metric and layer, over all ranks. The rows outside any layer have one too.
CREATE TABLE layer_summary (
    step      INTEGER NOT NULL,
    layer     TEXT,
    metric_id INTEGER NOT NULL,
    metric    TEXT NOT NULL,
    tensors   INTEGER NOT NULL,
    norm      REAL,
    max_norm  REAL,
    with_nan  INTEGER NOT NULL,
    with_inf  INTEGER NOT NULL,
    at_max    INTEGER NOT NULL
);
CREATE INDEX main.layer_summary_by_step ON layer_summary (step, metric_id, layer);

-- One row per target and metric, over all ranks and steps.
CREATE TABLE target_summary (
    target_id  INTEGER NOT NULL,
    metric_id  INTEGER NOT NULL,
    metric     TEXT NOT NULL,
    target     TEXT NOT NULL,
    vpp_stage  INTEGER NOT NULL,
    micro_step INTEGER NOT NULL,
    tensors    INTEGER NOT NULL,
    norm       REAL,
    max_norm   REAL,
    with_nan   INTEGER NOT NULL,
    with_inf   INTEGER NOT NULL,
    at_max     INTEGER NOT NULL,
    PRIMARY KEY (target_id, metric_id)
) WITHOUT ROWID;

-- The rows that have lost their greatest norm to a removal. They exist only during a write.
CREATE INDEX main.stale_step_summary ON step_summary (rank) WHERE at_max = 0 AND max_norm NOTNULL;
CREATE INDEX main.stale_layer_summary ON layer_summary (step) WHERE at_max = 0 AND max_norm NOTNULL;
CREATE INDEX main.stale_target_summary ON target_summary (target_id)
WHERE at_max = 0 AND max_norm NOTNULL;
