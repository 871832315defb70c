-- trend_remarks([options]): a trial analysis, which reads all that the trial format adds.
--
-- option :missing TEXT
-- option :scale REAL
-- threshold {usual_scale} = -1 + 2

-- name: remarks_columns
CREATE TABLE x (
    rank     INTEGER,
    step     REAL,
    text     TEXT,
    encoding TEXT,
    arg_options HIDDEN,
    PRIMARY KEY (rank, step, arg_options)
) WITHOUT ROWID

-- name: remarks
SELECT rank, step * ifnull(:scale, 1 * {usual_scale}), coalesce(text, :missing, 'main.remarks'),
       (SELECT min(encoding) FROM main.sources)
FROM main.remarked_steps ORDER BY rank, step
