-- trend_raw_findings([options]): the findings before trend_diagnose merges and orders them. They are a
-- function of their own because SQLite compiles a table of a WITH clause again for each mention.
--
-- Each file NAME.sql of sql/findings/ is a list of tables for this WITH clause, and may use those
-- of the other files. Its table NAME_findings has these columns.

-- name: raw_findings_columns
CREATE TABLE x (
    severity TEXT,
    kind     TEXT,
    rank     INTEGER,
    step     INTEGER,
    subject  TEXT,
    weight   REAL, -- within a severity, the greater comes first
    message  TEXT,
    query    TEXT,
    arg_options HIDDEN,
    PRIMARY KEY (kind, message, query, arg_options)
) WITHOUT ROWID

-- name: raw_findings
WITH
{finding_tables}
{all_findings}
