-- Format 2: the dumps of PyTorch's flight recorder, which tell no training step.

-- name: format_2_flight_recorder
-- One row per collective, send or receive that was still in a rank's ring buffer.
CREATE TABLE flight_entries (
    rank          INTEGER NOT NULL,
    record_id     INTEGER NOT NULL, -- counts the rank's entries from 0, the overwritten ones too
    comm_group    TEXT NOT NULL,    -- the name that all members give the process group
    pg_id         INTEGER,          -- the number that this rank gives it
    seq           INTEGER NOT NULL, -- counts the group's collectives
    p2p_seq       INTEGER,          -- counts this rank's sends and receives in the group
    backend       TEXT,             -- such as nccl or gloo
    op            TEXT NOT NULL,    -- such as all_reduce, send or recv
    peer_position INTEGER,          -- of a send or receive: the other side's place in the group
    state         TEXT,             -- scheduled, started or completed; gloo leaves it at the first
    retired       INTEGER,          -- 1 if the back end is done with it, also after a failure
    elements      INTEGER,          -- in all inputs
    input_sizes   TEXT,             -- these four are JSON, with an element for each tensor
    input_dtypes  TEXT,
    output_sizes  TEXT,
    output_dtypes TEXT,
    created_ns    INTEGER,          -- on the host's clock
    started_ns    INTEGER,          -- when the host noticed, or NULL
    completed_ns  INTEGER,
    timeout_ms    INTEGER,
    source_line   TEXT,             -- the innermost Python frame outside PyTorch
    stack_id      INTEGER,          -- texts: a JSON array of frames, innermost first
    source_id     INTEGER NOT NULL
);
CREATE INDEX main.flight_entries_by_rank ON flight_entries (rank, record_id);

-- One row per rank and process group that its dump describes.
CREATE TABLE flight_groups (
    rank        INTEGER NOT NULL,
    comm_group  TEXT NOT NULL, -- gloo describes only its latest group, under the name ''
    description TEXT,
    members_id  INTEGER,       -- texts: a JSON array of ranks, by their place in the group
    source_id   INTEGER NOT NULL
);
CREATE INDEX main.flight_groups_by_rank ON flight_groups (rank);

-- One row per rank and process group that it has used, even if the entries are gone.
CREATE TABLE flight_status (
    rank           INTEGER NOT NULL,
    pg_id          INTEGER NOT NULL,
    last_enqueued  INTEGER, -- a seq or a p2p_seq, whichever came last
    last_completed INTEGER,
    source_id      INTEGER NOT NULL
);
CREATE INDEX main.flight_status_by_rank ON flight_status (rank, pg_id);
