"""trend_calls, trend_idle and folded stacks on constructed traces."""

import json
import random
import sqlite3

import pytest
from profile_builders import (
    EPOCH,
    cann,
    flow,
    gpu,
    launch,
    npu,
    op,
    span,
    step,
    training,
    write_ascend,
    write_kineto,
)
from support import ROOT, connect, load, loaded, rows, trenddb, unpacked, untouched, value

LOADER = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"


@pytest.fixture
def trace(run):
    return lambda events, **options: loaded(write_kineto(run / "t.json", events), **options)


def frame(name, start, dur):
    return span(name, start, dur, "python_function")


def api(name, start, dur, **args):
    return span(name, start, dur, "cuda_runtime", args=args)


def autograd(name, start, number, tid=1, forward_thread=0):
    args = {"Sequence number": number, "Fwd thread id": forward_thread}
    return op(name, start, 50, tid) | {"args": args}


def calls(db, columns, where="1"):
    return rows(db, f"SELECT {columns} FROM trend_calls() WHERE {where} ORDER BY start_ns, depth")


def test_random_trees_are_found_again(trace):
    rng = random.Random(1)
    events, expected = [], {}

    def grow(tid, start, end, parent, depth):
        name = f"op{len(events)}"
        events.append(op(name, start, end - start, tid))
        cuts = sorted(
            rng.sample(range(start, end), min(2 * rng.randrange(4), (end - start) // 4 * 2))
        )
        children = list(zip(cuts[::2], cuts[1::2], strict=True))
        expected[name] = (parent, depth, end - start - sum(b - a for a, b in children))
        for child in children:
            grow(tid, *child, name, depth + 1)

    for tid in range(20):
        grow(tid, 0, 100_000, None, 0)
    rng.shuffle(events)
    sql = """SELECT c.name, p.name, depth, self_ns
             FROM trend_calls() AS c LEFT JOIN events AS p ON p.id = parent_id"""
    assert len(expected) > 500
    assert {name: tuple(rest) for name, *rest in rows(trace(events), sql)} == expected


def test_device_time_goes_to_the_operator_or_else_to_the_launch(trace):
    events = [
        step(0, 0, 1000),
        op("linear", 10, 100),
        op("mm", 20, 25),
        launch(25, 1),
        launch(40, 3),
    ]
    events += [launch(500, 2), gpu("gemm", 100, 300, 1), gpu("a", 600, 7, 2), gpu("b", 610, 2, 2)]
    assert calls(trace(events), "name, depth, self_ns, device_ns, self_device_ns") == [
        ("ProfilerStep#0", 0, 890, 309, 0),
        ("linear", 1, 75, 300, 0),
        ("mm", 2, 10, 300, 300),  # its second launch outlasts it by 5
        ("cudaLaunchKernel", 3, 10, 0, 0),
        ("cudaLaunchKernel", 3, 10, 0, 0),
        ("cudaLaunchKernel", 1, 10, 9, 9),
    ]


def test_a_backward_operator_has_its_forwards_module_and_line(trace):
    """The backward thread recomputes a block, and so has a number 8 of its own."""
    events = [frame("nn.Module: Net_0", 0, 900), frame("net.py(3): forward", 1, 890)]
    events += [frame("nn.Module: Linear_0", 10, 100), frame("torch/nn/linear.py(9): f", 11, 90)]
    events += [autograd("addmm", 20, 8), autograd("sum", 200, 9)]
    events += [autograd("SumBackward", 1000, 9, 2, 1), autograd("recomputed", 1100, 8, 2)]
    events += [autograd("AddmmBackward", 1200, 8, 2, 1), op("mm", 1210, 5, 2)]
    events += [autograd("Unmatched", 1300, 7, 2, 1)]
    linear = ("Linear_0", "Net_0/Linear_0", "net.py:3: forward")
    assert calls(
        trace(events), "name, module, module_path, source, is_backward", "kind = 'op'"
    ) == [
        ("addmm", *linear, 0),
        ("sum", "Net_0", "Net_0", "net.py:3: forward", 0),
        ("SumBackward", "Net_0", "Net_0", "net.py:3: forward", 1),
        ("recomputed", None, None, None, 0),
        ("AddmmBackward", *linear, 1),
        ("mm", *linear, 1),
        ("Unmatched", None, None, None, 1),
    ]


def test_without_frames_the_line_is_that_of_the_call_stack(trace):
    stack = (
        '/x/site-packages/torch/nn/conv.py(4): f;\r\n/my "dir"\\(2)/net.py(17): forward;a.py(1): g'
    )
    events = [op("conv", 0, 10) | {"args": {"Call stack": stack}}]
    assert calls(trace(events), "source") == [('/my "dir"\\(2)/net.py:17: forward',)]


def gap(trace, *host, launched, stream=0):
    """The cause and the name of a gap from 10,000 to 20,000."""
    events = [step(0, 0, 30_000), launch(0, 1), gpu("first", 100, 9900, 1), *host]
    events += [op("aten::add", launched - 10, 40), launch(launched, 2)]
    db = trace([*events, gpu("second", 20_000, 100, 2, stream=stream)])
    sql = f"SELECT step, device, start_ns - {EPOCH}, dur_ns, busy_ns, cause, name FROM trend_idle()"
    ((*place, cause, name),) = rows(db, sql)
    assert place == [0, 0, 10_000, 10_000, 10_000]
    return cause, name


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ([], ("slow dispatch", "aten::add")),
        (
            [op("aten::to", 9000, 9000), api("cudaMalloc", 11_000, 6000)],
            ("slow dispatch", "cudaMalloc"),
        ),
        (
            [op("aten::to", 9000, 9000), api("cudaMalloc", 14_000, 2000)],
            ("slow dispatch", "aten::to"),
        ),
        ([op(LOADER, 5000, 14_000)], ("data loader", LOADER)),
        ([op(LOADER, 10_000, 3000), op(LOADER, 16_000, 3000)], ("data loader", LOADER)),
        ([op(LOADER, 5000, 6000)], ("slow dispatch", "aten::add")),
        ([op(LOADER, 5000, 14_000, tid=2)], ("slow dispatch", "aten::add")),
        (
            [op(LOADER, 5000, 14_000), frame("Python GC", 11_000, 7000)],
            ("garbage collection", "Python GC"),
        ),
        ([span("GC", 11_000, 7000, "GC", (99, 5))], ("garbage collection", "GC")),
        ([api("cudaStreamSynchronize", 200, 9900)], ("synchronisation", "cudaStreamSynchronize")),
        ([api("cudaStreamSynchronize", 9900, 200)], ("slow dispatch", "aten::add")),
        (
            [
                api("cudaMemcpyAsync", 200, 9900, correlation=3),
                gpu("DtoH", 9990, 10, 3, "gpu_memcpy"),
            ],
            ("synchronisation", "cudaMemcpyAsync"),
        ),
    ],
)
def test_what_kept_the_host_from_launching(trace, host, expected):
    assert gap(trace, *host, launched=19_900) == expected


