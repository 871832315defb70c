-- Format 2: the dumps of PyTorch's flight recorder, which tell no training step.

-- name: format_2_flight_recorder
-- One row per collective, send or receive that was still in a rank's ring buffer.
CREATE TABLE flight_entries (
    rank           INTEGER NOT NULL,
    record_id      INTEGER NOT NULL, -- counts the rank's entries from 0, the overwritten ones too
    comm_group     TEXT NOT NULL,    -- the name that all members give the process group
    source_id      INTEGER NOT NULL
);
CREATE INDEX main.flight_entries_by_rank ON flight_entries (rank);
