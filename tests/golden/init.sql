-- trend_init makes the schema once, and only as part of the caller's transaction.
SELECT 'version', trend_version() GLOB '[0-9]*.[0-9]*.[0-9]*';

BEGIN;
SELECT 'format', trend_init();
ROLLBACK;
SELECT 'objects after a rollback', count(*) FROM sqlite_schema;

SELECT 'format', trend_init();
SELECT 'format again', trend_init();
SELECT 'marked', application_id <> 0, user_version FROM pragma_application_id, pragma_user_version;
SELECT 'rows of global_stats', count(*) FROM global_stats;
SELECT 'tables of msprobe', count(*) FROM sqlite_schema
WHERE type = 'table' AND name IN ('monitoring_metrics', 'monitoring_targets', 'monitoring_tags',
                                  'tag_target_mapping', 'trend_data', 'global_stats');
SELECT 'view columns without a type', count(*)
FROM sqlite_schema AS object, pragma_table_info(object.name) AS field
WHERE object.type = 'view' AND field.type = '';

PRAGMA user_version = 1000;
SELECT trend_init();
