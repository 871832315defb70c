-- `exploding` and `vanishing`: a block whose activations or gradients are far from those of its
-- stack, or a stack along which they change steadily. A block that drifted, or that is odd on one
-- rank, has its finding already.
--
-- threshold {least_ratio} = 30
-- threshold {serious_ratio} = 1000
--     Small activations are listed only from here: a branch often starts near zero by design.
-- threshold {slope_blocks} = 5
-- threshold {slope_correlation} = 0.95
-- threshold {slope_span} = 100
-- threshold {least_typical_for_zero} = 1e-4
--     Where all norms are tiny, a zero may only be rounding.

-- name: layer_findings_data
SELECT 1 FROM main.coverage WHERE kind = TD_KIND_MONITOR OR kind IN TD_DUMPED

-- name: layer_findings
layer_norms AS (
    SELECT *, norm / typical AS ratio, metric IN ('forward', 'actv') AS is_forward,
           blocks >= {slope_blocks} AND abs(trend) >= {slope_correlation}
           AND ifnull(span, 9e999) >= {slope_span} AS is_slope
    FROM trend_layer_norms({scope})
    WHERE typical > 0 AND (norm > 0 OR typical > {least_typical_for_zero})
),
-- Along a steady slope, the block that the values reach last is the one to name.
odd_layers AS (
    SELECT *, iif(is_slope, ifnull(span, 9e999), max(ratio, ifnull(1 / ratio, 9e999))) AS oddness
    FROM layer_norms WHERE NOT is_slope OR number = iif(is_forward, blocks, 1)
),
oddest_layers AS (
    SELECT *, max(oddness) FROM odd_layers
    WHERE oddness >= {least_ratio} AND (ratio > 1 OR NOT is_forward OR oddness >= {serious_ratio})
      AND layer NOT IN (SELECT layer FROM all_drifts WHERE layer NOTNULL AND is_serious
                        UNION SELECT layer FROM weighed_outliers WHERE layer NOTNULL)
    GROUP BY rtrim(layer, '0123456789')
),
layer_findings AS (
    SELECT iif(is_slope OR oddness >= {serious_ratio}, 'warning', 'info'),
           iif(ratio > 1, 'exploding', 'vanishing'), NULL, NULL, layer, oddness,
           printf('%s of %s is %.4g, where %.4g is typical of its stack%s.', metric, layer, norm,
                  typical, iif(is_slope, '; it changes steadily from block to block', '')),
           printf('SELECT layer, avg(norm) AS mean_norm FROM trends WHERE metric = %Q'
                  || ' AND layer NOTNULL GROUP BY layer ORDER BY length(layer), layer', metric)
    FROM oddest_layers
)
