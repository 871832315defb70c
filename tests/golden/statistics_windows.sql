-- A spike, an infinity and a NULL pass through a frame of three rows and leave no trace.
.nullvalue NULL
CREATE TABLE t(step INTEGER PRIMARY KEY, x);
INSERT INTO t(x) VALUES (1), (2), (3), (1e300), (1), (2), (3), (9e999), (NULL), (1), (2), (3);

WITH sliding AS (
    SELECT step, trend_stddev(x) OVER w AS stddev, trend_median(x) OVER w AS median,
           trend_mad(x) OVER w AS mad, trend_ema(x, 0.5) OVER w AS ema,
           trend_l2(x) OVER w AS l2, trend_sparkline(x) OVER w AS line
    FROM t WINDOW w AS (ORDER BY step ROWS 2 PRECEDING))
SELECT step, iif(stddev IS NULL, NULL, printf('%.6g', stddev)), printf('%.6g', median), mad,
       iif(ema IS NULL, NULL, printf('%.6g', ema)), iif(l2 IS NULL, NULL, printf('%.6g', l2)), line
FROM sliding ORDER BY step;

-- The result is an INTEGER again once the REAL has left.
WITH k(start, dur) AS (VALUES (0, 100), (10, 0.5), (20, 5), (22, 8), (30, 1))
SELECT start, trend_busy(start, dur) OVER (ORDER BY start ROWS 1 PRECEDING) FROM k;
