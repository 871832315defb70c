-- trend_info(): what a file holds and what it lacks, as one JSON object.
-- It reads the small table `coverage`, never trend_data. Lists of numbers read like "0-7,16".

-- name: info
WITH
kinds (kind, name) AS (VALUES (0, 'dump'), (1, 'debug'), (2, 'static graph'), (3, 'monitor'),
                              (4, 'profile')),
moments AS MATERIALIZED (SELECT DISTINCT kind, rank, step FROM main.coverage),
ranks AS MATERIALIZED (SELECT DISTINCT kind, rank FROM moments),
steps AS MATERIALIZED (SELECT DISTINCT kind, step FROM moments WHERE step >= 0 OR kind <> 4),

-- A rank lacks a step if another rank has it; the monitor's files can also be missing one by one.
absent AS MATERIALIZED (
    SELECT kind, rank, step FROM ranks JOIN steps USING (kind) EXCEPT SELECT * FROM moments
),
monitored AS MATERIALIZED (
    SELECT kind, metric_id, rank, step FROM main.coverage JOIN kinds USING (kind) WHERE name = 'monitor'
),
numbers (kind, list, rank, number) AS (
    SELECT kind, 'ranks', NULL, rank FROM ranks
    UNION ALL
    SELECT kind, 'steps', NULL, step FROM steps
    UNION ALL
    SELECT kind, 'lacks', rank, step FROM absent
    UNION ALL
    SELECT kind, 'lacks ' || metric_name, rank, step
    FROM (SELECT kind, metric_id, rank, step
          FROM (SELECT DISTINCT kind, metric_id, rank FROM monitored)
          JOIN (SELECT DISTINCT metric_id, step FROM monitored) USING (metric_id)
          EXCEPT SELECT * FROM monitored)
    JOIN main.monitoring_metrics USING (metric_id)
    WHERE (kind, rank, step) NOT IN absent
),
-- Consecutive numbers have the same distance from their row number.
runs (kind, list, rank, first, last) AS MATERIALIZED (
    SELECT kind, list, rank, min(number), max(number)
    FROM (SELECT *, number - row_number() OVER (PARTITION BY kind, list, rank ORDER BY number) AS run
          FROM numbers)
    GROUP BY kind, list, rank, run
),
gaps (kind, list, rank, first, last) AS (
    SELECT kind, 'gaps', NULL, lag(last, 1, -1) OVER (PARTITION BY kind ORDER BY first) + 1, first - 1
    FROM runs WHERE list = 'ranks'
),
lists (kind, list, rank, text) AS MATERIALIZED (
    SELECT kind, list, rank, group_concat(iif(first = last, first, first || '-' || last))
    FROM (SELECT * FROM runs UNION ALL SELECT * FROM gaps WHERE first <= last ORDER BY 1, 2, 3, 4)
    GROUP BY kind, list, rank
),

metrics AS (
    SELECT kind, metric_name, sum(rows) AS rows, sum(nan_rows) AS nans, sum(inf_rows) AS infs,
           min(step) AS first_step, max(step) AS last_step
    FROM main.coverage JOIN main.monitoring_metrics USING (metric_id)
    GROUP BY kind, metric_id HAVING sum(rows) > 0
)
SELECT json_object(
    'format', (SELECT user_version FROM pragma_user_version),
    'rows', (SELECT ifnull(sum(rows), 0) FROM metrics),
    'data', (
        SELECT json_group_array(json_object(
            'kind', name,
            'ranks', (SELECT text FROM lists WHERE kind = k.kind AND list = 'ranks'),
            'steps', (SELECT text FROM lists WHERE kind = k.kind AND list = 'steps'),
            'missing_ranks', (SELECT text FROM lists WHERE kind = k.kind AND list = 'gaps')))
        FROM kinds AS k WHERE kind IN (SELECT kind FROM ranks)),
    'metrics', (
        SELECT json_group_array(json_object(
            'metric', metric_name, 'kind', name, 'rows', rows, 'with_nan', nans, 'with_inf', infs,
            'first_step', first_step, 'last_step', last_step))
        FROM metrics JOIN kinds USING (kind)),
    'missing', (
        SELECT json_group_array(json_patch(json_object('kind', name, 'rank', rank, 'steps', text),
                                           json_object('metric', nullif(substr(list, 7), ''))))
        FROM lists JOIN kinds USING (kind) WHERE list GLOB 'lacks*'),
    'files', (
        SELECT json_group_array(json_object('format', format, 'status', status, 'files', files))
        FROM (SELECT format, status, count(*) AS files FROM main.sources
              GROUP BY format, status ORDER BY format IS NULL, format, status)),
    'warnings', (
        SELECT json_group_array(json_object(
            'path', path, 'kind', kind, 'byte_offset', byte_offset, 'count', count,
            'message', message))
        FROM (SELECT * FROM main.load_warnings ORDER BY path, kind))
)
