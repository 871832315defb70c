-- The plan of a report. Each row is a section of the page, and shows the figures of its `kind`.
-- Every column stands for {its name} in the queries of those figures.
--
-- Each other file here is a figure. Its query begins with its title and its caption, as comments,
-- and is shown on the page as it ran. {chosen} is the condition on rank and step, and {golden} and
-- {comparison} are options. No query joins two derived tables: SQLite 3.40 may do that without an
-- index, in quadratic time.

-- name: report_sections
WITH
-- Each metric of a dump or monitor is a subject, and all profiles together are one.
covered AS MATERIALIZED (
    SELECT iif(kind = TD_KIND_PROFILE, 0, metric_id) AS subject, rank, step, statistics
    FROM main.coverage WHERE rows > 0 AND kind <> TD_KIND_CURVE AND {chosen}
),
ranks AS MATERIALIZED (  -- a profile's links may lead to ranks that were not loaded
    SELECT subject, rank FROM covered
    UNION SELECT 0, src_rank FROM main.comm_matrix WHERE src_rank NOTNULL AND {chosen}
    UNION SELECT 0, dst_rank FROM main.comm_matrix WHERE dst_rank NOTNULL AND {chosen}
),
steps AS MATERIALIZED (SELECT DISTINCT subject, step FROM covered),
subjects AS MATERIALIZED (SELECT DISTINCT subject FROM ranks),

-- A bin has the least round width that fits. The more sections, the fewer columns each may have,
-- which bounds the size of the page.
rank_widths (subject, width) AS MATERIALIZED (
    SELECT subject, 1 FROM subjects
    UNION ALL
    SELECT subject, width * 2 FROM rank_widths AS w
    WHERE (SELECT count(DISTINCT rank / width) FROM ranks WHERE subject = w.subject) > 64
),
step_widths (subject, width) AS MATERIALIZED (
    SELECT subject, 1 FROM subjects
    UNION ALL
    SELECT subject, iif(width GLOB '2*', width / 2 * 5, width * 2) FROM step_widths AS w
    WHERE (SELECT count(DISTINCT step / width) FROM steps WHERE subject = w.subject)
          > min(100, 1 + 500 / (SELECT count(*) FROM subjects))
),

-- A metric is drawn by its first statistic. Their bits follow the columns of trend_data.
drawn (subject, statistic, bit) AS (
    SELECT subject, name, min(bit)
    FROM (SELECT DISTINCT subject, statistics FROM covered)
    JOIN (SELECT name, cid - 4 AS bit FROM pragma_table_info('trend_data', 'main') WHERE NOT pk)
         ON statistics >> bit & 1
    GROUP BY subject
),

sections (place, kind, title, subject) AS (
    VALUES (1, 'findings', 'Findings', NULL), (5, 'contents', 'Contents', NULL)
    UNION ALL
    SELECT 2, 'comparison', 'Against the golden run', NULL WHERE {golden} NOTNULL
    UNION ALL
    SELECT 3, 'metric', metric_name, subject
    FROM subjects JOIN main.monitoring_metrics ON metric_id = subject
    UNION ALL
    SELECT 4, 'profile', 'Profile', subject FROM subjects WHERE subject = 0
)
SELECT kind, title, subject AS metric_id, ifnull(statistic, 'norm') AS statistic,
       (SELECT max(width) FROM rank_widths WHERE subject = s.subject) AS rank_width,
       (SELECT max(width) FROM step_widths WHERE subject = s.subject) AS step_width,
       min(1000, 3000 / (SELECT count(*) FROM subjects)) AS most_tensors,
       -- Work outside any step is drawn only where there is no other.
       (SELECT min(max(step), 0) FROM steps WHERE subject = 0) AS first_step
FROM sections AS s LEFT JOIN drawn USING (subject)
ORDER BY place, subject
