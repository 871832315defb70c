-- Format 1, continued: profiles. Times are integer nanoseconds, and work outside any step has
-- step -1. Every table here loses a profile's rows when that profile is replaced.

-- name: format_1_profile
-- The events of a source have the ids from first_id to last_id.
CREATE TABLE profiles (
    source_id INTEGER PRIMARY KEY REFERENCES sources (source_id),
    first_id  INTEGER NOT NULL,
    last_id   INTEGER NOT NULL
);

CREATE TABLE event_types (
    type_id  INTEGER PRIMARY KEY,
    name     TEXT NOT NULL,
    kind     TEXT NOT NULL,
    op_type  TEXT NOT NULL,
    category TEXT
);
CREATE INDEX main.event_types_by_name ON event_types (name);

CREATE TABLE lanes (
    lane_id INTEGER PRIMARY KEY,
    process TEXT NOT NULL,
    thread  TEXT NOT NULL,
    pid     TEXT NOT NULL,
    tid     TEXT NOT NULL,
    label   TEXT
);
CREATE INDEX main.lanes_by_id ON lanes (tid, pid);

CREATE TABLE profile_events (
    id        INTEGER PRIMARY KEY,
    rank      INTEGER NOT NULL,
    step      INTEGER NOT NULL,
    type_id   INTEGER NOT NULL, -- event_types
    lane_id   INTEGER NOT NULL, -- lanes
    start_ns  INTEGER,
    dur_ns    INTEGER,
    args      TEXT,             -- JSON
    source_id INTEGER NOT NULL
);

-- More about the events that are kernels or copies.
CREATE TABLE task_details (
    id          INTEGER PRIMARY KEY,
    device      INTEGER,
    stream      INTEGER,
    task_id     INTEGER,
    core        TEXT,
    shapes      TEXT,
    dtypes      TEXT,
    launched_by TEXT,
    launcher_id INTEGER -- that operator's event
);

-- More about the events that are mstx marks or ranges.
CREATE TABLE mark_details (
    id              INTEGER PRIMARY KEY,
    domain          TEXT,
    device_start_ns INTEGER,
    device_dur_ns   INTEGER
);

-- More about the events that are collectives, whose collective_id is their own, or their tasks.
CREATE TABLE comm_details (
    id            INTEGER PRIMARY KEY,
    collective_id INTEGER,
    device        INTEGER,
    stream        INTEGER,
    launched_by   TEXT,
    launcher_id   INTEGER,
    comm_group    TEXT,
    bytes         INTEGER,
    src           INTEGER, -- a position within the group, as is dst
    dst           INTEGER,
    plane         INTEGER,
    transport     TEXT,
    link_type     TEXT,
    rdma_type     TEXT,
    transit_ns    INTEGER, -- these four as communication.json reports them
    wait_ns       INTEGER,
    sync_ns       INTEGER,
    idle_ns       INTEGER
);

-- One row per sample of a counter's series.
CREATE TABLE counters (
    rank      INTEGER NOT NULL,
    process   TEXT,
    name      TEXT,
    time_ns   INTEGER,
    value     REAL,
    series    TEXT,
    label     TEXT,
    step      INTEGER NOT NULL,
    source_id INTEGER NOT NULL
);

-- One row per sample of a component's memory.
CREATE TABLE memory_samples (
    rank            INTEGER NOT NULL,
    component       TEXT,
    time_ns         INTEGER,
    allocated_bytes INTEGER,
    reserved_bytes  INTEGER,
    device          INTEGER,
    record          TEXT, -- 'allocator', or 'module' for CANN's own modules
    step            INTEGER NOT NULL,
    source_id       INTEGER NOT NULL
);
CREATE INDEX main.memory_samples_by_source ON memory_samples (source_id);

-- One row per block of memory that an operator took. dur_ns is NULL while it is held.
CREATE TABLE allocations (
    rank      INTEGER NOT NULL,
    step      INTEGER NOT NULL,
    name      TEXT,
    bytes     INTEGER,
    start_ns  INTEGER,
    dur_ns    INTEGER,
    device    INTEGER,
    source_id INTEGER NOT NULL
);

-- The lines of communication_matrix.json, where the timeline is cut short or has no tasks.
CREATE TABLE reported_links (
    rank       INTEGER NOT NULL,
    step       INTEGER NOT NULL,
    comm_group TEXT,
    src        INTEGER,
    dst        INTEGER,
    transport  TEXT,
    bytes      INTEGER,
    transit_ns INTEGER,
    source_id  INTEGER NOT NULL
);

-- The global rank at each position of a group, where the profile of `rank` lists them.
CREATE TABLE group_members (
    comm_group  TEXT,
    position    INTEGER,
    member_rank INTEGER,
    rank        INTEGER NOT NULL,
    step        INTEGER NOT NULL,
    source_id   INTEGER NOT NULL
);

