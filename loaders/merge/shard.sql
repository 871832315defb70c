-- What a merge notes about a shard, on the shard's own connection and with the shard's own ids.

-- name: make_notes
-- The sources whose records are copied. A profile's events get ids that are greater by `shift`.
CREATE TABLE temp.taken (
    source_id INTEGER PRIMARY KEY,
    new_id    INTEGER NOT NULL,
    first_id  INTEGER,
    last_id   INTEGER,
    shift     INTEGER
);

-- Their rows of coverage that are not copied, because a later start of the job has them.
CREATE TABLE temp.superseded (
    rank      INTEGER,
    step      INTEGER,
    metric_id INTEGER,
    source_id INTEGER,
    PRIMARY KEY (rank, step, metric_id, source_id)
) WITHOUT ROWID;

-- The ranks and steps that they hold.
CREATE TABLE temp.taken_steps (rank INTEGER, step INTEGER, PRIMARY KEY (rank, step)) WITHOUT ROWID;

-- SQLite would take them for a million, and scan a whole table of the shard in each turn to build a
-- Bloom filter.
ANALYZE temp.sqlite_schema;
INSERT INTO temp.sqlite_stat1 (tbl, idx, stat) VALUES ('taken_steps', 'taken_steps', '1 1 1');
ANALYZE temp.sqlite_schema;

-- What their rows of trend_data use, if the shard has others too.
CREATE TABLE temp.used (
    target_id INTEGER,
    metric_id INTEGER,
    PRIMARY KEY (target_id, metric_id)
) WITHOUT ROWID;

-- One row for each lowest rank of a source, with its first step; at least one row.
CREATE VIEW temp.leading_ranks AS
SELECT rank, min(step) AS step
FROM (SELECT min(rank) AS rank, min(nullif(step, -1)) AS step FROM main.coverage GROUP BY source_id)
GROUP BY rank
UNION ALL
SELECT -1, NULL WHERE NOT EXISTS (SELECT 1 FROM main.coverage);

-- name: forget_notes
DELETE FROM temp.taken;
DELETE FROM temp.superseded;
DELETE FROM temp.taken_steps;
DELETE FROM temp.used;
