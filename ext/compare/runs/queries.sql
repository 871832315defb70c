-- The columns of trend_run_divergence, and what it reads.

-- name: run_divergence_columns
CREATE TABLE x (
    rank             INTEGER,
    step             INTEGER,
    metric           TEXT,
    target           TEXT,
    value            REAL,
    golden_value     REAL,
    reason           TEXT,
    first_difference INTEGER,
    mean_error       REAL,
    max_error        REAL,
    layer            TEXT,
    micro_step       INTEGER,
    place            INTEGER,
    arg_target HIDDEN,
    arg_golden HIDDEN,
    arg_options HIDDEN,
    PRIMARY KEY (place, arg_target, arg_golden, arg_options)
) WITHOUT ROWID

-- name: rank_pairs
-- Which rank writes a log depends on the job's layout, so two logs meet even if their ranks differ.
WITH
own (rank) AS MATERIALIZED (
    SELECT DISTINCT rank FROM target.coverage WHERE kind IN (TD_KIND_MONITOR, TD_KIND_CURVE)
),
other (rank) AS MATERIALIZED (
    SELECT DISTINCT rank FROM golden.coverage WHERE kind IN (TD_KIND_MONITOR, TD_KIND_CURVE)
)
SELECT rank, iif((SELECT count(*) FROM own) = 1 AND (SELECT count(*) FROM other) = 1,
                 (SELECT rank FROM other), rank)
FROM own ORDER BY rank

-- name: series_value
-- A curve has only a mean.
iif(has_nan OR has_inf, 9e999, coalesce(norm, max(abs(max), abs(min)), max, min, mean))
-- name: target_values
SELECT step, target_id, metric_id, %s FROM target.trend_data
WHERE rank = ?1 AND seq ISNULL ORDER BY step, target_id, metric_id
-- name: golden_value
SELECT %s FROM golden.trend_data WHERE (rank, step, target_id, metric_id) = (?1, ?2, ?3, ?4)

-- name: find_partner
-- For the target's series ?1 of the metric ?2: what it means, and its ids in the golden run. There is
-- no row for a series that is not compared. Times are not, and a loss scale moves by chance.
WITH own AS (
    SELECT target_name, vpp_stage, micro_step, metric_name,
           (SELECT kind FROM target.coverage WHERE metric_id = ?2) AS kind
    FROM target.monitoring_targets, target.monitoring_metrics
    WHERE target_id = ?1 AND metric_id = ?2
),
described AS (
    SELECT *, iif(kind = TD_KIND_MONITOR, 'monitor',
                  (SELECT max(meaning) FROM target.curve_series WHERE name = target_name)) AS meaning
    FROM own WHERE kind IN (TD_KIND_MONITOR, TD_KIND_CURVE)
)
SELECT meaning,
       ifnull((SELECT target_id FROM golden.monitoring_targets AS g
               WHERE (g.target_name, g.vpp_stage, g.micro_step)
                     = (d.target_name, d.vpp_stage, d.micro_step)),
              -- Another trainer has another name for the loss.
              (SELECT iif(count(DISTINCT target_id) = 1, target_id, NULL)
               FROM golden.curve_series AS s JOIN golden.monitoring_targets AS g
               ON g.target_name = s.name
               WHERE s.meaning = d.meaning AND d.meaning <> 'other_loss')),
       (SELECT metric_id FROM golden.monitoring_metrics AS g WHERE g.metric_name = d.metric_name)
FROM described AS d
WHERE meaning IN ('monitor', 'loss', 'validation_loss', 'other_loss', 'grad_norm', 'lr')

-- name: extents
-- The number of ranks and the last step of each run.
SELECT * FROM
    (SELECT count(DISTINCT rank), max(step) FROM target.coverage
     WHERE kind IN (TD_KIND_MONITOR, TD_KIND_CURVE)),
    (SELECT count(DISTINCT rank), max(step) FROM golden.coverage
     WHERE kind IN (TD_KIND_MONITOR, TD_KIND_CURVE))

-- name: holds_series
SELECT 1 FROM main.coverage WHERE kind IN (TD_KIND_MONITOR, TD_KIND_CURVE)
