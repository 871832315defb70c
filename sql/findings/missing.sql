-- `missing_rank` and `missing_step`: data that the rest of the run leads one to expect.

-- name: missing_findings_data
SELECT 1 FROM main.coverage WHERE kind IN TD_ALL_RANKS OR kind IN TD_ALL_STEPS

-- name: missing_findings
missing_findings AS (
    SELECT 'warning', iif(lack = 'ranks', 'missing_rank', 'missing_step'), rank, step, data, 0,
           CASE lack WHEN 'ranks' THEN printf('There is no %s data of rank %s.', data, ranks)
           ELSE printf('There is no %s data of step %s on %s.', data, steps,
                       iif(lack = 'pause', 'any rank', 'rank ' || ranks)) END,
           'SELECT rank, count(DISTINCT step) AS steps, min(step) AS first_step,'
           || ' max(step) AS last_step FROM coverage GROUP BY kind, rank'
    FROM trend_gaps({scope})
    -- A rank that died in a hang left no dump, and the hang says so.
    WHERE data <> 'flight recorder' OR NOT EXISTS (SELECT 1 FROM hangs WHERE cause = 'no dump')
)
