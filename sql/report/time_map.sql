-- name: time_map
-- A cell has the longest of its ranks and steps.
WITH {step_parts}
SELECT min(rank) AS first_rank, max(rank) AS last_rank, min(step) AS first, max(step) AS last,
       max(computing_ns) / 1e6 AS computing_ms, max(exposed_ns) / 1e6 AS communication_ms,
       max(free_ns) / 1e6 AS idle_ms, rank / {rank_width} AS row, step / {step_width} AS "column"
FROM step_parts GROUP BY row, "column" ORDER BY row, "column";
