-- trend_idle_causes([options]): the gaps of trend_idle, totalled for each rank and cause. Where a
-- profile has steps, what comes before and after them is no training, and is left out.
--
-- threshold {tiny_ns} = 10000
--     A host takes about this long to launch a kernel, so it cannot keep up with shorter ones.

-- name: idle_causes_columns
CREATE TABLE x (
    rank           INTEGER,
    cause          TEXT,
    gaps           INTEGER,
    idle_ns        INTEGER,
    share          REAL,    -- of the time of the rank's devices, from first work to last
    name           TEXT,    -- the call with the most of that time, its operator and its line
    op             TEXT,
    source         TEXT,
    waiting_ns     INTEGER, -- the part in which the host was waiting for the device
    before_tiny_ns INTEGER, -- of the rest, the part that lies before tiny tasks
    arg_options HIDDEN,
    PRIMARY KEY (rank, cause, arg_options)
) WITHOUT ROWID

-- name: idle_causes
WITH
training AS MATERIALIZED (
    SELECT rank, min(first_ns) AS from_ns, max(first_ns) AS until_ns FROM main.event_totals
    WHERE step >= 0 AND +type_id IN (SELECT type_id FROM main.event_types
                                     WHERE kind IN ('kernel', 'comm', 'copy'))
    GROUP BY rank
),
calls AS (
    SELECT rank, cause, name, op, source, count(*) AS gaps, sum(dur_ns) AS idle_ns,
           sum(busy_ns) AS busy_ns, sum(waiting_ns) AS waiting_ns,
           sum(iif(next_dur_ns < {tiny_ns}, dur_ns - waiting_ns, 0)) AS before_tiny_ns
    FROM trend_idle({scope}) LEFT JOIN training USING (rank)
    WHERE from_ns ISNULL OR (start_ns >= from_ns AND (step >= 0 OR start_ns < until_ns))
    GROUP BY rank, cause, name, op, source
),
-- The bare columns are those of the costliest call.
causes AS (
    SELECT rank, cause, name, op, source, max(idle_ns), sum(gaps) AS gaps, sum(idle_ns) AS idle_ns,
           sum(busy_ns) AS busy_ns, sum(waiting_ns) AS waiting_ns,
           sum(before_tiny_ns) AS before_tiny_ns
    FROM calls GROUP BY rank, cause
)
SELECT rank, cause, gaps, idle_ns, idle_ns / total(idle_ns + busy_ns) OVER (PARTITION BY rank),
       name, op, source, waiting_ns, before_tiny_ns
FROM causes ORDER BY rank, idle_ns DESC
