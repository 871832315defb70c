-- parse_full_key as a scalar and as a table, however a query reaches it.
.nullvalue NULL
CREATE TABLE names (name TEXT, rule TEXT);
INSERT INTO names VALUES ('fc.0', 'monitor'), ('Torch.add.input.0', 'data2db'), (NULL, 'dump');

.print -- the default rule is dump
SELECT parse_full_key('Torch.add.3.input.0');
SELECT parse_full_key('Torch.add.3.input.0', NULL) = parse_full_key('Torch.add.3.input.0', 'dump');
.headers on
SELECT * FROM parse_full_key('Torch.add.3.input.0') ORDER BY tag;
.headers off

.print -- NULL, empty, numeric and awkward keys
SELECT parse_full_key(NULL), parse_full_key(''), parse_full_key(1.5, 'monitor');
SELECT count(*) FROM parse_full_key(NULL);
SELECT parse_full_key('a"\' || char(10) || '{', 'monitor');

.print -- joins, in either order and with the rule from a column
SELECT name, tag FROM names, parse_full_key(name, rule) ORDER BY 1, 2;
SELECT name, tag FROM parse_full_key(name), names WHERE category = 'index';
SELECT rule, tag FROM names, parse_full_key('a.1.b', rule) WHERE category = 'layer';
SELECT name, tag FROM names LEFT JOIN parse_full_key(name, rule) ON category = 'layer' ORDER BY 1;
SELECT inner_tags.tag FROM parse_full_key('a.b.c.d', 'data2db') AS outer_tags,
    parse_full_key(outer_tags.tag, 'monitor') AS inner_tags
WHERE outer_tags.category = 'function' ORDER BY 1;

.print -- OR and IN on the results
SELECT tag FROM parse_full_key('Module.layers.0.mlp.input.0')
WHERE category = 'layer' OR tag = 'mlp' ORDER BY 1;
SELECT tag FROM names, parse_full_key(name, rule)
WHERE (category = 'layer' AND name = 'fc.0') OR tag IN ('input.0', 'absent') ORDER BY 1;

.print -- IN and OR on the arguments
SELECT tag FROM parse_full_key WHERE arg_key IN ('a', 'b') AND arg_rule = 'monitor' ORDER BY 1;
SELECT tag FROM parse_full_key
WHERE (arg_key = 'c' AND arg_rule = 'monitor') OR (arg_key = 'd.e.f' AND arg_rule = 'data2db')
ORDER BY 1;

.print -- bad arguments
SELECT parse_full_key('a.b.c', 'Dump');
SELECT parse_full_key(NULL, '');
SELECT * FROM parse_full_key('a.b.c', 2);
SELECT * FROM parse_full_key;
SELECT * FROM parse_full_key WHERE arg_rule = 'dump';
