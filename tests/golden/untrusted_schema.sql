-- Opening a file cannot make it load or write anything: a view may call only the pure functions.
CREATE VIEW initializes AS SELECT trend_init();
CREATE VIEW loads AS SELECT trend_load('tests/data/samples/spike-run');
CREATE VIEW exports AS SELECT trend_export('trend-db', 'build/refused');
CREATE VIEW converts AS SELECT trend_data2db('tests/data/samples/spike-run', 'build/refused');
PRAGMA trusted_schema = ON;
SELECT * FROM initializes;
SELECT * FROM loads;
SELECT * FROM exports;
SELECT * FROM converts;

PRAGMA trusted_schema = OFF;
CREATE TABLE dumped (name, dtype, family AS (trend_dtype_family(dtype)));
CREATE INDEX dumped_by_dtype ON dumped (trend_dtype(dtype));
INSERT INTO dumped VALUES ('Module.layers.3.Linear.input.0', 'BFloat16');
CREATE VIEW described AS
SELECT tag, family, trend_dtype(dtype, 'torch'), parse_full_key('fc', 'monitor'),
       typeof(trend_version()), trend_median(2.5)
FROM dumped, parse_full_key(name) WHERE category = 'layer';
SELECT * FROM described;
