-- The figures of a report. Each query begins with its title and its caption, as comments, and is
-- shown on the page as it ran. {chosen} is the condition on rank and step, {golden} and
-- {comparison} are options, and the other names in braces are the columns of sections.sql.
-- No query joins two derived tables: SQLite 3.40 may do that without an index, in quadratic time.

-- name: findings
-- What stands out
-- The most important come first, up to 100.
SELECT severity, kind, rank, step, subject, message, query FROM trend_diagnose() LIMIT 100;

-- name: divergences
-- First divergence
-- The earliest operator of each rank that is beyond its tolerance, the origin first, up to 100.
SELECT rank, step, name, module, source, cause, reason
FROM trend_first_divergence('main', {golden}, {comparison}) LIMIT 100;

-- name: error_curve
-- Error against execution order
-- The relative error of each result. A point is the worst of all ranks, and of several neighbouring
-- tensors if there are more than 500.
WITH results AS MATERIALIZED (
    SELECT dense_rank() OVER (ORDER BY step, ordinal) AS position,
           rank, step, name, error, tolerance, verdict
    FROM trend_compare('main', {golden}, {comparison})
    WHERE role IN ('output', 'grad', 'debug') AND error NOTNULL AND {chosen}
), judged AS (
    SELECT *, row_number() OVER (
                  PARTITION BY (position - 1) * 500 / (SELECT max(position) FROM results)
                  ORDER BY verdict = 'error' DESC, verdict = 'warning' DESC, error DESC) AS place
    FROM results
)
SELECT position, rank, step, name, error, tolerance, verdict
FROM judged WHERE place = 1 ORDER BY position;

