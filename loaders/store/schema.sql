-- The statements of a migration. All but the last run on the model, an empty file in memory.

-- name: note_before
-- A row for each column of each table and view, and for each index.
CREATE TEMP TABLE before AS
SELECT s.name AS object, s.sql, c.name AS field
FROM main.sqlite_schema AS s LEFT JOIN pragma_table_info(s.name) AS c

-- name: list_changes
-- What a migration creates, and the views that it replaces, with their earlier text.
SELECT s.name, (SELECT sql FROM temp.before WHERE object = s.name) AS earlier
FROM main.sqlite_schema AS s
WHERE s.sql NOTNULL AND (earlier ISNULL OR s.type = 'view' AND s.sql <> earlier)

-- name: find_users_object
-- SQLite ignores the case of names.
SELECT type FROM main.sqlite_schema
WHERE name = ?1 COLLATE NOCASE AND type <> 'trigger' AND sql IS NOT ?2
