-- Format 1, continued: the result of the latest `trenddb compare --save`.

-- name: format_1_comparison
-- One row per row of trend_compare, with this file as the target.
CREATE TABLE comparison (
    rank            INTEGER NOT NULL,
    step            INTEGER NOT NULL,
    seq             INTEGER,
    name            TEXT,
    golden_name     TEXT,
    status          TEXT NOT NULL,
    verdict         TEXT NOT NULL,
    msprobe_verdict TEXT,
    reason          TEXT,
    max_diff        REAL,
    max_rel_diff    REAL,
    min_diff        REAL,
    min_rel_diff    REAL,
    mean_diff       REAL,
    mean_rel_diff   REAL,
    norm_diff       REAL,
    norm_rel_diff   REAL,
    cosine          REAL,
    euc_dist        REAL,
    max_abs_err     REAL,
    max_rel_err     REAL,
    within_1e3      REAL,
    within_5e3      REAL,
    error           REAL,
    tolerance       REAL,
    op              TEXT,
    role            TEXT NOT NULL,
    module          TEXT,
    ordinal         INTEGER NOT NULL,
    golden_rank     INTEGER NOT NULL,
    golden_step     INTEGER NOT NULL,
    golden_seq      INTEGER,
    PRIMARY KEY (step, rank, ordinal)
) WITHOUT ROWID;
