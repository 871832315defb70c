-- trend_gaps([options]): the ranks and steps that are missing from each kind of data. Ranks that
-- lack the same steps share a row. What was not chosen is not missing, so this finds the gaps of the
-- whole file, and keeps the chosen ones.
--
-- threshold {pause_strides} = 2

-- name: gaps_columns
CREATE TABLE x (
    data    TEXT,    -- a kind of data, such as dump, or one metric of the monitor
    lack    TEXT,    -- 'ranks' have none of it; 'steps' are absent on some ranks; 'pause' on all
    rank    INTEGER, -- the first that it concerns; NULL for a pause
    step    INTEGER, -- the first that is missing; NULL for whole ranks
    ranks   TEXT,    -- lists such as 0-7,16
    steps   TEXT,
    arg_options HIDDEN,
    PRIMARY KEY (data, lack, ranks, steps, arg_options)
) WITHOUT ROWID

-- name: gaps
WITH
info (json) AS MATERIALIZED (SELECT trend_info(json_object('schema', :schema))),
kinds AS (
    SELECT json_extract(value, '$.kind') AS data,
           trend_intersect(json_extract(value, '$.missing_ranks'), :ranks) AS ranks
    FROM info, json_each(info.json, '$.data')
),
lacking AS (
    SELECT ifnull(json_extract(value, '$.metric'), json_extract(value, '$.kind')) AS data,
           json_extract(value, '$.rank') AS rank,
           trend_intersect(json_extract(value, '$.steps'), :steps) AS steps
    FROM info, json_each(info.json, '$.missing')
),
-- Consecutive ranks have the same distance from their row number.
runs AS (
    SELECT data, steps, min(rank) AS first, max(rank) AS last
    FROM (SELECT *, rank - row_number() OVER (PARTITION BY data, steps ORDER BY rank) AS run
          FROM lacking WHERE steps NOTNULL AND trend_intersect(rank, :ranks) NOTNULL)
    GROUP BY data, steps, run
),
-- A monitor records at a steady interval, which is the usual distance between its steps.
strides AS MATERIALIZED (
    SELECT step, step - lag(step) OVER (ORDER BY step) AS stride
    FROM (SELECT DISTINCT step FROM main.coverage WHERE kind = TD_KIND_MONITOR)
),
long_strides AS (
    SELECT step - stride + usual AS first, step - 1 AS last
    FROM strides, (SELECT CAST(trend_median(stride) AS INTEGER) AS usual FROM strides)
    WHERE stride >= {pause_strides} * usual
),
pauses AS (
    SELECT first, iif(first = last, CAST(first AS TEXT), first || '-' || last) AS steps
    FROM long_strides WHERE trend_intersect(steps, :steps) = steps ORDER BY first
)
SELECT data, 'ranks', CAST(ranks AS INTEGER), NULL, ranks, '' FROM kinds WHERE ranks NOTNULL
UNION ALL
SELECT data, 'steps', min(first), CAST(steps AS INTEGER),
       group_concat(iif(first = last, first, first || '-' || last)), steps
FROM runs GROUP BY data, steps
UNION ALL
SELECT 'monitor', 'pause', NULL, min(first), '', group_concat(steps) FROM pauses GROUP BY NULL
