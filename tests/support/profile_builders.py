"""Writers of small profiles, and readers of what a database holds of them.

The writers take nanoseconds after EPOCH, a time whose digits no double can hold.
"""

import csv
import io
import itertools
import json
import re
from decimal import Decimal

from builders import write
from contents import assert_same_tables, assert_sound, column_names, everything
from support import rows

EPOCH = 1_760_000_000_123_456_001
PYTHON, CANN, HARDWARE, HCCL = 10, 3170820320, 4376751100, 3170820576
PROCESSES = {PYTHON: "Python", CANN: "CANN", HARDWARE: "Ascend Hardware", HCCL: "HCCL"}
NOBODY = 4294967295
KERNEL_DETAILS = "Step Id,Name,Type,Accelerator Core,Start Time(us),Duration(us),Input Shapes"
OP_SUMMARY = "Device_id,Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us)"
BREAKDOWN = (
    "computing_ns, comm_not_overlapped_ns, overlapped_ns, communication_ns, free_ns, stage_ns,"
    " bubble_ns, comm_not_overlapped_ns - bubble_ns, preparing_ns"
)
SUMMARIES = ("op_stats", "api_stats", "step_breakdown", "comm_ops", "comm_matrix")
TABLES = ("events", "kernels", "marks", "counters", "memory_samples", "allocations", *SUMMARIES)


def scaled(number, factor=1000):
    """A decimal number in a smaller unit, to the nearest integer, without a double."""
    return int((Decimal(str(number)) * factor).to_integral_value("ROUND_HALF_UP"))


def us(ns):
    return f"{ns // 1000}.{ns % 1000:03}"


def at(ns):
    return us(EPOCH + ns)


def event(ph, name, start, lane=(PYTHON, 1), **members):
    return {"ph": ph, "name": name, "pid": lane[0], "tid": lane[1], "ts": at(start)} | members


def span(name, start, dur, cat=None, lane=(PYTHON, 1), args=None):
    category = {"cat": cat} if cat else {}
    return event("X", name, start, lane, dur=dur / 1000, args=args or {}, **category)


def op(name, start, dur, tid=1):
    return span(name, start, dur, "cpu_op", (PYTHON, tid))


def step(number, start, dur, cat="user_annotation"):
    return span(f"ProfilerStep#{number}", start, dur, cat)


def gpu(name, start, dur, correlation=None, cat="kernel", stream=0, **args):
    link = {} if correlation is None else {"correlation": correlation}
    return span(name, start, dur, cat, (0, stream), {"device": 0, "stream": stream} | link | args)


def launch(start, correlation, tid=1, cat="cuda_runtime"):
    return span("cudaLaunchKernel", start, 10, cat, (PYTHON, tid), {"correlation": correlation})


def training(*steps, dur=300):
    """Kineto's events for steps of 10 us, each with one operator that launches one kernel."""
    return [
        item
        for n in steps
        for item in (
            step(n, n * 10_000, 10_000),
            op("aten::mm", n * 10_000 + 100, 200),
            launch(n * 10_000 + 150, n + 1),
            gpu("gemm", n * 10_000 + 1000, dur, n + 1),
        )
    ]


def write_kineto(path, events, rank=None, **top):
    info = {} if rank is None else {"distributedInfo": {"backend": "nccl", "rank": rank}}
    return write(path, json.dumps({"traceEvents": events} | info | top))


def named(what, pid, tid, name):
    return {"ph": "M", "name": f"{what}_name", "pid": pid, "tid": tid, "args": {"name": name}}


def flow(cat, flow_id, source, target):
    """The two ends of a flow from the start of one span to that of another."""
    return [
        {key: end[key] for key in ("pid", "tid", "ts")}
        | {"ph": ph, "name": cat, "cat": cat, "id": flow_id}
        for ph, end in (("s", source), ("f", target))
    ]


def npu(name, start, dur, task_type="AI_CORE", connection=None):
    args = {"Task Type": task_type, "Physic Stream Id": 2, "Task Id": start % 65536}
    link = {} if connection is None else {"connection_id": connection}
    return span(name, start, dur, lane=(HARDWARE, 2), args=args | link)


