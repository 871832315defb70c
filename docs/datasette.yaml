# Canned queries for Datasette; see clients.md. Datasette names a database after its file, less the
# last ending, so this serves run.trend.db. For another file, change the name under `databases`.
title: Training run
description: Tensor statistics and profiles, loaded by trenddb.
databases:
  run.trend:
    queries:
      metrics:
        title: What is in the file
        sql: |-
          SELECT metric_name AS metric, count(DISTINCT rank) AS ranks, min(step) AS first_step,
                 max(step) AS last_step, sum(rows) AS rows, sum(nan_rows) AS with_nan,
                 sum(inf_rows) AS with_inf
          FROM coverage JOIN monitoring_metrics USING (metric_id)
          GROUP BY metric_id ORDER BY rows DESC
      nonfinite:
        title: Dumped results with a NaN or an infinity, the earliest first
        sql: |-
          SELECT rank, step, seq, name, layer, has_nan, has_inf FROM tensors
          WHERE role = 'output' AND (has_nan OR has_inf) ORDER BY step, seq, rank LIMIT 100
      peaks:
        title: The greatest norm of each tensor of a metric
        description: Try the metric grad_unreduced, or parameters_grad.
        sql: |-
          SELECT target, max(norm) AS peak, rank, step, avg(norm) AS mean FROM trends
          WHERE metric = :metric GROUP BY target ORDER BY peak DESC
      history:
        title: One tensor, step by step
        sql: |-
          SELECT step, rank, micro_step, norm, max, min, has_nan, has_inf FROM trends
          WHERE metric = :metric AND target = :target ORDER BY step, rank
      step_time:
        title: The mean step of each rank, the one that waits least first
        sql: |-
          SELECT rank, avg(computing_ns) / 1e6 AS computing_ms,
                 avg(comm_not_overlapped_ns) / 1e6 AS communication_ms,
                 avg(free_ns) / 1e6 AS free_ms
          FROM step_breakdown GROUP BY rank ORDER BY communication_ms NULLS LAST
      top_kernels:
        title: Kernel time by type
        sql: |-
          SELECT op_type, sum(count) AS calls, total(total_ns) / 1e6 AS total_ms FROM op_stats
          GROUP BY op_type ORDER BY total_ms DESC
      saved_findings:
        title: The findings that `trenddb diagnose --save` kept
        sql: SELECT severity, kind, rank, step, subject, message, query FROM findings ORDER BY place

      diagnose:
        title: Findings (needs the extension)
        sql: SELECT * FROM trend_diagnose()
      first_nonfinite:
        title: Where the first NaN or infinity came from (needs the extension)
        sql: SELECT * FROM trend_first_nonfinite()
      spikes:
        title: Spikes (needs the extension)
        sql: SELECT * FROM trend_spikes()
      slow_ranks:
        title: Ranks that make the others wait (needs the extension)
        sql: SELECT * FROM trend_slow_ranks()
      layers:
        title: Each layer's norm over the steps (needs the extension)
        sql: |-
          SELECT layer, trend_sparkline(norm) AS steps, trend_median(norm) AS median
          FROM (SELECT layer, trend_l2(norm) AS norm FROM trends
                WHERE metric = :metric AND layer NOTNULL GROUP BY layer, step ORDER BY layer, step)
          GROUP BY layer
