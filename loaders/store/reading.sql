-- What stands in for the tables of a file. The first query runs on the model of schema.h.

-- name: list_sources
-- Each table and view of the current format, what to select it from, and whether it has a rank and
-- a step. ?1 is the schema of the file. A table that its format lacks is empty, a column that it
-- lacks has its default, and a view that is new or has new columns is computed from those.
WITH
objects AS MATERIALIZED (
    SELECT name, type, sql, printf('"%w".%s', ?1, name) AS stored,
           (SELECT count(*) FROM temp.before WHERE object = s.name)
               = (SELECT count(*) FROM pragma_table_info(s.name)) AS is_unchanged
    FROM main.sqlite_schema AS s WHERE type IN ('table', 'view')
),
fields AS MATERIALIZED (
    SELECT o.name AS object, o.type, o.stored, c.cid, c.name,
           ifnull(c.dflt_value, 'NULL') AS fallback,
           EXISTS (SELECT 1 FROM temp.before WHERE object = o.name AND field = c.name) AS is_stored
    FROM objects AS o, pragma_table_info(o.name) AS c
),
tables (name, query) AS (
    SELECT object,
           'SELECT ' || group_concat(iif(is_stored, '', fallback || ' AS ') || printf('"%w"', f.name))
           || iif(max(is_stored), ' FROM ' || stored, ' WHERE false')
    FROM (SELECT * FROM fields WHERE type = 'table' ORDER BY object, cid) AS f GROUP BY object
),
-- The text of a view is CREATE VIEW, its name, AS and its query.
definitions (name, text) AS MATERIALIZED (
    SELECT name, printf('%s AS NOT MATERIALIZED (%s)', name, query) FROM tables
    UNION ALL
    SELECT name, printf('%s AS NOT MATERIALIZED (%s)', name,
                        iif(is_unchanged, 'SELECT * FROM ' || stored,
                            substr(sql, instr(sql, ' AS') + 3)))
    FROM objects WHERE type = 'view'
),
-- A name that is only part of a word costs an unused definition, and does no harm.
needs (name, needed) AS (
    SELECT name, name FROM objects
    UNION
    SELECT n.name, other.name
    FROM needs AS n JOIN objects AS o ON o.name = n.needed AND o.type = 'view' AND NOT o.is_unchanged
    JOIN objects AS other ON instr(o.sql, other.name) > 0
)
SELECT o.name,
       iif(o.is_unchanged, o.stored,
           printf('(WITH %s SELECT * FROM %s)', group_concat(d.text), o.name)),
       (SELECT count(*) = 2 FROM fields WHERE object = o.name AND name IN ('rank', 'step'))
FROM objects AS o
JOIN needs AS n USING (name)
JOIN definitions AS d ON d.name = n.needed
GROUP BY o.name

-- name: compute_summary
-- A summary table, computed. The blanks are the schema, the condition, the schema three times, and
-- the table's two lists of columns: those that name a group, and its key. at_max serves only the
-- store, and is left out.
(WITH chosen AS NOT MATERIALIZED (SELECT * FROM "%w".trend_data WHERE %s),
      metrics AS NOT MATERIALIZED (SELECT * FROM "%w".monitoring_metrics),
      targets AS NOT MATERIALIZED (SELECT * FROM "%w".monitoring_targets),
      layers AS NOT MATERIALIZED (SELECT item_id, layer FROM "%w".items)
 SELECT %s, metric_id, metric_name AS metric, count(*) AS tensors,
        iif(max(abs(norm)) = 9e999, 9e999, trend_l2(norm)) AS norm, max(abs(norm)) AS max_norm,
        sum(has_nan) AS with_nan, sum(has_inf) AS with_inf
 FROM chosen LEFT JOIN metrics USING (metric_id) LEFT JOIN targets USING (target_id)
 LEFT JOIN layers USING (item_id)
 GROUP BY %s, metric_id)
