-- Every shard that read a file may have met the same trouble in it.
SELECT path, min(byte_offset) AS byte_offset, kind, max(count) AS count,
       min_by(message, ifnull(byte_offset, 0)) AS message
FROM {load_warnings} GROUP BY path, kind
