-- trend_info(): what a file holds and what it lacks, as one JSON object.
-- It reads the small table `coverage`, never trend_data. Lists of numbers read like "0-7,16".

-- name: info
WITH
kinds (kind, name) AS (TD_KIND_NAMES),

-- The one pass over coverage, in the order of its index. Most ranks and metrics have the very same
-- list of steps, or pattern, so each pattern is unfolded only once.
step_lists AS MATERIALIZED (
    SELECT *, dense_rank() OVER (ORDER BY steps) AS pattern
    FROM (SELECT kind, metric_id, rank, sum(rows) AS rows, sum(nan_rows) AS nans,
                 sum(inf_rows) AS infs, group_concat(step) AS steps
          FROM main.coverage GROUP BY metric_id, statistics, kind, rank)
),
patterns (pattern, step) AS MATERIALIZED (
    SELECT DISTINCT pattern, value
    FROM (SELECT pattern, steps FROM step_lists GROUP BY pattern), json_each('[' || steps || ']')
),
spans (pattern, size, first, last) AS MATERIALIZED (
    SELECT pattern, count(*), min(step), max(step) FROM patterns GROUP BY pattern
),
held AS MATERIALIZED (
    SELECT kind, metric_id, rank, rows, nans, infs, spans.* FROM step_lists JOIN spans USING (pattern)
),
ranks AS MATERIALIZED (SELECT kind, rank, max(size) AS size FROM held GROUP BY kind, rank),
all_steps AS MATERIALIZED (
    SELECT DISTINCT kind, step
    FROM (SELECT DISTINCT kind, pattern FROM held) JOIN patterns USING (pattern)
),
steps AS (SELECT * FROM all_steps WHERE step >= 0 OR kind NOT IN TD_MAY_LACK_STEP),

-- A rank lacks a step if another rank has it. One that has them all in one pattern needs no look.
incomplete AS MATERIALIZED (
    SELECT kind, rank
    FROM ranks JOIN (SELECT kind, count(*) AS whole FROM all_steps GROUP BY kind) USING (kind)
    WHERE size < whole AND kind IN TD_ALL_STEPS
),
absent AS MATERIALIZED (
    SELECT kind, rank, step FROM incomplete CROSS JOIN steps USING (kind)
    EXCEPT
    SELECT kind, rank, step
    FROM incomplete CROSS JOIN held USING (kind, rank) CROSS JOIN patterns USING (pattern)
),
-- The monitor's files can also be missing one by one, which gives a metric several patterns.
uneven AS MATERIALIZED (
    SELECT * FROM held WHERE kind IN TD_ALL_METRICS AND metric_id IN (
        SELECT metric_id FROM held WHERE kind IN TD_ALL_METRICS
        GROUP BY metric_id HAVING count(DISTINCT pattern) > 1)
),
metric_steps AS MATERIALIZED (
    SELECT DISTINCT metric_id, step
    FROM (SELECT DISTINCT metric_id, pattern FROM uneven) CROSS JOIN patterns USING (pattern)
),
short AS MATERIALIZED (
    SELECT kind, metric_id, rank
    FROM uneven
    JOIN (SELECT metric_id, count(*) AS whole FROM metric_steps GROUP BY metric_id) USING (metric_id)
    GROUP BY metric_id, rank HAVING max(size) < whole
),
numbers (kind, list, rank, number) AS (
    SELECT kind, 'ranks', NULL, rank FROM ranks
    UNION ALL
    SELECT kind, 'steps', NULL, step FROM steps
    UNION ALL
    SELECT kind, 'lacks', rank, step FROM absent
    UNION ALL
    SELECT kind, 'lacks ' || metric_name, rank, step
    FROM (SELECT kind, metric_id, rank, step FROM short CROSS JOIN metric_steps USING (metric_id)
          EXCEPT
          SELECT kind, metric_id, rank, step
          FROM short CROSS JOIN uneven USING (kind, metric_id, rank)
          CROSS JOIN patterns USING (pattern))
    JOIN main.monitoring_metrics USING (metric_id)
    WHERE (kind, rank, step) IN absent IS NOT TRUE
),
-- Consecutive numbers have the same distance from their row number.
runs (kind, list, rank, first, last) AS MATERIALIZED (
    SELECT kind, list, rank, min(number), max(number)
    FROM (SELECT *, number - row_number() OVER (PARTITION BY kind, list, rank ORDER BY number) AS run
          FROM numbers)
    GROUP BY kind, list, rank, run
),
-- SQLite compiles all of the above again for each mention of a table, so these have only one.
lists (kind, list, rank, text, gaps) AS MATERIALIZED (
    SELECT kind, list, rank, group_concat(iif(first = last, first, first || '-' || last)),
           group_concat(iif(gap = first - 1, gap, gap || '-' || (first - 1)))
               -- Often only some ranks are profiled, so a lone rank 3 does not call for ranks 0-2.
               FILTER (WHERE gap < first AND NOT (kind = TD_KIND_PROFILE AND gap = 0 AND first > last - first))
    FROM (SELECT *, lag(last, 1, -1) OVER (PARTITION BY kind, list, rank ORDER BY first) + 1 AS gap
          FROM runs ORDER BY kind, list, rank, first)
    GROUP BY kind, list, rank
),
-- An entry for each kind of data, and one for each list of what a rank lacks.
entries AS (
    SELECT name, rank, list GLOB 'lacks*' AS is_lack, nullif(substr(list, 7), '') AS lacking_metric,
           max(text) FILTER (WHERE list = 'ranks') AS ranks,
           max(text) FILTER (WHERE list <> 'ranks') AS steps,
           max(gaps) FILTER (WHERE list = 'ranks' AND kind IN TD_ALL_RANKS) AS missing_ranks
    FROM lists JOIN kinds USING (kind) GROUP BY kind, iif(is_lack, list, NULL), rank
),

metrics AS (
    SELECT kind, metric_name, sum(rows) AS rows, sum(nans) AS nans, sum(infs) AS infs,
           min(first) AS first_step, max(last) AS last_step
    FROM held JOIN main.monitoring_metrics USING (metric_id)
    GROUP BY kind, metric_id HAVING sum(rows) > 0
)
-- Without json(), SQLite 3.54 takes what a subquery returns for a string.
SELECT json_object(
    'format', ?1,
    'rows', (SELECT ifnull(sum(rows), 0) FROM metrics),
    'data', json(json_group_array(json_object(
        'kind', name, 'ranks', ranks, 'steps', steps, 'missing_ranks', missing_ranks))
        FILTER (WHERE NOT is_lack)),
    'metrics', json((
        SELECT json_group_array(json_object(
            'metric', metric_name, 'kind', name, 'rows', rows, 'with_nan', nans, 'with_inf', infs,
            'first_step', first_step, 'last_step', last_step))
        FROM metrics JOIN kinds USING (kind))),
    'missing', json(json_group_array(json_patch(
        json_object('kind', name, 'rank', rank, 'steps', steps), json_object('metric', lacking_metric)))
        FILTER (WHERE is_lack)),
    'files', json((
        SELECT json_group_array(json_object('format', format, 'status', status, 'files', files))
        FROM (SELECT format, status, count(*) AS files FROM main.sources
              GROUP BY format, status ORDER BY format IS NULL, format, status))),
    'warnings', json((
        SELECT json_group_array(json_object(
            'path', path, 'kind', kind, 'byte_offset', byte_offset, 'count', count,
            'message', message))
        FROM (SELECT * FROM main.load_warnings ORDER BY path, kind)))
)
FROM entries
