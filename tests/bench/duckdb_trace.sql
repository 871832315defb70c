-- One row for each event that has a duration, with its arguments as JSON.
CREATE TABLE loaded AS
WITH events AS (
    SELECT filename, unnest(traceEvents) AS event
    FROM read_json(getvariable('folder') || '/*.json', filename = true,
                   maximum_object_size = 100000000,
                   columns = {traceEvents: 'STRUCT(ph TEXT, cat TEXT, name TEXT, pid BIGINT,
                              tid BIGINT, ts DECIMAL(18, 3), dur DECIMAL(18, 3), args JSON)[]'})
)
SELECT filename, event.* FROM events WHERE event.ph = 'X';
