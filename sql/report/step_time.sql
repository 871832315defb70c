-- name: step_time
-- The mean step of each rank, in parts that add up to it. Of more than 64 ranks, a row is the one
-- among its neighbours that waits least.
WITH {step_parts}, outside AS (
    SELECT *, max(ifnull(step_ns - computing_ns - exposed_ns - free_ns, 0), 0) AS outside_ns
    FROM step_parts
), means AS (
    SELECT rank, avg(computing_ns) / 1e6 AS computing_ms, avg(exposed_ns) / 1e6 AS communication_ms,
           avg(free_ns) / 1e6 AS idle_ms, avg(min(preparing_ns, outside_ns)) / 1e6 AS before_ms,
           avg(max(outside_ns - preparing_ns, 0)) / 1e6 AS after_ms,
           (row_number() OVER (ORDER BY rank) - 1) * 64 / count(*) OVER () AS bin
    FROM outside GROUP BY rank
), ranked AS (
    SELECT *, row_number() OVER (PARTITION BY bin ORDER BY rank IS {rank} DESC, communication_ms,
                                                           computing_ms DESC, rank) AS place
    FROM means
)
SELECT rank, computing_ms, communication_ms, idle_ms, before_ms, after_ms
FROM ranked WHERE place = 1 ORDER BY rank;
