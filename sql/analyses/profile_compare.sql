-- trend_profile_compare(target, golden [, options]): what got slower or faster between two profiles.
-- Every figure is the mean for one step of one rank. The rows of the kind `step` come first: the step
-- time, and the three parts that add up to it. The others follow, the largest change first.
--
-- threshold {same_count} = 0.01
-- threshold {same_time} = 0.05
--     Two runs of one job differ by a few percent.

-- name: profile_compare_columns
CREATE TABLE x (
    kind         TEXT,    -- step, kernel, comm, copy or op
    name         TEXT,
    target_count REAL,
    golden_count REAL,
    target_ns    REAL,    -- an operator's includes those that it calls
    golden_ns    REAL,
    delta_ns     REAL,    -- target less golden
    change       TEXT,    -- new, gone, count, shapes or speed; NULL for none
    arg_target HIDDEN,
    arg_golden HIDDEN,
    arg_options HIDDEN,
    PRIMARY KEY (kind, name, arg_target, arg_golden, arg_options)
) WITHOUT ROWID

-- name: profile_compare
WITH
totals AS MATERIALIZED (
    SELECT 1 AS is_target, rank, step, kind, op_type AS name, count, total_ns, max_ns
    FROM target.event_totals JOIN target.event_types USING (type_id)
    WHERE kind IN ('step', 'kernel', 'comm', 'copy', 'op')
    UNION ALL
    SELECT 0, rank, step, kind, op_type, count, total_ns, max_ns
    FROM golden.event_totals JOIN golden.event_types USING (type_id)
    WHERE kind IN ('step', 'kernel', 'comm', 'copy', 'op')
),
times (is_target, rank, step, step_ns, computing_ns, exposed_ns) AS (
    SELECT is_target, rank, step, iif(kind = 'step', max_ns, NULL), NULL, NULL FROM totals
    UNION ALL
    SELECT 1, rank, step, stage_ns + bubble_ns, computing_ns, comm_not_overlapped_ns
    FROM target.step_breakdown
    UNION ALL
    SELECT 0, rank, step, stage_ns + bubble_ns, computing_ns, comm_not_overlapped_ns
    FROM golden.step_breakdown
),
-- A step lasts as long as its host or its device needs. Work outside the steps counts only in a
-- profile that has none.
steps AS MATERIALIZED (
    SELECT * FROM (SELECT is_target, rank, step, max(step_ns) AS step_ns,
                          max(computing_ns) AS computing_ns, max(exposed_ns) AS exposed_ns,
                          max(step) OVER (PARTITION BY is_target) AS last_step
                   FROM times GROUP BY is_target, rank, step)
    WHERE step >= min(last_step, 0)
),
sides AS MATERIALIZED (
    SELECT is_target, count(*) AS steps, min(step) AS first_step, avg(step_ns) AS step_ns,
           sum(computing_ns) * 1.0 / count(*) AS computing_ns,
           sum(exposed_ns) * 1.0 / count(*) AS exposed_ns
    FROM steps GROUP BY is_target
),
means (is_target, part, kind, name, count, ns) AS (
    SELECT is_target, 1, 'step', 'step time', 1, step_ns FROM sides
    UNION ALL
    SELECT is_target, 2, 'step', 'computing', 1, computing_ns FROM sides
    UNION ALL
    SELECT is_target, 3, 'step', 'exposed communication', 1, exposed_ns FROM sides
    UNION ALL
    SELECT is_target, 4, 'step', 'idle', 1, step_ns - computing_ns - exposed_ns FROM sides
    UNION ALL
    SELECT is_target, 5, kind, name, total(count) / steps, total(total_ns) / steps
    FROM totals JOIN sides USING (is_target)
    WHERE kind <> 'step' AND step >= first_step GROUP BY is_target, kind, name
),
pairs AS MATERIALIZED (
    SELECT part, kind, name,
           total(count) FILTER (WHERE is_target) AS target_count,
           total(count) FILTER (WHERE NOT is_target) AS golden_count,
           total(ns) FILTER (WHERE is_target) AS target_ns,
           total(ns) FILTER (WHERE NOT is_target) AS golden_ns
    FROM means WHERE ns NOTNULL GROUP BY part, kind, name
),
changes AS MATERIALIZED (
    SELECT *, CASE WHEN kind = 'step' THEN NULL
                   WHEN golden_count = 0 THEN 'new'
                   WHEN target_count = 0 THEN 'gone'
                   WHEN abs(target_count / golden_count - 1) > {same_count} THEN 'count'
                   WHEN abs(target_ns - golden_ns) > {same_time} * golden_ns THEN 'speed' END AS change
    FROM pairs
),
-- The events are read only for what took another time in as many calls. A collective has a size.
shapes (is_target, kind, name, shapes) AS (
    SELECT DISTINCT 1, kind, op_type, coalesce(shapes, bytes, json_extract(args, '$."Input Dims"'))
    FROM target.profile_events JOIN target.event_types USING (type_id)
    LEFT JOIN target.task_details USING (id) LEFT JOIN target.comm_details USING (id)
    WHERE type_id IN (SELECT type_id FROM target.event_types
                      WHERE (kind, op_type) IN (SELECT kind, name FROM changes WHERE change = 'speed'))
    UNION ALL
    SELECT DISTINCT 0, kind, op_type, coalesce(shapes, bytes, json_extract(args, '$."Input Dims"'))
    FROM golden.profile_events JOIN golden.event_types USING (type_id)
    LEFT JOIN golden.task_details USING (id) LEFT JOIN golden.comm_details USING (id)
    WHERE type_id IN (SELECT type_id FROM golden.event_types
                      WHERE (kind, op_type) IN (SELECT kind, name FROM changes WHERE change = 'speed'))
),
reshaped AS (
    SELECT kind, name
    FROM (SELECT kind, name, min(is_target) AS least, max(is_target) AS most
          FROM shapes WHERE shapes NOTNULL GROUP BY kind, name, shapes)
    GROUP BY kind, name HAVING min(least) < max(most) AND max(least = most)
)
SELECT kind, name, target_count, golden_count, target_ns, golden_ns, target_ns - golden_ns AS delta_ns,
       iif((kind, name) IN reshaped, 'shapes', change)
FROM changes ORDER BY part, abs(delta_ns) DESC, kind, name
