-- Calls that failed msprobe's API accuracy check.

-- name: api_check_findings
api_check_findings AS (
    SELECT 'warning', 'api_check', rank, step, op, 0,
           printf('%s failed the API accuracy check; %d of the calls did.', op, count(*)),
           'SELECT rank, step, op, message FROM api_checks WHERE status = ''error'''
    FROM main.api_checks WHERE status = 'error' GROUP BY NULL
)