-- The rest is derived by each load. They are tables because an aggregate in a view has no type.

-- The finished events of each type in each step.
CREATE TABLE event_totals (
    source_id INTEGER NOT NULL,
    rank      INTEGER NOT NULL,
    step      INTEGER NOT NULL,
    type_id   INTEGER NOT NULL,
    count     INTEGER NOT NULL,
    total_ns  INTEGER NOT NULL,
    min_ns    INTEGER NOT NULL,
    max_ns    INTEGER NOT NULL,
    spread    REAL NOT NULL,    -- the sum of the squared distances from the mean
    first_ns  INTEGER NOT NULL, -- the earliest start
    PRIMARY KEY (source_id, rank, step, type_id)
) WITHOUT ROWID;

-- One row per rank and type of compute kernel.
CREATE TABLE op_stats (
    rank     INTEGER NOT NULL,
    op_type  TEXT NOT NULL,
    count    INTEGER,
    total_ns INTEGER,
    min_ns   INTEGER,
    max_ns   INTEGER,
    mean_ns  REAL
);

-- One row per rank, level and host API.
CREATE TABLE api_stats (
    rank         INTEGER NOT NULL,
    level        TEXT,
    name         TEXT NOT NULL,
    count        INTEGER,
    total_ns     INTEGER,
    min_ns       INTEGER,
    max_ns       INTEGER,
    mean_ns      REAL,
    variance_ns2 REAL
);

-- One row per rank and step that has kernels or collectives.
CREATE TABLE step_breakdown (
    rank                   INTEGER NOT NULL,
    step                   INTEGER NOT NULL,
    computing_ns           INTEGER,
    communication_ns       INTEGER,
    overlapped_ns          INTEGER,
    comm_not_overlapped_ns INTEGER,
    free_ns                INTEGER,
    stage_ns               INTEGER,
    bubble_ns              INTEGER,
    preparing_ns           INTEGER,
    source_id              INTEGER NOT NULL
);

-- One row per transfer of a collective.
CREATE TABLE comm_transfers (
    collective_id INTEGER NOT NULL,
    plane         INTEGER,
    src           INTEGER,
    dst           INTEGER,
    transport     TEXT,
    bytes         INTEGER,
    start_ns      INTEGER,
    dur_ns        INTEGER
);
CREATE INDEX main.comm_transfers_by_collective ON comm_transfers (collective_id);

-- One row per collective, send or receive.
CREATE TABLE comm_ops (
    rank        INTEGER NOT NULL,
    step        INTEGER NOT NULL,
    name        TEXT,
    op_type     TEXT,
    comm_group  TEXT,
    start_ns    INTEGER,
    dur_ns      INTEGER,
    transit_ns  INTEGER,
    wait_ns     INTEGER,
    sync_ns     INTEGER,
    idle_ns     INTEGER,
    bytes       INTEGER,
    launched_by TEXT,
    id          INTEGER PRIMARY KEY -- of its event
);

-- One row per rank, step, group and link.
CREATE TABLE comm_matrix (
    rank         INTEGER NOT NULL,
    step         INTEGER NOT NULL,
    comm_group   TEXT,
    src_rank     INTEGER,
    dst_rank     INTEGER,
    transport    TEXT,
    bytes        INTEGER,
    transit_ns   INTEGER,
    gb_per_s     REAL,
    src_position INTEGER,
    dst_position INTEGER,
    source_id    INTEGER NOT NULL
);

-- One row per profiler event.
CREATE VIEW events AS
SELECT e.id, e.rank, e.step, t.kind, t.name, t.op_type, l.process, l.thread, e.start_ns, e.dur_ns,
       e.args, t.category, l.pid, l.tid, e.source_id
FROM profile_events AS e
JOIN event_types AS t USING (type_id)
JOIN lanes AS l USING (lane_id);

-- One row per compute kernel.
CREATE VIEW kernels AS
SELECT e.id, e.rank, e.step, t.name, t.op_type, d.device, d.core, d.stream, e.start_ns, e.dur_ns,
       d.shapes, d.dtypes, d.launched_by, d.launcher_id, d.task_id, e.args
FROM task_details AS d
JOIN profile_events AS e USING (id)
JOIN event_types AS t USING (type_id)
WHERE t.kind = 'kernel';

-- One row per mstx mark or range.
CREATE VIEW marks AS
SELECT e.rank, e.step, t.name AS message, d.domain, e.start_ns, e.dur_ns, d.device_start_ns,
       d.device_dur_ns, l.thread, e.id
FROM mark_details AS d
JOIN profile_events AS e USING (id)
JOIN event_types AS t USING (type_id)
JOIN lanes AS l USING (lane_id);
