-- name: step_breakdown
-- Where a step's time goes
-- The mean step of each rank; the one that waits least is the one that the others wait for. Where a
-- bar stands for several ranks, it is the one with the most computing and free time.
WITH means AS (
    SELECT rank, avg(computing_ns - overlapped_ns) / 1e6 AS computing_ms,
           avg(overlapped_ns) / 1e6 AS overlapped_ms,
           avg(comm_not_overlapped_ns) / 1e6 AS communication_ms, avg(free_ns) / 1e6 AS free_ms
    FROM main.step_breakdown WHERE step >= {first_step} AND {chosen} GROUP BY rank
), slowest AS (
    SELECT *, max(computing_ms + overlapped_ms + free_ms) FROM means GROUP BY rank / {rank_width}
)
SELECT rank, computing_ms, overlapped_ms, communication_ms, free_ms FROM slowest ORDER BY rank;
