-- The columns of trend_curve_events, and what it reads.

-- name: curve_event_columns
CREATE TABLE x (
    rank           INTEGER,
    step           INTEGER,
    kind           TEXT,
    name           TEXT,
    value          REAL,
    baseline       REAL,
    grad_ratio     REAL,
    peak_step      INTEGER,
    recovered_step INTEGER,
    points         INTEGER,
    sign           TEXT,
    place          INTEGER,
    arg_options HIDDEN,
    PRIMARY KEY (place, arg_options)
) WITHOUT ROWID

-- name: logged_series
-- A file may hold several runs, whose names then begin with "run - " or "folder|". A quantity that
-- is logged under several names, as by a log and an event file, is read from the one with the most
-- values. Only those are counted.
WITH
known AS MATERIALIZED (
    SELECT *, meaning <> 'other_loss' AND min(name) OVER alike < max(name) OVER alike AS has_rival
    FROM (SELECT rank, substr(name, 1, max(instr(name, ' - '), instr(name, '|'))) AS run,
                 source_id, series, name,
                 iif(name GLOB '*batch[ _-]size', 'batch_size', meaning) AS meaning, attempt
          FROM main.curve_series CROSS JOIN main.curve_launches USING (source_id, rank, launch))
    WHERE meaning NOTNULL WINDOW alike AS (PARTITION BY rank, run, meaning)
),
counts AS (
    SELECT source_id, series, count(*) AS points FROM main.curve_points
    WHERE rank IN (SELECT rank FROM known WHERE has_rival) AND is_latest
      AND (+source_id, +series) IN (SELECT source_id, series FROM known WHERE has_rival)
    GROUP BY source_id, series
),
totals AS (
    SELECT *, total(points) OVER (PARTITION BY rank, run, meaning, name) AS logged
    FROM known LEFT JOIN counts USING (source_id, series)
)
SELECT rank, run, source_id, series, name, meaning, attempt
FROM (SELECT *, first_value(name) OVER (PARTITION BY rank, run, meaning ORDER BY logged DESC, name)
                AS chosen
      FROM totals)
WHERE name = chosen OR NOT has_rival ORDER BY rank, run

-- name: logged_points
SELECT source_id, series, step, iif(is_nan OR value = -9e999, 9e999, value)
FROM main.curve_points WHERE rank = ?1 AND is_latest ORDER BY step
