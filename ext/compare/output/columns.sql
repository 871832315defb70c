-- The columns of the table-valued functions. Those of trend_compare are also the table `comparison`.

-- name: compare_columns
CREATE TABLE x (
    rank            INTEGER,
    step            INTEGER,
    seq             INTEGER,
    name            TEXT,
    golden_name     TEXT,
    status          TEXT,
    verdict         TEXT,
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
    role            TEXT,
    module          TEXT,
    ordinal         INTEGER,
    golden_rank     INTEGER,
    golden_step     INTEGER,
    golden_seq      INTEGER,
    arg_target  HIDDEN,
    arg_golden  HIDDEN,
    arg_options HIDDEN,
    PRIMARY KEY (step, rank, ordinal, arg_target, arg_golden, arg_options)
) WITHOUT ROWID

-- name: divergence_columns
CREATE TABLE x (
    rank      INTEGER,
    step      INTEGER,
    op        TEXT,
    name      TEXT,
    module    TEXT,
    source    TEXT,
    reason    TEXT,
    cause     TEXT,
    golden_op TEXT,
    seq       INTEGER,
    arg_target  HIDDEN,
    arg_golden  HIDDEN,
    arg_options HIDDEN,
    PRIMARY KEY (rank, arg_target, arg_golden, arg_options)
) WITHOUT ROWID

-- name: save_match
INSERT INTO main.comparison
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,
        ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
