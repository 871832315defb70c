-- name: curves
-- The latest logged values of all ranks, in at most 500 bins of steps. A quantity that is logged
-- under several names is drawn from that of a finding, or else the one with the most values.
-- Only its first row has that name.
WITH points AS MATERIALIZED (
    SELECT meaning, name, step, value, is_nan
    FROM {run}.curve_points CROSS JOIN {run}.curve_series USING (source_id, series, rank)
    WHERE rank IN (SELECT rank FROM {run}.curve_launches)
      AND {drawn_steps} AND is_latest AND meaning IN {meanings}
), steps AS MATERIALIZED (
    SELECT DISTINCT step FROM points
), widths (width) AS (  -- only the bins that hold a step count, so a long gap costs none
    SELECT iif(count(*) > 500, count(*) / 499 + 1, 1) FROM steps
    UNION ALL
    SELECT width * 2 FROM widths WHERE (SELECT count(DISTINCT step / width) FROM steps) > 500
), bins AS (
    SELECT meaning, name, min(step) AS first, max(step) AS last, count(*) AS points,
           avg(value) AS value, min(value) AS least, max(value) AS greatest, sum(is_nan) AS with_nan
    FROM points GROUP BY name, step / (SELECT max(width) FROM widths)
), counted AS (
    SELECT *, sum(points) OVER (PARTITION BY name) AS logged FROM bins
), ranked AS (
    SELECT *, dense_rank() OVER (PARTITION BY meaning
                                 ORDER BY name IS {preferred} DESC, logged DESC, name) AS place
    FROM counted
)
SELECT meaning AS quantity, iif(first = min(first) OVER (PARTITION BY name), name, NULL) AS name,
       first, last, value, least, greatest, with_nan
FROM ranked WHERE place = 1 ORDER BY meaning, first;
