-- A table for the WITH clause of other queries, which have it as the blank {step_parts}.

-- name: step_parts
step_parts AS (
    -- Communication counts where no kernel hides it. A job on a CPU has no breakdown, and there
    -- all time outside the collectives counts as free.
    SELECT rank, step, max(step_ns) AS step_ns, max(computing_ns) AS computing_ns,
           ifnull(max(exposed_ns), max(on_cpu_ns)) AS exposed_ns,
           ifnull(max(free_ns), max(max(step_ns) - max(on_cpu_ns), 0)) AS free_ns,
           max(ifnull(max(preparing_ns), 0), 0) AS preparing_ns
    FROM (SELECT rank, step, NULL AS step_ns, computing_ns, free_ns, preparing_ns,
                 ifnull(comm_not_overlapped_ns, communication_ns) AS exposed_ns, NULL AS on_cpu_ns
          FROM main.step_breakdown WHERE {averaged}
          UNION ALL
          SELECT rank, step, max_ns, NULL, NULL, NULL, NULL, NULL FROM main.event_totals
          WHERE type_id IN (SELECT type_id FROM main.event_types WHERE kind = 'step') AND {averaged}
          UNION ALL
          SELECT rank, step, NULL, NULL, NULL, NULL, NULL, trend_busy(start_ns, dur_ns)
          FROM main.comm_ops
          WHERE NOT EXISTS (SELECT 1 FROM main.step_breakdown) AND dur_ns >= 0 AND {averaged}
          GROUP BY rank, step)
    GROUP BY rank, step HAVING max(exposed_ns) NOTNULL OR max(on_cpu_ns) NOTNULL
)
