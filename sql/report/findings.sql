-- name: findings
-- The diagnosis, and for each finding the kind of picture that proves it. A kind of finding that is
-- not listed here is shown by the rows of its own query.
WITH pictures (picture, kinds) AS (
    VALUES ('loss', 'loss_nan loss_spike loss_divergence restart_jump'),
           ('loss', 'loss_scale_collapse stall slowdown'),
           ('operator', 'nonfinite loss_scaler'),
           ('tensor', 'spike drift rank_outlier replicas_differ gradient_stopped weight_stuck'),
           ('tensor', 'optimizer_reset float16_overflow float16_underflow'),
           ('total', 'odd_rank'),
           ('layers', 'vanishing exploding'),
           ('waiting', 'slow_rank uneven_work'),
           ('idling', 'host_bound idle slow_loader synchronisation')
)
SELECT severity, kind, rank, step, subject, message, query,
       ifnull((SELECT picture FROM pictures WHERE instr(' ' || kinds || ' ', ' ' || kind || ' ')),
              'rows') AS picture,
       ({chosen}) IS NOT FALSE AS is_chosen
FROM trend_diagnose();
