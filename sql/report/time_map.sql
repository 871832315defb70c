-- name: time_map
-- Time by rank and step
-- A cell has the longest of its ranks and steps. Communication counts where no kernel hides it.
SELECT rank / {rank_width} * {rank_width} AS rank, step / {step_width} * {step_width} AS step,
       max(computing_ns) / 1e6 AS computing_ms,
       max(comm_not_overlapped_ns) / 1e6 AS communication_ms, max(free_ns) / 1e6 AS free_ms
FROM main.step_breakdown WHERE step >= {first_step} AND {chosen} GROUP BY 1, 2 ORDER BY 1, 2;