@pytest.mark.parametrize(
    ("launched", "stream", "cause"),
    [
        (500, 0, "launch latency"),
        (10_100, 0, "launch latency"),
        (500, 1, "waiting for another stream"),
    ],
)
def test_a_host_that_launched_in_time_is_not_to_blame(trace, launched, stream, cause):
    fetch = op(LOADER, 11_000, 9000)
    assert gap(trace, fetch, launched=launched, stream=stream) == (cause, "aten::add")


def test_gaps_are_what_random_tasks_leave_of_each_device(trace):
    rng = random.Random(2)
    tasks = [(rng.randrange(2), rng.randrange(5000), rng.randrange(1, 30)) for _ in range(400)]
    kinds = [("k", "kernel"), ("ncclKernel_AllReduce", "kernel"), ("Memcpy", "gpu_memcpy")]
    events = [
        gpu(kinds[n % 3][0], start, dur, None, kinds[n % 3][1], n % 5, device=device)
        for n, (device, start, dur) in enumerate(tasks)
    ]
    db = trace(events)
    for device in (0, 1):
        busy = {t for on, start, dur in tasks if on == device for t in range(start, start + dur)}
        sql = f"SELECT start_ns - {EPOCH}, dur_ns, busy_ns FROM trend_idle() WHERE device = ?"
        gaps = rows(db, sql, device)
        idle = [t for start, dur, _ in gaps for t in range(start, start + dur)]
        assert idle == [t for t in range(min(busy), max(busy)) if t not in busy]
        assert sum(row[2] for row in gaps) == len(busy)


