-- trend_profile_diff(target, golden [, options]): the kernel time of each op type in two attached
-- databases, in total. The largest difference comes first. A side that lacks a type has 0.

-- name: profile_diff_columns
CREATE TABLE x (
    op_type         TEXT,
    target_count    INTEGER,
    target_total_ns INTEGER,
    golden_count    INTEGER,
    golden_total_ns INTEGER,
    delta_ns        INTEGER, -- target less golden
    arg_target HIDDEN,
    arg_golden HIDDEN,
    arg_options HIDDEN,
    PRIMARY KEY (op_type, arg_target, arg_golden, arg_options)
) WITHOUT ROWID

-- name: profile_diff
SELECT op_type, sum(count * is_target), sum(total_ns * is_target),
       sum(count * (1 - is_target)), sum(total_ns * (1 - is_target)),
       sum(iif(is_target, total_ns, -total_ns)) AS delta_ns
FROM (SELECT op_type, count, total_ns, 1 AS is_target
      FROM target.event_totals JOIN target.event_types USING (type_id) WHERE kind = 'kernel'
      UNION ALL
      SELECT op_type, count, total_ns, 0
      FROM golden.event_totals JOIN golden.event_types USING (type_id) WHERE kind = 'kernel')
GROUP BY op_type
ORDER BY abs(delta_ns) DESC, op_type
