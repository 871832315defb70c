-- name: time_map
-- A cell has the longest of its ranks and steps. Its communication is that of the rank that waits
-- least, since its neighbours would otherwise hide a straggler.
WITH {step_parts}, ranks AS (
    SELECT rank, step / {step_width} AS "column", min(step) AS first, max(step) AS last,
           max(computing_ns) AS computing_ns, max(exposed_ns) AS exposed_ns, max(free_ns) AS free_ns
    FROM step_parts GROUP BY rank, "column"
)
SELECT min(rank) AS first_rank, max(rank) AS last_rank, min(first) AS first, max(last) AS last,
       max(computing_ns) / 1e6 AS computing_ms, min(exposed_ns) / 1e6 AS communication_ms,
       max(free_ns) / 1e6 AS idle_ms, rank / {rank_width} AS row, "column"
FROM ranks GROUP BY row, "column" ORDER BY row, "column";