def test_an_npu_may_wait_for_the_thread_that_empties_the_queue(run):
    queue = {"tid": 2}
    add, kernel = op("aclnnAdd", 100, 50), npu("Add", 9000, 70, connection=2)
    events = [add, npu("Mul", 0, 1000), kernel, *flow("async_npu", 5, add, kernel)]
    events += [
        cann("AscendCL@opCompile", 500, 8000, 1) | queue,
        cann("Node@launch", 8900, 20, 2) | queue,
    ]
    write_ascend(run, events)
    db = loaded(run)
    assert rows(db, "SELECT cause, name FROM trend_idle()") == [
        ("slow dispatch", "AscendCL@opCompile")
    ]
    assert calls(db, "name, device_ns", "device_ns") == [("aclnnAdd", 70)]


def test_steps_that_were_not_chosen_or_not_loaded_make_no_gap(trace):
    sql = "SELECT step, dur_ns, busy_ns FROM trend_idle(?)"
    events, steps, expected = training(*range(6)), "1-2,4-5", [(2, 9700, 600), (5, 9700, 600)]
    assert rows(trace(events), sql, json.dumps({"steps": steps})) == expected
    assert rows(trace(events, steps=steps), sql, None) == expected


@pytest.mark.parametrize("table", ["trend_calls", "trend_idle"])
def test_ranks_schemas_and_exported_timelines(db, db_path, run, table):
    for rank in range(3):
        write_kineto(run / f"{rank}.json", training(1, 2, dur=300 + rank), rank)
    load(db, run)
    sql = f"SELECT rank, step, start_ns, dur_ns FROM {table}(?) ORDER BY 1, 2, 3, 4"
    everything = rows(db, sql, None)
    other = connect()
    other.execute("ATTACH ? AS run", [str(db_path)])
    chosen = rows(other, sql, json.dumps({"schema": "run", "ranks": 1}))
    assert chosen == [row for row in everything if row[0] == 1] != []
    value(db, "SELECT trend_export('timeline', ?)", str(run.with_name("all.json")))
    assert rows(loaded(run.with_name("all.json")), sql, None) == everything


def test_a_file_of_format_1_is_read_as_it_is(tmp_path):
    path = unpacked(ROOT / "tests/data/formats/1.trend.db.gz", tmp_path / "old.db")
    with untouched(path):
        db = connect(path)
        operators = value(db, "SELECT count(*) FROM events WHERE kind = 'op'")
        assert len(calls(db, "id", "kind = 'op'")) == operators > 0
        assert value(db, "SELECT count(*) FROM trend_idle()") > 0


def test_folded_stacks_add_up_the_steps(db, db_path, run, tmp_path):
    load(db, write_kineto(run / "t.json", [*training(1, 2), op("a;b\nc", 15_000, 40)]))
    out = tmp_path / "stacks.txt"
    trenddb("export", "flame", db_path, "-o", out)
    assert sorted(out.read_text().splitlines()) == [
        "ProfilerStep 19560",
        "ProfilerStep;a,b c 40",
        "ProfilerStep;aten::mm 380",
        "ProfilerStep;aten::mm;cudaLaunchKernel 20",
    ]
    trenddb("export", "flame", db_path, "-o", out, "--by", "device", "--steps", "2")
    assert out.read_text() == "ProfilerStep;aten::mm 300\n"


@pytest.mark.parametrize(("by", "says"), [("device", "has device time"), ("gpu", "host or device")])
def test_no_stacks_are_written_for_a_time_that_there_is_not(trace, tmp_path, by, says):
    db, out = trace([op("aten::mm", 0, 10)]), tmp_path / "stacks.txt"
    with pytest.raises(sqlite3.DatabaseError, match=says):
        value(db, "SELECT trend_export('flame', ?, json_object('by', ?))", str(out), by)
    assert not out.exists()
