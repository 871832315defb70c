-- `nonfinite`: a NaN or an infinity, where it began. `loss_scaler`: the overflows that a loss scaler
-- provokes on purpose, and then skips. The steps of both say nothing more, so the other findings
-- leave out `spoiled_steps`.
--
-- threshold {longest_back_off} = 40
--     A scale is at most 2^32, and is halved after every overflow or every second one.
-- threshold {least_scale} = 128
--     The gradient of the loss itself is the scale.

-- name: nonfinite_findings_data
SELECT 1 FROM main.coverage WHERE kind = TD_KIND_MONITOR OR kind IN TD_DUMPED

-- name: nonfinite_findings
episodes AS MATERIALIZED (SELECT * FROM trend_nonfinite_episodes({scope}) {once}),
-- Only float16 overflows inside an operator so soon that a NaN comes out. Where the record ends in
-- an episode, the scaler is known by its large gradients or its logged scale, and an overflow by its
-- infinity.
judged_episodes AS (
    SELECT *,
           is_only_gradients AND steps <= {longest_back_off}
           AND (metric <> 'backward' OR cause NOT GLOB 'made a NaN*'
                OR EXISTS (SELECT 1 FROM main.tensors AS t
                           WHERE (t.rank, t.step, t.name) = (e.rank, e.step, e.name)
                             AND trend_dtype(t.dtype) = 'float16'))
           AND (is_over
                OR nan_steps = 0
                   AND (EXISTS (SELECT 1 FROM screening WHERE kind = 'loss_scale')
                        OR EXISTS (SELECT 1 FROM main.curves
                                   WHERE quantity = 'loss_scale' AND value >= {least_scale})
                        OR EXISTS (SELECT 1 FROM main.tensors AS t
                                   WHERE (t.rank, t.step, t.metric) = (e.rank, e.step, 'backward')
                                     AND t.shape = '[]' AND t.max >= {least_scale} AND NOT t.has_inf)))
           AS is_harmless
    FROM episodes AS e
),
spoiled_steps AS MATERIALIZED (
    WITH RECURSIVE spoiled (step, last_step) AS (
        SELECT step, last_step FROM episodes
        UNION ALL
        SELECT step + 1, last_step FROM spoiled WHERE step < last_step
    )
    SELECT step FROM spoiled {once}
),
-- The same origin again is the same fault.
nonfinite_origins AS (
    SELECT *, min(place), count(*) - 1 AS relapses FROM judged_episodes
    GROUP BY is_harmless, iif(is_harmless, NULL, op)
),
nonfinite_findings AS (
    SELECT iif(is_harmless, 'info', 'error'), iif(is_harmless, 'loss_scaler', 'nonfinite'),
           rank, step, op, 0,
           CASE WHEN is_harmless THEN
               printf('Gradients overflowed %s, first in %s. Nothing else did, and %s, as when a'
                      || ' loss scaler skips a step and lowers its scale.',
                      iif(relapses, printf('in %d episodes', relapses + 1), 'once'), op,
                      iif(is_over, 'clean steps followed', 'the record ends there'))
           ELSE
               CASE WHEN metric = 'actv_grad' THEN 'In the backward pass, the gradient of '
                    WHEN metric IN ('backward', 'parameters_grad', 'grad_unreduced')
                    THEN 'In the backward pass, '
                    ELSE '' END
               || op || iif(module <> op AND seq NOTNULL, ', in ' || module || ', ', ' ')
               || cause || '.'
               || iif(cause GLOB '*parameter' AND name <> op, ' It is ' || name || '.', '')
               || CASE ranks WHEN 1 THEN ''
                             WHEN 2 THEN printf(' Rank %d followed.', follower)
                             ELSE printf(' %d other ranks followed.', ranks - 1) END
               || iif(relapses, printf(' It began there %d times.', relapses + 1), '')
               || ifnull(' See ' || source, '')
           END,
           CASE WHEN is_harmless THEN
               'SELECT step, metric, sum(has_inf) AS with_inf, sum(has_nan) AS with_nan FROM trends'
               || ' WHERE has_inf OR has_nan GROUP BY step, metric'
           WHEN seq ISNULL THEN
               printf('SELECT rank, metric, micro_step, max, min, has_nan, has_inf FROM trends'
                      || ' WHERE step = %d AND target = %Q ORDER BY rank', step, name)
           ELSE
               printf('SELECT op, name, shape, max, min, has_nan, has_inf FROM ops'
                      || ' LEFT JOIN tensors USING (rank, step, seq, source_id, op)'
                      || ' WHERE rank = %d AND step = %d AND seq = %d ORDER BY position',
                      rank, step, seq)
           END
    FROM nonfinite_origins
)
