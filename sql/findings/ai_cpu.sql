-- Operators that ran on an NPU's AI CPU, as they do when the AI Core lacks their data type or
-- shape. The kernel that takes a batch from the loader belongs there.
--
-- threshold {least_share} = 0.01
--     Of the time of the rank's kernels.

-- name: ai_cpu_findings_data
SELECT 1 FROM main.profiles

-- name: ai_cpu_findings
ai_cpu_types AS (
    SELECT e.rank, t.op_type, count(*) AS kernels, total(e.dur_ns) AS total_ns
    FROM main.task_details AS d
    CROSS JOIN main.profile_events AS e ON e.id = d.id
    CROSS JOIN main.event_types AS t ON t.type_id = e.type_id
    WHERE d.core IN ('AI_CPU', 'KERNEL_AICPU') AND t.kind = 'kernel'
    GROUP BY e.rank, t.op_type HAVING trend_activity(t.op_type) ISNULL
),
-- The bare column is that of the costliest type.
ai_cpu_rank AS (
    SELECT rank, op_type, max(total_ns), sum(kernels) AS kernels, total(total_ns) AS fallback_ns
    FROM ai_cpu_types GROUP BY rank ORDER BY fallback_ns DESC, rank LIMIT 1
),
ai_cpu_share AS (
    SELECT *, fallback_ns / (SELECT total(b.computing_ns) FROM main.step_breakdown AS b
                             WHERE b.rank = r.rank) AS share
    FROM ai_cpu_rank AS r
),
ai_cpu_findings AS (
    SELECT 'info', 'ai_cpu', rank, NULL, op_type, 10 * share,
           printf('Rank %d ran %d %s on the AI CPU, most of all %s. The AI Core, as with another'
                  || ' data type, could save up to %.3f ms (%.0f%% of its computing).',
                  rank, kernels, iif(kernels > 1, 'kernels', 'kernel'), op_type, fallback_ns / 1e6,
                  100 * share),
           printf('SELECT op_type, dtypes, count(*) AS kernels, sum(dur_ns) AS dur_ns FROM kernels'
                  || ' WHERE rank = %d AND core IN (''AI_CPU'', ''KERNEL_AICPU'')'
                  || ' GROUP BY 1, 2 ORDER BY 4 DESC', rank)
    FROM ai_cpu_share WHERE share >= {least_share}
)
