-- A trend database in msprobe's form, but with its mistyped foreign key mended.

-- name: msprobe_schema
-- The file gets its name only when it is complete, so it needs no journal.
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -32768;
BEGIN;
CREATE TABLE monitoring_targets (
    target_id   INTEGER PRIMARY KEY AUTOINCREMENT,
    target_name TEXT NOT NULL,
    vpp_stage   INTEGER NOT NULL,
    micro_step  INTEGER NOT NULL DEFAULT 0,
    UNIQUE (target_name, vpp_stage, micro_step)
);
CREATE TABLE monitoring_metrics (
    metric_id   INTEGER PRIMARY KEY AUTOINCREMENT,
    metric_name TEXT UNIQUE NOT NULL
);
CREATE TABLE monitoring_tags (
    tag_id    INTEGER PRIMARY KEY AUTOINCREMENT,
    tag_name  TEXT NOT NULL,
    category  TEXT NOT NULL,
    metric_id INTEGER NOT NULL REFERENCES monitoring_metrics (metric_id),
    UNIQUE (tag_name, category, metric_id)
);
CREATE TABLE tag_target_mapping (
    tag_id    INTEGER NOT NULL REFERENCES monitoring_tags (tag_id),
    target_id INTEGER NOT NULL REFERENCES monitoring_targets (target_id),
    PRIMARY KEY (tag_id, target_id)
);
CREATE TABLE trend_data (
    rank      INTEGER NOT NULL,
    step      INTEGER NOT NULL,
    target_id INTEGER NOT NULL REFERENCES monitoring_targets (target_id),
    metric_id INTEGER NOT NULL REFERENCES monitoring_metrics (metric_id),
    PRIMARY KEY (rank, step, target_id, metric_id)
) WITHOUT ROWID;

-- name: dump_global_stats
CREATE TABLE global_stats (
    max_rank INTEGER DEFAULT 0, min_step INTEGER DEFAULT 0, max_step INTEGER DEFAULT 0
);

-- name: monitor_global_stats
CREATE TABLE global_stats (
    min_step INTEGER DEFAULT 0, max_step INTEGER DEFAULT 0, max_rank INTEGER DEFAULT 0
);

-- name: set_extent
INSERT INTO global_stats (max_rank, min_step, max_step) VALUES (?1, ?2, ?3)
