-- `replicas_differ`, `gradient_stopped`, `weight_stuck` and `optimizer_reset`: what cannot happen in
-- a healthy run. The tensors that break a rule share a finding, which the earliest leads.
--
-- threshold {rounding} = 1e-4
--     Replicas that each compute a gradient, as under tensor parallelism, may round it differently.
-- threshold {first_steps} = 32
--     A router settles early, so a numbered part of a block that stops by then may be an expert too.
-- threshold {names_told} = 3
-- threshold {weight} = 1e9
--     These are certain, so they come before what was judged by its size.

-- name: invariant_findings_data
SELECT 1 FROM main.coverage WHERE kind = TD_KIND_MONITOR OR kind IN TD_DUMPED

-- name: invariant_findings
-- A router may drop an expert. A weight of 16 bits may round its updates away, while its master copy
-- moves; where the dtype is unknown, that is likely of one that is all ones.
violations AS (
    SELECT kind AS rule, rank, step, metric, target, target_id, place, value, baseline AS expected,
           ranks, peers, steps,
           CASE kind
           WHEN 'replicas_differ'
           THEN metric GLOB 'param_*' OR abs(value - baseline) > {rounding} * baseline
           WHEN 'gradient_stopped'
           THEN target NOT LIKE '%expert%'
                AND (step >= {first_steps} OR target NOT GLOB '*.[0-9]*.*.[0-9]*.*')
           WHEN 'weight_stuck'
           THEN (SELECT ifnull(trend_dtype(t.dtype) IN ('float32', 'float64'), t.max > t.min)
                 FROM main.trends AS t
                 WHERE (t.rank, t.step, t.target_id, t.metric)
                       = (v.rank, v.step, v.target_id, v.metric)) IS NOT 0
           ELSE 1 END AS is_serious
    FROM screening AS v
    WHERE kind IN ('replicas_differ', 'gradient_stopped', 'weight_stuck', 'optimizer_reset')
),
-- A tensor counts once, though both its gradient and its weight may differ.
numbered_violations AS (
    SELECT *, row_number() OVER (PARTITION BY rule ORDER BY is_serious DESC, place) AS number
    FROM (SELECT *, min(place) FROM violations GROUP BY rule, is_serious, target_id)
),
broken_rules AS (
    SELECT *, min(number), count(*) - 1 AS others,
           group_concat(target, ', ') FILTER (WHERE number BETWEEN 2 AND {names_told}) AS names
    FROM numbered_violations GROUP BY rule
),
invariant_findings AS (
    SELECT CASE WHEN NOT is_serious THEN 'info'
                WHEN rule = 'replicas_differ' THEN 'error' ELSE 'warning' END,
           rule, rank, step, target, iif(is_serious, {weight}, 0),
           CASE rule
           WHEN 'replicas_differ' THEN
               printf('%s of %s was the same on this rank as on %s, and no longer is: its norm is'
                      || ' %.7g against %.7g.', metric, target,
                      iif(peers = 1, 'another', peers || ' others'), value, expected)
               || iif(peers <= ranks, ' No majority tells which is right; this one is the odder.', '')
               || iif(metric = 'grad_reduced', ' Check that it takes part in the reduction.', '')
           WHEN 'gradient_stopped' THEN
               printf('%s got no gradient for %d steps, after one in every step before. It was'
                      || ' detached, frozen or bypassed.', target, steps)
           WHEN 'weight_stuck' THEN
               printf('%s did not move in %d steps, though it had gradients of about %.3g. %s',
                      target, steps, expected,
                      iif(is_serious, 'Check that the optimizer has it, with a learning rate.',
                          'Its updates may be too small for its dtype.'))
           ELSE
               printf('The optimizer lost its state: exp_avg_sq of %s fell from %.4g to %.4g, faster'
                      || ' than it can decay. Check that a resume restores it.',
                      target, expected, value)
           END
           || iif(rule <> 'replicas_differ' AND ranks > 1, printf(' It is so on %d ranks.', ranks), '')
           || CASE WHEN others = 0 THEN ''
                   WHEN others < {names_told} THEN printf(' The same holds for %s.', names)
                   ELSE printf(' The same holds for %s and %d more.', names,
                               others + 1 - {names_told}) END,
           printf('SELECT rank, step, metric, norm, max, min, mean FROM trends WHERE target = %Q AND ',
                  target)
           || iif(rule = 'replicas_differ',
                  printf('metric = %Q AND step = %d ORDER BY rank', metric, step),
                  printf('rank = %d ORDER BY metric, step', rank))
    FROM broken_rules
)
