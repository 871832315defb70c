-- name: steps_around
-- From 40 logged steps before a finding to 80 after it.
SELECT (SELECT min(step) FROM (SELECT DISTINCT step FROM main.curve_points
                               WHERE rank = {rank} AND step <= {step}
                               ORDER BY step DESC LIMIT 41)) AS first_step,
       (SELECT max(step) FROM (SELECT DISTINCT step FROM main.curve_points
                               WHERE rank = {rank} AND step >= {step}
                               ORDER BY step LIMIT 81)) AS last_step;