def cann(name, start, dur, connection, level="node"):
    return span(name, start, dur, None, (CANN, 1), {"level": level, "connection_id": connection})


def group(name, tid=0, planes=2):
    """Names the thread of a group and those of its planes, which follow it."""
    threads = [f"Group {name} Communication", *(f"Plane {p}" for p in range(planes))]
    return [named("thread", HCCL, tid + n, thread) for n, thread in enumerate(threads)]


def group_hash(name):
    a = b = 0
    for c in name.encode():
        a, b = (29 * a + c) % 2**32, (131 * b + c) % 2**32
    return str(a * 2**32 + b)


def collective(name, start, dur, tid=0, **args):
    args |= {"count": 8, "data_type": "FP32", "alg_type": "MESH-RING"}
    return span(name, start, dur, lane=(HCCL, tid), args=args)


def task(name, start, dur, size=0, ends=(0, 1), link="HCCS", tid=1, transport="SDMA", **args):
    args |= {"task type": name, "src rank": ends[0], "dst rank": ends[1], "size(Byte)": size}
    args |= {"transport type": transport, "link type": link}
    return span(name, start, dur, lane=(HCCL, tid), args=args)


def write_timeline(path, events):
    """Writes an array as Ascend does, with the names of the processes last."""
    pids = {item["pid"] for item in events}
    names = [named("process", pid, 0, name) for pid, name in PROCESSES.items() if pid in pids]
    return write(path, json.dumps([*events, *names]))


def write_csv(path, header, *lines):
    text = io.StringIO()
    csv.writer(text).writerows([header.split(","), *lines])
    return write(path, text.getvalue())


def read_csv(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def write_ascend(root, events=None, rank=0, suffix="pt", metadata=None):
    """Writes the folder of one rank, and returns its ASCEND_PROFILER_OUTPUT."""
    folder = root / f"worker{rank}_20250101_ascend_{suffix}"
    write(folder / f"profiler_info_{rank}.json", json.dumps({"rank_id": rank}))
    if metadata:
        write(folder / "profiler_metadata.json", json.dumps(metadata))
    output = folder / "ASCEND_PROFILER_OUTPUT"
    if events is not None:
        write_timeline(output / "trace_view.json", events)
    return output


def write_msprof(root, device=0, **info):
    """Writes a PROF folder, and returns its mindstudio_profiler_output."""
    folder = root / f"PROF_00000{device + 1}_20250101000000000_ABCDEFGH"
    write(folder / f"device_{device}" / f"info.json.{device}", json.dumps(info))
    return folder / "mindstudio_profiler_output"


def timed(db, table, columns="name", where="1"):
    """Some columns, then the start after EPOCH and the duration, in order of time."""
    sql = f"SELECT {columns}, start_ns - {EPOCH}, dur_ns FROM {table} WHERE {where}"
    return rows(db, sql + " ORDER BY start_ns, dur_ns DESC")


def union_length(intervals):
    """The time that at least one of some pairs of start and duration covers."""
    edges = sorted(edge for s, d in intervals for edge in ((s, 1), (s + d, -1)))
    depths = itertools.accumulate(change for _, change in edges)
    gaps = itertools.pairwise(time for time, _ in edges)
    return sum(b - a for (a, b), depth in zip(gaps, depths, strict=False) if depth > 0)


def profile_tables(db, tables=TABLES):
    """The rows of each table without their ids."""
    found = {}
    for table in tables:
        names = [n for n in column_names(db, table) if not re.search(r"(^|^[pt]|_)id$", n)]
        found[table] = rows(db, f"SELECT {', '.join(names)} FROM {table}")
    return found


def assert_same_profiles(db, other):
    assert_sound(db)
    assert rows(other, "SELECT 1 FROM events LIMIT 1")
    assert_same_tables(
        profile_tables(db) | everything(db), profile_tables(other) | everything(other)
    )
