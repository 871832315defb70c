-- A NaN or an infinity, where it began. The steps that it spoiled say nothing more, so the other
-- findings leave out `spoiled_steps`.

-- name: nonfinite_findings
onsets AS MATERIALIZED (SELECT * FROM trend_first_nonfinite({scope})),
spoiled_steps AS MATERIALIZED (
    SELECT step FROM onsets
    UNION
    SELECT step FROM main.coverage WHERE nan_rows > 0 AND step > (SELECT min(step) FROM onsets)
),
followers AS (
    SELECT CASE count(*) WHEN 0 THEN ''
                         WHEN 1 THEN printf(' Rank %d followed.', rank)
                         ELSE printf(' %d other ranks followed.', count(*)) END AS who_followed
    FROM onsets WHERE place > 1
),
nonfinite_findings AS (
    SELECT 'error', 'nonfinite', rank, step, op, 0,
           op || iif(module <> op AND seq NOTNULL, ', in ' || module || ', ', ' ') || cause || '.'
           || iif(cause GLOB '*parameter' AND name <> op, ' It is ' || name || '.', '')
           || who_followed
           || ifnull(' See ' || source, ''),
           iif(seq ISNULL,
               printf('SELECT rank, metric, micro_step, max, min, has_nan, has_inf FROM trends'
                      || ' WHERE step = %d AND target = %Q ORDER BY rank', step, name),
               printf('SELECT op, name, shape, max, min, has_nan, has_inf FROM ops'
                      || ' LEFT JOIN tensors USING (rank, step, seq, source_id, op)'
                      || ' WHERE rank = %d AND step = %d AND seq = %d ORDER BY position',
                      rank, step, seq))
    FROM onsets, followers WHERE place = 1
)
