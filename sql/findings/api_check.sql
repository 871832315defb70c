-- `api_check`: calls that failed msprobe's API accuracy check, or the recorder's replay. The first
-- is named, with its line if its dump is loaded too.

-- name: api_check_findings
failed_checks AS (
    SELECT *, api || '.forward' AS forward, count(*) OVER () AS failures,
           row_number() OVER () AS place_in_table
    FROM main.api_checks WHERE status = 'error'
),
first_failed_check AS (
    SELECT *, (SELECT min(seq) FROM main.ops AS o
               WHERE (o.rank, o.step, o.op) = (c.rank, c.step, c.forward)) AS seq
    FROM failed_checks AS c
    ORDER BY step, direction = 'backward', rank, seq NULLS LAST, place_in_table LIMIT 1
),
api_check_findings AS (
    SELECT 'warning', 'api_check', rank, step, op, 0,
           printf('%s failed the API accuracy check; %d of the calls did.', op, failures)
           || ifnull((SELECT ' See ' || trend_source(stack) FROM main.ops AS o
                      WHERE (o.rank, o.step, o.op) = (c.rank, c.step, c.forward)), ''),
           'SELECT rank, step, op, message FROM api_checks WHERE status = ''error'''
    FROM first_failed_check AS c
)
