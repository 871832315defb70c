-- `odd_rank`: a rank whose gradients are all too large or too small, step after step.
--
-- threshold {weight} = 1e6
--     It rests on many values, so it comes before what rests on one.

-- name: odd_rank_findings_data
SELECT 1 FROM main.coverage WHERE kind = TD_KIND_MONITOR OR kind IN TD_DUMPED

-- name: odd_rank_findings
odd_rank_findings AS (
    SELECT 'warning', 'odd_rank', rank, step, metric, {weight},
           printf('From this step on, the gradients of rank %d are all about %.2g times those of the'
                  || ' other ranks. Check its data, and how its loss is scaled.', rank, value),
           printf('SELECT step, rank, total(norm * norm) AS squared_norm FROM trends'
                  || ' WHERE metric = %Q GROUP BY step, rank', metric)
    FROM screening WHERE kind = 'odd_rank'
)
