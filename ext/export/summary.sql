-- The tables of `export summary`. Each begins with its rank and its step.

-- name: export_step_breakdown
SELECT rank, step, computing_ns, communication_ns, overlapped_ns, comm_not_overlapped_ns, free_ns,
       stage_ns, bubble_ns, preparing_ns
FROM main.step_breakdown ORDER BY rank, step

-- name: export_comm_ops
SELECT rank, step, name, op_type, comm_group, start_ns, dur_ns, transit_ns, wait_ns, sync_ns,
       idle_ns, bytes
FROM main.comm_ops ORDER BY rank, start_ns

-- name: export_comm_matrix
SELECT rank, step, comm_group, src_rank, dst_rank, transport, bytes, transit_ns, gb_per_s
FROM main.comm_matrix ORDER BY rank, step, comm_group, src_rank, dst_rank

-- name: export_kernels
SELECT rank, step, name, op_type, device, core, stream, start_ns, dur_ns, shapes, dtypes, launched_by
FROM main.kernels ORDER BY id

-- name: export_marks
SELECT rank, step, message, domain, start_ns, dur_ns, device_start_ns, device_dur_ns
FROM main.marks ORDER BY id
