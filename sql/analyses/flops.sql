-- trend_flops([options]): the floating-point operations of matrix products, convolutions and
-- attention, and how fast they ran, by operator and shapes. The longest come first.
--
-- option :peak_tflops REAL

-- name: flops_columns
CREATE TABLE x (
    rank          INTEGER,
    op            TEXT,
    shapes        TEXT,    -- of the inputs
    dtype         TEXT,    -- of the first input
    count         INTEGER,
    flops         REAL,    -- in all; NULL if the profile does not tell the shapes
    device_ns     INTEGER, -- in all; on a CPU, the operator's own duration
    tflops_per_s  REAL,
    share_of_peak REAL,    -- NULL without the option peak_tflops
    place         INTEGER,
    arg_options HIDDEN,
    PRIMARY KEY (place, arg_options)
) WITHOUT ROWID

-- name: flops
WITH
types AS MATERIALIZED (
    SELECT type_id, kind, op_type AS op FROM main.event_types
    WHERE kind IN ('op', 'kernel') AND trend_has_flops(op_type)
),
-- On Ascend the kernels are counted, since they tell their outputs, and have no aten operator to match.
npu_kernels AS MATERIALIZED (
    SELECT rank, op, shapes, substr(dtypes, 1, instr(dtypes || ';', ';') - 1) AS dtype,
           json_extract(args, '$."Output Shapes"') AS more, count(*) AS count, sum(dur_ns) AS device_ns
    FROM main.task_details CROSS JOIN main.profile_events USING (id) JOIN types USING (type_id)
    WHERE EXISTS (SELECT 1 FROM types WHERE kind = 'kernel') GROUP BY 1, 2, 3, 4, 5
),
calls AS MATERIALIZED (
    SELECT id, parent_id, device_ns FROM trend_calls({scope})
    WHERE name IN (SELECT op FROM types WHERE kind = 'op')
      AND rank NOT IN (SELECT rank FROM npu_kernels)
    {once}
),
ranks_with_kernels AS (
    SELECT rank FROM main.event_totals JOIN main.event_types USING (type_id) WHERE kind = 'kernel'
),
operators AS (
    SELECT rank, op, json_extract(args, '$."Input Dims"') AS shapes,
           json_extract(args, '$."Input type"[0]') AS dtype,
           json_extract(args, '$."Concrete Inputs"') AS more, count(*) AS count,
           sum(iif(rank IN ranks_with_kernels, device_ns, dur_ns)) AS device_ns
    FROM calls CROSS JOIN main.profile_events USING (id) JOIN types USING (type_id)
    WHERE (parent_id IN (SELECT id FROM calls)) IS NOT TRUE GROUP BY 1, 2, 3, 4, 5
),
variants (rank, op, shapes, dtype, more, count, device_ns) AS (
    SELECT * FROM npu_kernels
    UNION ALL
    SELECT rank, op, trim(replace(shapes, '],[', ';'), '[]'), dtype, replace(more, '","', ';'),
           count, device_ns
    FROM operators
),
totals AS (
    SELECT rank, op, shapes, dtype, sum(count) AS count,
           sum(count * trend_op_flops(op, shapes, more)) AS flops, sum(device_ns) AS device_ns
    FROM variants GROUP BY rank, op, shapes, dtype
)
SELECT *, flops / device_ns / 1e3, flops / device_ns / 1e3 / :peak_tflops,
       row_number() OVER (ORDER BY device_ns DESC, rank, op, shapes, dtype) AS place
FROM totals ORDER BY place
