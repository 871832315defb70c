-- Format 1 of a trenddb file. Everything here is built-in SQL, so any tool can read the file.
-- The first six tables are msprobe's, with more columns; its Trend Analyzer reads them by name.

-- name: format_1
CREATE TABLE monitoring_metrics (
    metric_id   INTEGER PRIMARY KEY AUTOINCREMENT,
    metric_name TEXT UNIQUE NOT NULL
);

-- Ids rise in the order of first sight, which the Trend Analyzer takes for execution order.
CREATE TABLE monitoring_targets (
    target_id   INTEGER PRIMARY KEY AUTOINCREMENT,
    target_name TEXT NOT NULL,
    vpp_stage   INTEGER NOT NULL,
    micro_step  INTEGER NOT NULL DEFAULT 0,
    UNIQUE (target_name, vpp_stage, micro_step)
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
) WITHOUT ROWID;
CREATE INDEX main.tags_by_target ON tag_target_mapping (target_id);

-- One row per tensor and moment. A statistic is NULL if it was not computed, or was NaN.
-- There is no second index: it would nearly double the time of a load.
CREATE TABLE trend_data (
    rank                     INTEGER NOT NULL,
    step                     INTEGER NOT NULL,
    target_id                INTEGER NOT NULL REFERENCES monitoring_targets (target_id),
    metric_id                INTEGER NOT NULL REFERENCES monitoring_metrics (metric_id),
    norm                     REAL,
    max                      REAL,
    min                      REAL,
    mean                     REAL,
    zeros                    REAL,
    nans                     REAL,
    entropy                  REAL,
    softmax_max              REAL,
    sr                       REAL,
    kernel_norm              REAL,
    std_x                    REAL,
    jacobian                 REAL,
    proxy                    REAL,
    token_similarity         REAL,
    router_weight_similarity REAL,
    per_token_expert_entropy REAL,
    count                    REAL,              -- this and total are a profile's
    total                    REAL,
    nan_mask                 INTEGER DEFAULT 0, -- bit n: statistic n above was NaN; norm is bit 0
    has_nan                  INTEGER DEFAULT 0, -- an element of the tensor was NaN
    has_inf                  INTEGER DEFAULT 0, -- an element of the tensor was infinite
    source_id                INTEGER,           -- sources
    seq                      INTEGER,           -- dump_entries
    item_id                  INTEGER,           -- items
    form_id                  INTEGER,           -- forms
    checksum                 TEXT,
    extra                    TEXT,              -- JSON: what the file said that has no column
    PRIMARY KEY (rank, step, target_id, metric_id)
) WITHOUT ROWID;

-- One row. A load adds a column for each metric, which lists the statistics that it has.
CREATE TABLE global_stats (
    max_rank INTEGER DEFAULT 0,
    min_step INTEGER DEFAULT 0,
    max_step INTEGER DEFAULT 0
);
INSERT INTO main.global_stats DEFAULT VALUES;

-- A tensor as its file names it, before any mapping.
CREATE TABLE items (
    item_id   INTEGER PRIMARY KEY,
    name      TEXT,
    role      TEXT,
    layer     TEXT,
    data_name TEXT,   -- its file in dump_tensor_data
    position  INTEGER -- among the values of its entry, tensors or not, from 0
);
CREATE INDEX main.items_by_name ON items (name);

CREATE TABLE forms (
    form_id       INTEGER PRIMARY KEY,
    dtype         TEXT,
    shape         TEXT, -- JSON
    type          TEXT,
    sharding      TEXT, -- JSON: device_mesh, placements, layout, hsdp_shard_size
    requires_grad INTEGER
);
CREATE INDEX main.forms_by_shape ON forms (shape, dtype);

-- Keys, stacks and argument lists, each stored once.
CREATE TABLE texts (
    text_id INTEGER PRIMARY KEY,
    text    TEXT UNIQUE NOT NULL
);

-- One row per call of a module or an API. The four ids after source_id refer to texts.
CREATE TABLE dump_entries (
    rank         INTEGER NOT NULL,
    step         INTEGER NOT NULL,
    seq          INTEGER NOT NULL,
    source_id    INTEGER NOT NULL,
    key_id       INTEGER,
    parent_id    INTEGER,
    stack_id     INTEGER,
    arguments_id INTEGER,
    micro_batch  INTEGER,
    is_recompute INTEGER,
    is_nan       INTEGER,
    PRIMARY KEY (rank, step, seq, source_id)
) WITHOUT ROWID;

-- One row per input file.
CREATE TABLE sources (
    source_id   INTEGER PRIMARY KEY,
    path        TEXT UNIQUE NOT NULL,
    format      TEXT,
    rank        INTEGER,
    rows        INTEGER NOT NULL DEFAULT 0, -- in trend_data
    status      TEXT NOT NULL,
    details     TEXT,    -- JSON: a dump's task, level, framework and pid
    bytes       INTEGER,
    modified_ns INTEGER, -- NULL makes the next load read the file again
    placing     INTEGER, -- digests of the options that shaped its rows: as_rank and step_offset,
    naming      INTEGER, -- the mapping,
    key_filter  INTEGER, -- and scope, list and only, or NULL if there were none
    ranks       TEXT,    -- those that were taken from it; NULL for all
    steps       TEXT,
    owner_id    INTEGER  -- the source that has the rows that this file contributed to
);
CREATE INDEX main.sources_by_owner ON sources (owner_id) WHERE owner_id NOTNULL;

