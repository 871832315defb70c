-- trend_slow_ranks([options]): the ranks that hold the job up, the costliest first. Each has the
-- costliest of its rows in trend_stragglers.

-- name: slow_ranks_columns
CREATE TABLE x (
    rank      INTEGER,
    score     REAL,    -- delay_ns as a share of the rank's step time
    delay_ns  INTEGER, -- what the job would save, over all steps
    evidence  TEXT,
    cause     TEXT,    -- compute, host or link
    step      INTEGER, -- in which it cost most
    certainty REAL,    -- its lateness over what the noise explains
    pattern   TEXT,    -- worker, pause, stage or link
    activity  TEXT,
    stage     INTEGER,
    arg_options HIDDEN,
    PRIMARY KEY (rank, arg_options)
) WITHOUT ROWID

-- name: slow_ranks
WITH
costliest AS (
    SELECT *, min(place) FROM trend_stragglers({scope}) WHERE rank NOTNULL GROUP BY rank
),
-- The work that belongs to no step may lie on both sides of the steps, and span them all.
step_times AS (
    SELECT rank, iif(max(step) < 0, total(stage_ns + bubble_ns),
                     total(stage_ns + bubble_ns) FILTER (WHERE step >= 0)) AS span_ns
    FROM main.step_breakdown GROUP BY rank
)
SELECT rank, ifnull(delay_ns / span_ns, score), delay_ns, cause || ': ' || evidence, cause, step,
       certainty, pattern, activity, stage
FROM costliest LEFT JOIN step_times USING (rank)
ORDER BY place
