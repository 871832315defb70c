-- trend_init and trend_load leave the state of the host's connection as they found it.
CREATE TEMP TABLE notes (id INTEGER PRIMARY KEY);
PRAGMA cache_size = 123;

INSERT INTO notes VALUES (41);
SELECT 'format', trend_init();
SELECT 'last rowid', last_insert_rowid();

INSERT INTO notes VALUES (42);
SELECT 'rows', json_extract(trend_load('tests/data/samples/spike-run'), '$.rows');
SELECT 'last rowid', last_insert_rowid();
SELECT 'cache size', * FROM pragma_cache_size;
