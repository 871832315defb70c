-- The rows of op_stats and api_stats. ?1 is a JSON list of [first, last] steps, or NULL for all.
-- Profiles whose events come before the id ?2 are left out. ?3 is a JSON list of ranks, or NULL.

-- name: select_op_stats
SELECT rank, op_type, sum(count) AS count, sum(total_ns) AS total_ns, min(min_ns) AS min_ns,
       max(max_ns) AS max_ns, total(total_ns) / sum(count) AS mean_ns
FROM main.profiles CROSS JOIN main.event_totals USING (source_id) JOIN main.event_types USING (type_id)
WHERE kind = 'kernel' AND first_id >= ifnull(?2, 0)
  AND (?3 ISNULL OR profiles.source_id IN (SELECT source_id FROM json_each(?3) CROSS JOIN main.coverage AS c
                                           WHERE c.rank = value))
  AND (?3 ISNULL OR rank IN (SELECT value FROM json_each(?3)))
  AND (?1 ISNULL OR EXISTS (SELECT 1 FROM json_each(?1)
                            WHERE step BETWEEN json_extract(value, '$[0]') AND json_extract(value, '$[1]')))
GROUP BY rank, op_type
ORDER BY rank, total_ns DESC, op_type

-- name: select_api_stats
SELECT rank, category AS level, op_type AS name, sum(count) AS count, sum(total_ns) AS total_ns,
       min(min_ns) AS min_ns, max(max_ns) AS max_ns, mean AS mean_ns,
       total(spread + count * (own_mean - mean) * (own_mean - mean)) / sum(count) AS variance_ns2
FROM (
    SELECT *, 1.0 * total_ns / count AS own_mean, total(total_ns) OVER api / sum(count) OVER api AS mean
    FROM main.profiles CROSS JOIN main.event_totals USING (source_id) JOIN main.event_types USING (type_id)
    WHERE kind = 'api' AND first_id >= ifnull(?2, 0)
      AND (?3 ISNULL OR profiles.source_id IN (SELECT source_id FROM json_each(?3)
                                               CROSS JOIN main.coverage AS c WHERE c.rank = value))
      AND (?3 ISNULL OR rank IN (SELECT value FROM json_each(?3)))
      AND (?1 ISNULL
           OR EXISTS (SELECT 1 FROM json_each(?1)
                      WHERE step BETWEEN json_extract(value, '$[0]') AND json_extract(value, '$[1]')))
    WINDOW api AS (PARTITION BY rank, category, op_type)
)
GROUP BY rank, category, op_type
ORDER BY rank, total_ns DESC, name

-- name: join_op_stats
-- For each rank that has rows both up to the rowid ?1 and after it, the two taken together.
INSERT INTO main.op_stats
SELECT rank, op_type, sum(count), sum(total_ns), min(min_ns), max(max_ns), total(total_ns) / sum(count)
FROM main.op_stats
WHERE rank IN (SELECT rank FROM main.op_stats AS new WHERE rowid > ?1
               AND EXISTS (SELECT 1 FROM main.op_stats WHERE rank = new.rank AND rowid <= ?1))
GROUP BY rank, op_type
ORDER BY rank, sum(total_ns) DESC, op_type

-- name: join_api_stats
INSERT INTO main.api_stats
SELECT rank, level, name, sum(count), sum(total_ns), min(min_ns), max(max_ns), mean,
       total(count * (variance_ns2 + (mean_ns - mean) * (mean_ns - mean))) / sum(count)
FROM (
    SELECT *, total(total_ns) OVER api / sum(count) OVER api AS mean
    FROM main.api_stats
    WHERE rank IN (SELECT rank FROM main.api_stats AS new WHERE rowid > ?1
                   AND EXISTS (SELECT 1 FROM main.api_stats WHERE rank = new.rank AND rowid <= ?1))
    WINDOW api AS (PARTITION BY rank, level, name)
)
GROUP BY rank, level, name
ORDER BY rank, sum(total_ns) DESC, name
