-- `float16_overflow` and `float16_underflow`: the first tensor that came near each end of float16. A
-- loss scaler keeps the gradients near the upper end on purpose, so they do not count there.

-- name: float16_findings_data
SELECT 1 FROM main.coverage WHERE kind = TD_KIND_MONITOR OR kind IN TD_DUMPED

-- name: float16_findings
float16_edges AS (
    SELECT *, min(place), count(*) AS tensors FROM trend_float16_limits({scope})
    WHERE step NOT IN spoiled_steps
      AND NOT (edge = 'overflow' AND (metric = 'backward' OR metric GLOB '*grad*')
               AND EXISTS (SELECT 1 FROM screening WHERE kind = 'loss_scale'))
    GROUP BY edge
),
float16_findings AS (
    SELECT iif(edge = 'overflow', 'warning', 'info'), 'float16_' || edge, rank, step, name, 0,
           printf(iif(edge = 'overflow', '%s of %s reached %.5g, and float16 ends at 65504.',
                      '%s of %s is at most %.3g, and float16 loses digits below 6.1e-05.'),
                  metric, name, peak)
           || iif(tensors > 1, printf(' %d more tensors are as close.', tensors - 1), ''),
           printf('SELECT rank, step, dtype, max, min FROM trends WHERE metric = %Q'
                  || ' AND target = %Q AND micro_step = %d AND rank = %d ORDER BY step',
                  metric, target, micro_step, rank)
    FROM float16_edges
)
