-- After duckdb_monitor.sql: one flat table with the columns that the everyday queries use.
CREATE TABLE trends AS
SELECT regexp_extract(filename, '-rank(\d+)-[^/]*/[^/]*$', 1)::INT AS rank, step,
       regexp_extract(filename, '([^/]*)_\d+-\d+\.csv$', 1) AS metric, name AS target,
       regexp_extract(name, '^layers\.\d+') AS layer,
       if(isnan(norm), NULL, norm) AS norm, isnan(norm) AS has_nan
FROM loaded;
DROP TABLE loaded;
