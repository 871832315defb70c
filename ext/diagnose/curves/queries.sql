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

-- name: curve_rows
-- A row for each rank, run and step, with a value and a name for each td_logged. A file may hold
-- several runs, whose names then begin with "run - " or "folder|". A quantity that is logged under
-- several names, as by a log and an event file, is read from the one with the most values.
WITH
points AS NOT MATERIALIZED (
    SELECT rank, step, name, attempt, iif(is_nan OR abs(value) = 9e999, 9e999, value) AS value,
           iif(name GLOB '*batch[ _-]size', 'batch_size', meaning) AS meaning,
           substr(name, 1, max(instr(name, ' - '), instr(name, '|'))) AS run
    FROM main.curves WHERE is_latest AND (meaning NOTNULL OR name GLOB '*batch[ _-]size')
),
chosen AS MATERIALIZED (
    SELECT rank, name, max(logged)
    FROM (SELECT rank, run, meaning, name, count(*) AS logged FROM points GROUP BY 1, 2, 3, 4)
    GROUP BY rank, run, meaning
),
steps AS (
    SELECT rank, run, step,
           ifnull(max(attempt) FILTER (WHERE meaning = 'loss'), max(attempt)) AS attempt,
           max(meaning = 'validation_loss') AS has_validation,
           max(value) FILTER (WHERE meaning = 'loss') AS loss,
           max(name) FILTER (WHERE meaning = 'loss') AS loss_name,
           max(value) FILTER (WHERE meaning = 'other_loss') AS other_loss,
           max(name) FILTER (WHERE meaning = 'other_loss' AND value = 9e999) AS other_name,
           max(value) FILTER (WHERE meaning = 'grad_norm') AS grad_norm,
           max(name) FILTER (WHERE meaning = 'grad_norm') AS grad_name,
           max(value) FILTER (WHERE meaning = 'loss_scale') AS scale,
           max(name) FILTER (WHERE meaning = 'loss_scale') AS scale_name,
           max(value) FILTER (WHERE meaning = 'step_time') AS seconds,
           max(name) FILTER (WHERE meaning = 'step_time') AS seconds_name,
           max(value) FILTER (WHERE meaning = 'throughput') AS throughput,
           max(name) FILTER (WHERE meaning = 'throughput') AS throughput_name,
           max(value) FILTER (WHERE meaning = 'batch_size') AS batch_size,
           max(value) FILTER (WHERE meaning = 'skipped_steps') AS skipped,
           max(value) FILTER (WHERE meaning = 'nan_steps') AS nans,
           max(name) FILTER (WHERE meaning = 'nan_steps') AS nans_name
    FROM points
    WHERE meaning = 'other_loss' OR (rank, name) IN (SELECT rank, name FROM chosen)
    GROUP BY rank, run, step
)
-- Steps rightly take longer as a batch is ramped up or responses grow, which a throughput allows for.
SELECT rank, run, step, attempt, has_validation,
       loss, loss_name, other_loss, other_name, grad_norm, grad_name, scale, scale_name,
       seconds, seconds_name,
       ifnull(1 / throughput, seconds / ifnull(batch_size, 1)), ifnull(throughput_name, seconds_name),
       skipped, NULL, nans, nans_name
FROM steps ORDER BY rank, run, step
