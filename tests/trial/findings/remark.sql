-- A trial finding, from the table that the trial format adds.
--
-- threshold {serious_ratio} = 5
--     Other findings have a threshold of this name too.

-- name: remark_findings
remark_findings AS (
    SELECT iif(length(text) >= {serious_ratio}, 'error', 'info'), 'remark', rank, step, NULL, 1,
           text, 'SELECT * FROM remarks'
    FROM main.remarks
)
