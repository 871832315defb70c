-- Temporary tables of the host that are named like ours play no part in a load.
CREATE TEMP TABLE items (name);
CREATE TEMP TABLE sources (url);
CREATE TEMP TABLE global_stats (total);

SELECT 'rows', json_extract(trend_load('tests/data/samples/spike-run'), '$.rows');
SELECT 'indexes in temp', count(*) FROM temp.sqlite_schema WHERE type = 'index';
SELECT 'rows in temp', count(*) FROM temp.global_stats;
SELECT 'ranks and steps', max_rank, min_step, max_step FROM main.global_stats;
