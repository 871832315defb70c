-- trend_diagnose([options]): what is wrong with a run, the most important first.
--
-- Each file NAME.sql of sql/findings/ is a list of tables for this WITH clause, and may use those
-- of the other files. Its table NAME_findings has the columns of `candidates`. Within a severity,
-- the greater weight comes first.

-- name: diagnose_columns
CREATE TABLE x (
    severity TEXT,    -- error: the run is broken; warning: look at it; info: it may be normal
    kind     TEXT,
    rank     INTEGER, -- NULL where it concerns no single rank, or step
    step     INTEGER,
    subject  TEXT,
    message  TEXT,
    query    TEXT,    -- shows the evidence, and needs no extension
    arg_options HIDDEN,
    PRIMARY KEY (kind, message, query, arg_options)
) WITHOUT ROWID

-- name: diagnose
WITH
{finding_tables},
candidates (severity, kind, rank, step, subject, weight, message, query) AS ({all_findings})
SELECT severity, kind, rank, step, subject, message, query FROM candidates
ORDER BY severity = 'info', severity = 'warning', weight DESC, kind, rank, step, message
