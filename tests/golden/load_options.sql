-- A bad argument of trend_load is named, and nothing is written.
.parameter set :run tests/data/samples/spike-run
SELECT trend_load(NULL);
SELECT trend_load('');
SELECT trend_load(:run || char(0) || 'x');
SELECT trend_load(:run, '{}', 1);
SELECT trend_load(:run, '{} x');
SELECT trend_load(:run, '[1]');
SELECT trend_load(:run, '{"rank": 0}');
SELECT trend_load(:run, '{"format": 1}');
SELECT trend_load(:run, '{"ranks": "7-3"}');
SELECT trend_load(:run, '{"steps": [10, "x"]}');
SELECT trend_load(:run, '{"threads": 0}');
SELECT trend_load(:run, '{"threads": 1.5}');
SELECT trend_load(:run, '{"as-rank": "1"}');
SELECT trend_load(:run, '{"strict": "yes"}');
SELECT trend_load(:run, '{"list": ["fc1", ""]}');
SELECT trend_load(:run, '{"scope": "Torch.add.0.forward"}');
SELECT trend_load(:run, '{"only": "a", "list": "b"}');
SELECT trend_load(:run, '{"mapping": ["a", "b"]}');
SELECT trend_load(:run, '{"mapping": {"a": 1}}');
SELECT trend_load(:run, '{"wal": true}');
SELECT 'objects', count(*) FROM main.sqlite_schema;
