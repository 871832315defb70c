-- The columns of trend_calls and trend_idle. docs/time.md explains them.

-- name: calls_columns
CREATE TABLE x (
    rank           INTEGER,
    step           INTEGER,
    id             INTEGER,
    parent_id      INTEGER,
    depth          INTEGER,
    kind           TEXT,
    name           TEXT,
    module         TEXT,
    source         TEXT,
    dur_ns         INTEGER,
    self_ns        INTEGER,
    device_ns      INTEGER,
    self_device_ns INTEGER,
    start_ns       INTEGER,
    thread         TEXT,
    module_path    TEXT,
    is_backward    INTEGER,
    arg_options HIDDEN,
    PRIMARY KEY (id, arg_options)
) WITHOUT ROWID

-- name: idle_columns
CREATE TABLE x (
    rank         INTEGER,
    step         INTEGER,
    device       INTEGER,
    start_ns     INTEGER,
    dur_ns       INTEGER,
    cause        TEXT,
    name         TEXT,
    op           TEXT,
    module       TEXT,
    source       TEXT,
    waiting_ns   INTEGER,
    busy_ns      INTEGER,
    call_id      INTEGER,
    next_id      INTEGER,
    next_dur_ns  INTEGER,
    arg_options HIDDEN,
    PRIMARY KEY (next_id, arg_options)
) WITHOUT ROWID