-- name: layer_map
-- Layer by step
-- The ratio is a tensor's {statistic} over its own median in the run, so that a spike in a small
-- tensor shows beside a large one. A cell has the greatest of its tensors, ranks and steps.
WITH tensor_cells AS (
    SELECT target_id, step / {step_width} * {step_width} AS step, max(item_id) AS item_id,
           max(abs({statistic})) FILTER (WHERE NOT has_inf) AS peak,
           trend_median(abs({statistic})) FILTER (WHERE NOT has_inf AND {statistic} <> 0) AS median,
           sum(has_nan) AS with_nan, sum(has_inf) AS with_inf
    FROM main.trend_data WHERE metric_id = {metric_id} AND {chosen} GROUP BY 1, 2
), layer_cells AS (
    SELECT ifnull(layer, target_name)
               || iif(vpp_stage > 0, ' (stage ' || vpp_stage || ')', '') AS name,
           step, max(layer NOTNULL) AS is_layer, min(target_id) AS target_id, max(ratio) AS ratio,
           max(peak) AS peak, sum(with_nan) AS with_nan, sum(with_inf) AS with_inf
    FROM (SELECT *, peak / trend_median(median) OVER (PARTITION BY target_id) AS ratio
          FROM tensor_cells)
    CROSS JOIN main.monitoring_targets USING (target_id) LEFT JOIN main.items USING (item_id)
    GROUP BY 1, 2
), parted AS (    -- 0 before the layers, 1 a layer, 2 between or after them
    SELECT *, min(target_id) OVER (PARTITION BY name) AS first_id,
           CASE WHEN is_layer OR NOT max(is_layer) OVER () THEN 1
                WHEN target_id < min(target_id) FILTER (WHERE is_layer) OVER () THEN 0
                ELSE 2 END AS part
    FROM layer_cells
), numbered AS (  -- the names, in the order of first sight
    SELECT *, dense_rank() OVER (PARTITION BY part ORDER BY first_id) - 1 AS number FROM parted
), binned AS (
    SELECT *, number / (1 + max(number) OVER (PARTITION BY part) / iif(part = 1, 48, 6)) AS bin
    FROM numbered
), labelled AS (
    SELECT *, max(first_id) OVER bin AS place, first_value(name) OVER bin AS first_name,
           max(number) OVER bin - min(number) OVER bin AS others
    FROM binned WINDOW bin AS (PARTITION BY part, bin ORDER BY number
                               ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
)
SELECT first_name || iif(others, ' +' || others, '') AS layer, step, max(ratio) AS ratio,
       max(peak) AS {statistic}, sum(with_nan) AS with_nan, sum(with_inf) AS with_inf
FROM labelled GROUP BY place, 1, 2 ORDER BY place, 1, 2;

-- name: rank_map
-- Rank by step
-- The same for all layers of each rank. A row that stands out is a rank that differs.
WITH tensor_cells AS (
    SELECT target_id, rank / {rank_width} * {rank_width} AS rank,
           step / {step_width} * {step_width} AS step,
           max(abs({statistic})) FILTER (WHERE NOT has_inf) AS peak,
           trend_median(abs({statistic})) FILTER (WHERE NOT has_inf AND {statistic} <> 0) AS median,
           sum(has_nan) AS with_nan, sum(has_inf) AS with_inf
    FROM main.trend_data WHERE metric_id = {metric_id} AND {chosen} GROUP BY 1, 2, 3
)
SELECT rank, step, max(ratio) AS ratio, max(peak) AS {statistic},
       sum(with_nan) AS with_nan, sum(with_inf) AS with_inf
FROM (SELECT *, peak / trend_median(median) OVER (PARTITION BY target_id) AS ratio
      FROM tensor_cells)
GROUP BY rank, step ORDER BY rank, step;

-- name: trend_curve
-- Trend
-- The root sum of squares of each tensor's finite {statistic}, on the ranks that have no NaN.
WITH moments AS (
    SELECT step,
           iif(max(has_nan), NULL,
               trend_l2({statistic}) FILTER (WHERE abs({statistic}) < 9e999)) AS total,
           sum(has_nan) AS with_nan, sum(has_inf) AS with_inf
    FROM main.trend_data WHERE metric_id = {metric_id} AND {chosen} GROUP BY rank, step
)
SELECT step / {step_width} * {step_width} AS step,
       min(total) AS least, trend_median(total) AS median, max(total) AS greatest,
       sum(with_nan) AS with_nan, sum(with_inf) AS with_inf
FROM moments GROUP BY 1 ORDER BY 1;

-- name: tensor_peaks
-- Tensors
-- Where each had its greatest {statistic}. Those with a NaN or an infinity come first, then those
-- that rose furthest above their median, up to {most_tensors}.
WITH peaks AS (
    SELECT target_id, max(abs({statistic})) AS peak, rank, step,
           trend_median(abs({statistic})) FILTER (WHERE {statistic} <> 0 AND NOT has_inf) AS median,
           sum(has_nan) AS with_nan, sum(has_inf) AS with_inf
    FROM main.trend_data WHERE metric_id = {metric_id} AND {chosen} GROUP BY target_id
)
SELECT target_name AS target, vpp_stage, micro_step, median, peak, peak / median AS ratio,
       rank, step, with_nan, with_inf
FROM peaks CROSS JOIN main.monitoring_targets USING (target_id)
ORDER BY with_nan + with_inf > 0 DESC, ratio DESC, target_id LIMIT {most_tensors};

-- name: step_breakdown
-- Where a step's time goes
-- The mean step of each rank; the one that waits least is the one that the others wait for. Where a
-- bar stands for several ranks, it is the one with the most computing and free time.
WITH means AS (
    SELECT rank, avg(computing_ns - overlapped_ns) / 1e6 AS computing_ms,
           avg(overlapped_ns) / 1e6 AS overlapped_ms,
           avg(comm_not_overlapped_ns) / 1e6 AS communication_ms, avg(free_ns) / 1e6 AS free_ms
    FROM main.step_breakdown WHERE step >= {first_step} AND {chosen} GROUP BY rank
), slowest AS (
    SELECT *, max(computing_ms + overlapped_ms + free_ms) FROM means GROUP BY rank / {rank_width}
)
SELECT rank, computing_ms, overlapped_ms, communication_ms, free_ms FROM slowest ORDER BY rank;

-- name: time_map
-- Time by rank and step
-- A cell has the longest of its ranks and steps. Communication counts where no kernel hides it.
SELECT rank / {rank_width} * {rank_width} AS rank, step / {step_width} * {step_width} AS step,
       max(computing_ns) / 1e6 AS computing_ms,
       max(comm_not_overlapped_ns) / 1e6 AS communication_ms, max(free_ns) / 1e6 AS free_ms
FROM main.step_breakdown WHERE step >= {first_step} AND {chosen} GROUP BY 1, 2 ORDER BY 1, 2;

-- name: top_kernels
-- Top kernels
-- The 15 types that took longest, over all ranks and steps.
SELECT target AS op_type, total(total) / 1e6 AS total_ms, CAST(total(count) AS INTEGER) AS calls,
       max(max) / 1e3 AS longest_us
FROM main.trends WHERE metric = 'kernel_time' AND {chosen} GROUP BY 1 ORDER BY 2 DESC LIMIT 15;

-- name: top_operators
-- Top operators on the host
-- The 15 that took longest. An operator's time includes that of the operators that it calls.
SELECT target AS operator, total(total) / 1e6 AS total_ms, CAST(total(count) AS INTEGER) AS calls,
       max(max) / 1e3 AS longest_us
FROM main.trends WHERE metric = 'op_time' AND {chosen} GROUP BY 1 ORDER BY 2 DESC LIMIT 15;

-- name: top_collectives
-- Top collectives
-- The 15 types that took longest, waiting included.
SELECT op_type, total(dur_ns) / 1e6 AS total_ms, count(*) AS calls, max(dur_ns) / 1e3 AS longest_us
FROM main.comm_ops WHERE {chosen} GROUP BY 1 ORDER BY 2 DESC LIMIT 15;

-- name: link_matrix
-- Communication matrix
-- What each rank (down) sent to each other (across). A cell has the rate of its slowest link.
WITH links AS (
    SELECT src_rank, dst_rank, total(bytes) AS bytes, total(transit_ns) AS transit_ns
    FROM main.comm_matrix WHERE src_rank <> dst_rank AND {chosen} GROUP BY src_rank, dst_rank
)
SELECT src_rank / {rank_width} * {rank_width} AS src_rank,
       dst_rank / {rank_width} * {rank_width} AS dst_rank,
       sum(bytes) / 1e6 AS megabytes, min(bytes / transit_ns) AS gb_per_s
FROM links GROUP BY 1, 2 ORDER BY 1, 2;

-- name: memory_curve
-- Memory
-- The most that each rank had allocated in a step.
WITH peaks AS (
    SELECT step, max(allocated_bytes) / 1e6 AS megabytes FROM main.memory_samples
    WHERE allocated_bytes NOTNULL AND step >= {first_step} AND {chosen} GROUP BY rank, step
)
SELECT step / {step_width} * {step_width} AS step, min(megabytes) AS least_megabytes,
       trend_median(megabytes) AS median_megabytes, max(megabytes) AS greatest_megabytes
FROM peaks GROUP BY 1 ORDER BY 1;

-- name: metrics
-- Metrics
-- What the figures were drawn from.
SELECT metric_name AS metric, count(DISTINCT rank) AS ranks, count(DISTINCT step) AS steps,
       min(step) AS first_step, max(step) AS last_step,
       sum(rows) AS rows, sum(nan_rows) AS with_nan, sum(inf_rows) AS with_inf
FROM main.coverage JOIN main.monitoring_metrics USING (metric_id)
WHERE rows > 0 AND {chosen} GROUP BY metric_id ORDER BY metric_id;

-- name: warnings
-- Warnings of the load
-- Input that was refused, cut short or skipped, up to 100 cases.
SELECT path, kind, count, message FROM main.load_warnings ORDER BY path, kind LIMIT 100;
