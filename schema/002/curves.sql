-- Format 2, continued: the curves that trainers log, such as the loss. The latest value of each
-- name and step is also a row of trend_data, in the column mean, under the metric 'curve'.

-- name: format_2_curves
-- One row per rank and launch of the trainer in a file. `launch` counts within the file, from 1.
CREATE TABLE curve_launches (
    source_id   INTEGER NOT NULL,
    rank        INTEGER NOT NULL,
    launch      INTEGER NOT NULL,
    started     TEXT,          -- orders the files of one format; NULL if the file does not tell
    path_order  TEXT NOT NULL, -- and then this does
    folder      TEXT NOT NULL,
    voids_from  INTEGER,       -- from this step on, it voids what the folder's earlier launches logged
    attempt     INTEGER,       -- these three are derived from all launches of the rank
    precedence  INTEGER,       -- the value of the launch with the highest is the latest
    voided_from INTEGER,
    PRIMARY KEY (source_id, rank, launch)
) WITHOUT ROWID;
CREATE INDEX main.curve_launches_by_rank ON curve_launches (rank);

-- One row per launch and name. `series` counts within the file.
CREATE TABLE curve_series (
    source_id INTEGER NOT NULL,
    series    INTEGER NOT NULL,
    rank      INTEGER NOT NULL,
    launch    INTEGER NOT NULL,
    name      TEXT NOT NULL,
    quantity  TEXT,
    meaning   TEXT,
    PRIMARY KEY (source_id, series)
) WITHOUT ROWID;
CREATE INDEX main.curve_series_by_name ON curve_series (name);

-- One row per logged value. `position` counts within the file.
CREATE TABLE curve_points (
    rank      INTEGER NOT NULL,
    step      INTEGER NOT NULL,
    source_id INTEGER NOT NULL,
    position  INTEGER NOT NULL,
    series    INTEGER NOT NULL,
    value     REAL,
    is_nan    INTEGER NOT NULL,
    samples   INTEGER, -- what a series such as 'lm loss vs samples' gave for its step
    is_latest INTEGER NOT NULL DEFAULT 1,
    PRIMARY KEY (rank, step, source_id, position)
) WITHOUT ROWID;

-- Where a load with the option follow goes on reading a file that has grown.
CREATE TABLE resume_points (
    source_id   INTEGER PRIMARY KEY,
    byte_offset INTEGER NOT NULL,
    digest      INTEGER NOT NULL, -- of the file's first bytes, and of the last before the offset
    reread_step INTEGER,          -- its rows are read again from there
    state       TEXT NOT NULL     -- what its reader knew there
);

-- One row per logged value, repeats included. docs/curves.md explains the columns.
CREATE VIEW curves AS
SELECT p.rank, p.step, s.name, s.quantity, p.value, p.is_nan, l.attempt, p.is_latest, s.meaning,
       p.position, p.source_id
FROM curve_points AS p
CROSS JOIN curve_series AS s ON s.source_id = p.source_id AND s.series = p.series
CROSS JOIN curve_launches AS l ON l.source_id = s.source_id AND l.rank = s.rank AND l.launch = s.launch
WHERE p.samples ISNULL
UNION ALL
SELECT p.rank, p.samples, s.name, s.quantity, p.value, p.is_nan, l.attempt, p.is_latest, s.meaning,
       p.position, p.source_id
FROM curve_points AS p
CROSS JOIN curve_series AS s ON s.source_id = p.source_id AND s.series = p.series
CROSS JOIN curve_launches AS l ON l.source_id = s.source_id AND l.rank = s.rank AND l.launch = s.launch
WHERE p.samples NOTNULL;
