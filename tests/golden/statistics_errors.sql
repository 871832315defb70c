-- Bad data and bad parameters are errors that name the function.
SELECT trend_stddev('12 ms');
SELECT trend_median('');
SELECT trend_stats('NaN');
SELECT trend_slope(NULL, x'31');
SELECT trend_percentile(1, 101);
SELECT trend_percentile(NULL, NULL);
SELECT trend_percentile(1, 'median');
SELECT trend_percentile(1, column1) FROM (VALUES (50), (90));
SELECT trend_ema(1, 0);
SELECT trend_ema(1, 1.5);
SELECT trend_histogram(1, 0);
SELECT trend_histogram(1, 2.5);
SELECT trend_histogram(1, 10001);
SELECT trend_busy(column1, 9223372036854775807) FROM (VALUES (0), (1));
