"""Which kernels and ranges are communication."""

import json

import pytest
from profile_builders import (
    KERNEL_DETAILS,
    OP_SUMMARY,
    PYTHON,
    at,
    collective,
    gpu,
    group,
    npu,
    read_csv,
    span,
    step,
    write_ascend,
    write_csv,
    write_kineto,
    write_msprof,
)
from support import column, load, load_error, rows, trenddb, value

PARTS = "SELECT computing_ns, communication_ns, overlapped_ns FROM step_breakdown"
COLLECTIVES = [
    "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)",
    "void rccl_main_kernel<false>(ncclDevComm*)",
    "mscclKernel_Sum_float_Simple_false(ncclDevComm*, mscclAlgo*, mscclWork*)",
    "oneccl_reduce_base<float, 2, 16>",
    "void deep_ep::intranode::dispatch<8, 768>(int4*, float*)",
    "void deep_ep::internode_ll::combine<7168, 9>(void*)",
    "void deep_ep::internode::cached_notify<false>(int)",
    "void vllm::cross_device_reduce_2stage<__half, 8>(vllm::RankData*, int)",
    "void (anonymous namespace)::multimem_all_reduce_kernel<c10::BFloat16, 16>(int)",
    "void (anonymous namespace)::two_shot_all_reduce_kernel_inplace<float, 16, 8>(int)",
    "void tensorrt_llm::kernels::oneShotAllReduceKernel<__half, 2>(AllReduceParams)",
]
COMPUTING = [
    "void at::native::reduce_kernel<512, 1>(float*)",
    "moe_dispatch_index_kernel",
    "void deep_ep::layout::get_dispatch_layout<256, 4, 8>(long const*)",
    "void flash::flash_fwd_splitkv_combine_kernel<128>(Params)",
    "void at::native::_scatter_gather_elementwise_kernel<128, 4>(int)",
]


def test_kernels_are_told_apart_by_name(db, run):
    kernels = [gpu(name, 100 * n, 10) for n, name in enumerate(COLLECTIVES + COMPUTING)]
    load(db, write_kineto(run / "t.json", kernels))
    assert column(db, "SELECT name FROM comm_ops ORDER BY id") == COLLECTIVES
    assert column(db, "SELECT name FROM kernels ORDER BY id") == COMPUTING
    assert rows(db, PARTS) == [(10 * len(COMPUTING), 10 * len(COLLECTIVES), 0)]


def test_a_kernel_of_any_name_is_a_collective_if_its_args_say_so(db, run):
    args = {"Collective name": "allreduce", "In msg nelems": 256, "dtype": "Float"}
    load(db, write_kineto(run / "t.json", [gpu("k", 0, 10, **args), gpu("k", 20, 5)]))
    assert rows(db, "SELECT op_type, bytes, dur_ns FROM comm_ops") == [("allreduce", 1024, 10)]
    assert rows(db, PARTS) == [(5, 10, 0)]


@pytest.mark.parametrize("category", ["user_annotation", "cpu_op"])
def test_gloo_in_a_job_without_a_device(db, run, category):
    inputs = {"Input Dims": [[3, 5]], "Input type": ["c10::BFloat16"]}
    events = [
        step(2, 0, 1000),
        span("gloo:all_reduce", 100, 2000, category, (PYTHON, 2), inputs),
        span("gloo:barrier", 500, 10, category, (PYTHON, 3)),
        span("nccl:all_reduce", 600, 10, category),
        span("gloo::helper", 700, 10, category),
    ]
    assert load(db, write_kineto(run / "t.json", events))["warnings"] == []
    assert rows(db, "SELECT step, name, dur_ns, bytes FROM comm_ops ORDER BY id") == [
        (2, "gloo:all_reduce", 2000, 30),
        (2, "gloo:barrier", 10, None),
    ]
    assert rows(db, PARTS) == []


def test_gloo_beside_a_device_counts_once(db, run):
    events = [
        gpu("gemm", 0, 100),
        span("gloo:all_reduce", 60, 200, "user_annotation"),
        gpu("gloo:all_reduce", 70, 20, cat="gpu_user_annotation"),
    ]
    load(db, write_kineto(run / "t.json", events))
    assert value(db, "SELECT count(*) FROM comm_ops") == 1
    assert rows(db, PARTS) == [(100, 200, 40)]


@pytest.mark.parametrize("files", ["timeline", "table", "timeline and table"])
@pytest.mark.parametrize(
    ("name", "core"), [("allreduceAicpuKernel", "AI_CPU"), ("AivKernel", "COMMUNICATION")]
)
def test_the_kernel_that_drives_a_collective_is_its_task(db, run, files, name, core):
    hcom = "hcom_allReduce__1_0_1"
    events = [npu("Unique", 0, 100, "AI_CPU"), npu(name, 200, 500, core)]
    events += [*group("g"), collective(hcom, 200, 500)]
    output = write_ascend(run, events if "timeline" in files else None)
    if "table" in files:
        write_csv(
            output / "kernel_details.csv",
            KERNEL_DETAILS,
            ["", "Unique", "Unique", "AI_CPU", at(0), "0.1", ""],
            ["", hcom, "hcom_allReduce_", "COMMUNICATION", at(200), "0.5", ""],
            ["", name, name, core, at(200), "0.5", ""],
        )
    load(db, run)
    assert rows(db, PARTS) == [(100, 500, 0)]
    assert column(db, "SELECT name FROM comm_ops") == [hcom]
    assert column(db, "SELECT kind FROM events WHERE name = ?", name) == ["comm_task"]


def test_msprofs_summary_still_lists_the_kernel_that_drives_a_collective(run):
    output = write_msprof(run)
    lines = [("Add", "AI_CORE", 0), ("allreduceAicpuKernel", "AI_CPU", 200)]
    old = output / "op_summary_20200101000000.csv"
    write_csv(old, OP_SUMMARY, *((0, n, n, core, at(t), 0.1) for n, core, t in lines))
    trenddb("msprof", "export", "summary", "-dir", output.parent)
    (new,) = set(output.glob("op_summary_*.csv")) - {old}
    assert [(r["Op Name"], r["Task Type"]) for r in read_csv(new)] == [line[:2] for line in lines]


def test_msprofs_overlap_lanes_leave_that_kernel_out(run):
    output = write_msprof(run)
    lines = [("Add", "AI_CORE", 0), ("allreduceAicpuKernel", "AI_CPU", 200)]
    rows_of_table = ((0, n, n, core, at(t), 0.1) for n, core, t in lines)
    write_csv(output / "op_summary_20200101000000.csv", OP_SUMMARY, *rows_of_table)
    trenddb("msprof", "export", "timeline", "-dir", output.parent)
    (path,) = output.glob("msprof_2*.json")
    spans = [item for item in json.loads(path.read_text()) if item["ph"] == "X"]
    assert [item["dur"] for item in spans if item["name"] == "Computing"] == [0.1]


def test_a_change_of_the_users_patterns_reads_the_profile_again(db, db_path, run):
    path = write_kineto(run / "t.json", [gpu("gemm", 0, 100), gpu("void my_ring<4>()", 100, 30)])
    load(db, path)
    assert rows(db, PARTS) == [(130, 0, 0)]
    trenddb("load", db_path, path, "--communication", "nothing", "--communication", "my_*<?>")
    assert rows(db, PARTS) == [(100, 30, 0)]
    assert load(db, path, communication=["nothing", "my_*<?>"])["unchanged"] == 1
    assert load(db, path)["loaded"] == 1
    assert rows(db, PARTS) == [(130, 0, 0)]
    assert "none of them empty" in load_error(db, path, communication=[""])
