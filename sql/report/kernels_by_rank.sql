-- name: kernels_by_rank
-- The 15 longest types of kernel, with the mean time of each in one step of a rank. A cell has the
-- longest of its ranks, and `ratio` holds that against the lower median of all ranks. A name can be
-- very long, so only its first row has it.
WITH means AS (
    SELECT target_id, rank, total(total) / count(*) AS mean_ns, total(total) AS total_ns
    FROM (SELECT DISTINCT rank, step, metric_id
          FROM main.monitoring_metrics JOIN main.coverage USING (metric_id)
          WHERE metric_name = 'kernel_time' AND {averaged})
    CROSS JOIN main.trend_data USING (rank, step, metric_id)
    GROUP BY target_id, rank
), ordered AS (
    SELECT *, sum(total_ns) OVER kernel AS kernel_ns, count(*) OVER kernel AS ranks,
           row_number() OVER (kernel ORDER BY mean_ns) AS number
    FROM means WINDOW kernel AS (PARTITION BY target_id)
), ranked AS (
    SELECT *, dense_rank() OVER (ORDER BY kernel_ns DESC, target_id) - 1 AS row,
           max(iif(number = (ranks + 1) / 2, mean_ns, 0)) OVER (PARTITION BY target_id) AS usual_ns
    FROM ordered
)
SELECT row, iif(min(rank) = min(min(rank)) OVER (PARTITION BY row), target_name, NULL) AS name,
       rank / {rank_width} AS "column", min(rank) AS first, max(rank) AS last,
       max(mean_ns) / 1e6 AS mean_ms, max(mean_ns) / usual_ns AS ratio
FROM ranked CROSS JOIN main.monitoring_targets USING (target_id)
WHERE row < 15 GROUP BY row, "column" ORDER BY row, "column";
