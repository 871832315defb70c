-- Each statistic as a plain aggregate, on input small enough to check on paper.
.nullvalue NULL

-- The mean is 5 and the squared deviations add up to 32; the squares add up to 232.
-- The distances from the median, 4.5, are .5 .5 .5 .5 .5 2.5 2.5 4.5.
CREATE TABLE t(x);
INSERT INTO t VALUES (9), (4), (2), (NULL), (5), ('4'), (7.0), (4), (' 5e0 ');
SELECT printf('var %.6g %.6g', trend_var(x), trend_var_pop(x)) FROM t;
SELECT printf('stddev %.6g %.6g', trend_stddev(x), trend_stddev_pop(x)) FROM t;
SELECT printf('l2 %.6g', trend_l2(x)) FROM t;
SELECT printf('median %.6g mad %.6g', trend_median(x), trend_mad(x)) FROM t;
SELECT printf('percentiles %.6g %.6g %.6g', trend_percentile(x, 0), trend_percentile(x, 90),
              trend_percentile(x, 100)) FROM t;
SELECT trend_histogram(x, 2) FROM t;

-- No rows, and one.
SELECT trend_var(x), trend_l2(x), trend_median(x), trend_mad(x), trend_slope(x, x),
       trend_ema(x, 1), trend_busy(x, x), trend_sparkline(x), trend_histogram(x, 3)
FROM t WHERE 0;
SELECT trend_stats(x) FROM t WHERE 0;
SELECT trend_var(3), trend_var_pop(3), trend_mad(3), trend_corr(3, 3), trend_histogram(3, 5);
SELECT json_extract(trend_stats(0.1 + 0.2), '$.mean') = 0.1 + 0.2;
SELECT trend_stats(column1) FROM (VALUES (0), (100), (NULL), (9e999), (200), (-9e999));

-- Sxy = 3, Sxx = 2, Syy = 6. A pair with a NULL is skipped.
WITH p(y, x) AS (VALUES (1, 1), (1, 2), (4, 3), (NULL, 9e999), (7, NULL))
SELECT printf('slope %.6g corr %.6g', trend_slope(y, x), trend_corr(y, x)) FROM p;
-- One nanosecond apart, where doubles are 256 apart.
WITH p(y, x) AS (VALUES (1, 1700000000000000001), (1, 1700000000000000002), (4, 1700000000000000003))
SELECT printf('slope %.6g corr %.6g stddev %.6g', trend_slope(y, x), trend_corr(y, x),
              trend_stddev(x)) FROM p;
-- 8, then 7, then 9.25.
SELECT printf('ema %.6g', trend_ema(column1, 0.25)) FROM (VALUES (8), (4), (NULL), (16));

-- Results within range whose intermediates are not.
SELECT printf('l2 %.6g %.6g', trend_l2(column1 * 1e200), trend_l2(column1 * 1e-200))
FROM (VALUES (3), (4));
SELECT printf('wide %.6g %.6g %.6g %.6g', trend_median(column1), trend_percentile(column1, 75),
              trend_mad(column1), trend_stddev_pop(column1))
FROM (VALUES (-1e308), (1e308));
SELECT trend_var(column1), json_extract(trend_stats(column1), '$.stddev') FROM (VALUES (-1.7e308), (1.7e308));

-- Infinities.
SELECT trend_percentile(column1, 10), trend_percentile(column1, 25), trend_median(column1),
       trend_percentile(column1, 90), trend_mad(column1), trend_var(column1), trend_l2(column1)
FROM (VALUES (-9e999), (1), (2), (4), (9e999));
SELECT trend_median(column1), trend_mad(column1) FROM (VALUES (-9e999), (9e999));
SELECT trend_median(column1), trend_mad(column1) FROM (VALUES (1), (9e999));

-- [0, 15) and [20, 21); the empty and the negative duration cover nothing.
WITH k(start, dur) AS (VALUES (20, 1), (5, 10), (0, 10), (6, 2), (30, 0), (50, -10), (60, NULL))
SELECT trend_busy(start + 1700000000000000000, dur), trend_busy(start / 2.0, dur / 2.0) FROM k;
SELECT trend_busy(9223372036854775807, 9223372036854775807), trend_busy(5, -1), trend_busy(0, 9e999);

SELECT trend_sparkline(column1) FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7));
SELECT trend_sparkline(column1) FROM (VALUES (5), (9e999), (NULL), (5), (-9e999));