-- The folder or file that one process wrote.
CREATE TABLE origins (
    origin_id INTEGER PRIMARY KEY,
    path      TEXT NOT NULL,
    started   INTEGER -- orders the starts of monitor v1 within a year
);
CREATE INDEX main.origins_by_path ON origins (path);

-- What each source holds. It keeps two runs apart, and spares summaries a scan of trend_data.
CREATE TABLE coverage (
    rank       INTEGER NOT NULL,
    step       INTEGER NOT NULL,
    metric_id  INTEGER NOT NULL REFERENCES monitoring_metrics (metric_id),
    source_id  INTEGER NOT NULL REFERENCES sources (source_id),
    origin_id  INTEGER NOT NULL REFERENCES origins (origin_id),
    kind       INTEGER NOT NULL, -- 0 dump, 1 debug, 2 static graph, 3 monitor, 4 profile, 5-7 checks
    is_part    INTEGER NOT NULL, -- other files may hold more of the same, or of a profile's step -1
    rows       INTEGER NOT NULL,
    nan_rows   INTEGER NOT NULL,
    inf_rows   INTEGER NOT NULL,
    statistics INTEGER NOT NULL, -- those that occur, as in nan_mask
    PRIMARY KEY (rank, step, metric_id, source_id)
) WITHOUT ROWID;
CREATE INDEX main.coverage_by_source ON coverage (source_id);
CREATE INDEX main.coverage_by_metric
ON coverage (metric_id, statistics, kind, rank, step, rows, nan_rows, inf_rows);

-- The ranks and steps of coverage. Through them, `trends` seeks a target's rows one by one. By itself
-- SQLite would read twice as many pages for that, and with `rank = 3` every row of the rank.
CREATE TABLE rank_steps (
    rank INTEGER NOT NULL,
    step INTEGER NOT NULL,
    PRIMARY KEY (rank, step)
) WITHOUT ROWID;

CREATE TABLE source_warnings (
    source_id   INTEGER NOT NULL REFERENCES sources (source_id),
    kind        TEXT NOT NULL,
    byte_offset INTEGER,
    count       INTEGER NOT NULL,
    message     TEXT NOT NULL,
    PRIMARY KEY (source_id, kind)
) WITHOUT ROWID;

-- One row per row of trend_data.
CREATE VIEW trends AS
SELECT r.rank, r.step, m.metric_name AS metric, t.target_name AS target, t.vpp_stage, t.micro_step,
       i.layer,
       d.norm, d.max, d.min, d.mean, d.zeros, d.nans, d.entropy, d.softmax_max, d.sr,
       d.kernel_norm, d.std_x, d.jacobian, d.proxy, d.token_similarity,
       d.router_weight_similarity, d.per_token_expert_entropy, d.count, d.total,
       d.has_nan, d.has_inf, d.nan_mask, f.dtype, f.shape, d.extra, d.target_id, d.source_id
FROM rank_steps AS r
CROSS JOIN trend_data AS d USING (rank, step)
JOIN monitoring_targets AS t USING (target_id)
JOIN monitoring_metrics AS m USING (metric_id)
LEFT JOIN items AS i USING (item_id)
LEFT JOIN forms AS f USING (form_id);

-- One row per dumped tensor.
CREATE VIEW tensors AS
SELECT d.rank, d.step, d.seq, i.name, k.text AS op, m.metric_name AS metric, i.role, f.dtype,
       f.shape, d.max, d.min, d.mean, d.norm, d.has_nan, d.has_inf, d.checksum, f.requires_grad,
       d.target_id, i.layer, i.position, d.nan_mask, f.type, f.sharding, i.data_name, d.extra,
       d.source_id
FROM trend_data AS d
JOIN monitoring_metrics AS m USING (metric_id)
LEFT JOIN dump_entries AS e USING (rank, step, seq, source_id)
LEFT JOIN texts AS k ON k.text_id = e.key_id
LEFT JOIN items AS i USING (item_id)
LEFT JOIN forms AS f USING (form_id)
WHERE d.seq IS NOT NULL;

-- One row per dump entry.
CREATE VIEW ops AS
SELECT e.rank, e.step, e.seq, k.text AS op, p.text AS parent, e.micro_batch, s.text AS stack,
       a.text AS arguments, e.is_recompute, e.is_nan, e.source_id
FROM dump_entries AS e
LEFT JOIN texts AS k ON k.text_id = e.key_id
LEFT JOIN texts AS p ON p.text_id = e.parent_id
LEFT JOIN texts AS s ON s.text_id = e.stack_id
LEFT JOIN texts AS a ON a.text_id = e.arguments_id;

-- One row per kind of trouble in a file. The offset and message are those of its first case.
CREATE VIEW load_warnings AS
SELECT s.path, w.byte_offset, w.kind, w.count, w.message
FROM source_warnings AS w
JOIN sources AS s USING (source_id);
