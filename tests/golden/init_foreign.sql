-- A database that holds something else is refused and left as it was.
CREATE TABLE invoices (total);
SELECT trend_init();
SELECT trend_load('tests/data/samples/spike-run');
SELECT name FROM sqlite_schema;

ALTER TABLE invoices RENAME TO trend_data;
SELECT trend_init();

DROP TABLE trend_data;
PRAGMA application_id = 7;
SELECT trend_init();
SELECT * FROM pragma_application_id, pragma_user_version;
