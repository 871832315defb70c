-- Each kind of trouble that a load met. It is a warning if data is missing for it.

-- name: file_findings
file_findings AS (
    SELECT iif(w.kind IN ('refused', 'cut', 'empty', 'dump_error', 'unread'), 'warning', 'info'), 'file',
           iif(count(DISTINCT s.rank) = 1, s.rank, NULL), NULL, min(path), 0,
           w.message || iif(count(*) > 1, printf(' (%d files are like that.)', count(*)), ''),
           printf('SELECT * FROM load_warnings WHERE kind = %Q', w.kind)
    FROM main.source_warnings AS w JOIN main.sources AS s USING (source_id)
    WHERE s.rank ISNULL OR s.rank < 0 OR trend_intersect(s.rank, :ranks) NOTNULL
    GROUP BY w.kind
)
