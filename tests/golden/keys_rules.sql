-- The three rules of parse_full_key. Each line gives the tags of one key under one rule, as
-- category=tag in the order of the scalar's array.
CREATE TABLE cases (key TEXT, rule TEXT);
CREATE VIEW tagged AS
WITH RECURSIVE lists(id, tags, taken, list) AS (
    SELECT rowid, parse_full_key(key, rule), 0, '' FROM cases
    UNION ALL
    SELECT id, tags, taken + 1,
           list || ' ' || json_extract(tags, printf('$[%d].category', taken))
                || '=' || json_extract(tags, printf('$[%d].tag', taken))
    FROM lists WHERE taken < json_array_length(tags))
SELECT id, printf('%s(%s):%s', rule, key, list) AS line
FROM lists JOIN cases ON cases.rowid = id
WHERE taken = json_array_length(tags);

INSERT INTO cases VALUES
    -- Where the two dump rules agree and differ.
    ('Module.layers.0.mlp.Linear.input.0', 'dump'),
    ('Module.layers.0.mlp.Linear.input.0', 'data2db'),
    ('Module.head.Linear.input.0', 'dump'),
    ('Module.head.Linear.input.0', 'data2db'),
    ('Torch.add.input.0', 'dump'),
    ('Torch.add.input.0', 'data2db'),
    ('Torch.add.3.input.0', 'dump'),
    ('Torch.add.3.input.0', 'data2db'),
    -- The walk: runs, a number with no run before it, and repeated tags.
    ('Cell.a.b.c.1.d.2.e.output.1', 'dump'),
    ('Module.1.layers.0.2.Linear.weight', 'dump'),
    ('Module.a.b.0.a.b.0.a.x.y', 'dump'),
    ('a.Module.b.Cell.Module.0.x.y', 'data2db'),
    ('a.b.Module.Cell', 'data2db'),
    -- Too few parts, empty parts, and digits that are not ASCII.
    ('input.0', 'dump'),
    ('Module.Cell.input.0', 'dump'),
    ('..', 'dump'),
    ('Module.a..0.x.y', 'dump'),
    ('Module.layers.٣.x.y', 'data2db'),
    -- Monitor names.
    ('layers.0.mlp.weight', 'monitor'),
    ('0.stages.1.2.ln.input.0', 'monitor'),
    ('Module.fc.fc', 'monitor'),
    ('.input', 'monitor'),
    ('7', 'monitor');
SELECT line FROM tagged ORDER BY id;

-- The table has the same tags as the scalar.
SELECT 'keys that differ', count(*) FROM cases
WHERE parse_full_key(key, rule) IS NOT (
    SELECT json_group_array(json_object('tag', tag, 'category', category))
    FROM parse_full_key(key, rule));
