-- trend_gaps(): the ranks and steps that are missing from each kind of data. Ranks that lack the
-- same steps share a row.

-- name: gaps_columns
CREATE TABLE x (
    data    TEXT,    -- a kind of data, such as dump, or one metric of the monitor
    lack    TEXT,    -- 'ranks' have none of it; 'steps' are absent on some ranks; 'pause' on all
    rank    INTEGER, -- the first that it concerns; NULL for a pause
    step    INTEGER, -- the first that is missing; NULL for whole ranks
    ranks   TEXT,    -- lists such as 0-7,16
    steps   TEXT,
    PRIMARY KEY (data, lack, ranks, steps)
) WITHOUT ROWID

-- name: gaps
WITH
info (json) AS MATERIALIZED (SELECT trend_info()),
kinds AS (
    SELECT json_extract(value, '$.kind') AS data, json_extract(value, '$.missing_ranks') AS ranks
    FROM info, json_each(info.json, '$.data')
),
lacking AS (
    SELECT ifnull(json_extract(value, '$.metric'), json_extract(value, '$.kind')) AS data,
           json_extract(value, '$.rank') AS rank,
           json_extract(value, '$.steps') AS steps
    FROM info, json_each(info.json, '$.missing')
),
-- Consecutive ranks have the same distance from their row number.
runs AS (
    SELECT data, steps, min(rank) AS first, max(rank) AS last
    FROM (SELECT *, rank - row_number() OVER (PARTITION BY data, steps ORDER BY rank) AS run
          FROM lacking)
    GROUP BY data, steps, run
),
-- A monitor records at a steady interval, which is the usual distance between its steps.
strides AS MATERIALIZED (
    SELECT step, step - lag(step) OVER (ORDER BY step) AS stride
    FROM (SELECT DISTINCT step FROM main.coverage WHERE kind = TD_KIND_MONITOR)
),
pauses AS (
    SELECT step - stride + usual AS first, step - 1 AS last
    FROM strides, (SELECT CAST(trend_median(stride) AS INTEGER) AS usual FROM strides)
    WHERE stride >= 2 * usual ORDER BY step
)
SELECT data, 'ranks', CAST(ranks AS INTEGER), NULL, ranks, '' FROM kinds WHERE ranks NOTNULL
UNION ALL
SELECT data, 'steps', min(first), CAST(steps AS INTEGER),
       group_concat(iif(first = last, first, first || '-' || last)), steps
FROM runs GROUP BY data, steps
UNION ALL
SELECT 'monitor', 'pause', NULL, min(first), '',
       group_concat(iif(first = last, first, first || '-' || last))
FROM pauses GROUP BY NULL
