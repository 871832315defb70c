"""FLOPs, the memory at the peak, and the comparison of two profiles."""

import collections
import csv
import json
import re
import sqlite3

import profile_builders as p
import pytest
from comparing import attached
from support import REFERENCE, ROOT, loaded, needs_reference, rows, trenddb, value

NARROW, WIDE = (
    ROOT / f"tests/data/examples/cpu-steps/{name}.pt.trace.json.gz" for name in ("narrow", "wide")
)
TIMING = REFERENCE / "timing"


def test_flops_of_a_recorded_step():
    """The first three are what torch.utils.flop_counter gave for the same step.

    The others are worked out by hand, as that counter ignores the groups of a weight's gradient.
    """
    found = dict(rows(loaded(NARROW), "SELECT op, sum(flops) FROM trend_flops() GROUP BY op"))
    first, transposed = 2 * 256 * (16 * 3 * 3 * 3), 2 * 256 * (16 * 8 * 2 * 2)
    attention = 4 * (4 * 256 * 256 * 16) / 2
    assert found == {
        "aten::addmm": 2_097_152,
        "aten::mm": 4_194_304,
        "aten::convolution": 483_328,
        "aten::convolution_backward": first + 2 * transposed,
        "aten::_scaled_dot_product_flash_attention_for_cpu": attention,
        "aten::_scaled_dot_product_flash_attention_for_cpu_backward": 2.5 * attention,
    }


def test_the_rate_is_over_the_kernels_time_and_a_call_without_shapes_is_listed(run):
    shapes = {"Input Dims": [[100, 20], [20, 50]], "Input type": ["float", "float"]}
    events = p.training(1, 2, 3, dur=400)
    events[1]["args"] = events[5]["args"] = shapes
    db = loaded(p.write_kineto(run / "a.pt.trace.json", events))
    query = "SELECT * FROM trend_flops(json_object('peak_tflops', 2))"
    assert [row[1:9] for row in rows(db, query)] == [
        ("aten::mm", "100,20;20,50", "float", 2, 400_000, 800, 0.5, 0.25),
        ("aten::mm", None, None, 1, None, 400, None, None),
    ]


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "flops"),
    [
        ("MatMulV2", "32,100;40,100;40", "32,40", 2 * 32 * 40 * 100),
        ("MatMulV3", "100,32;100,40", "32,40", 2 * 32 * 40 * 100),
        ("BatchMatMulV2", "6,100,32;6,40,100", "6,32,40", 2 * 6 * 32 * 40 * 100),
        ("Conv2D", "2,1,9,9,16;9,2,16,16", "2,2,7,7,16", 2 * 2 * 7 * 7 * 32 * 16 * 9),
        ("FlashAttentionScore", "512,2,64;512,2,64;512,2,64", "2,4,512,8", 4 * 2 * 512 * 512 * 64),
        ("FlashAttentionScore", "512,4,16;512,4,16;512,4,16", "512,4,8", None),
        ("MatMulV2", "-1,100;100,40", "-1,40", None),
        ("Add", "4;4", "4", None),
    ],
)
def test_flops_of_ascends_kernels(db, op, inputs, outputs, flops):
    assert value(db, "SELECT trend_op_flops(?, ?, ?)", op, inputs, f'"{outputs}"') == flops


@needs_reference
def test_flops_equal_torchs_own():
    run = TIMING / "single-process/train-a"
    expected = collections.Counter()
    for path in run.glob("expected/*.key_averages_by_shape.json"):
        for row in json.loads(path.read_text()):
            if row["name"].endswith("mm"):
                shapes = ";".join(",".join(map(str, shape)) for shape in row["input_shapes"])
                expected[row["name"], shapes] += row["flops"]
    found = rows(loaded(run / "traces"), "SELECT op, shapes, flops FROM trend_flops()")
    assert {row[:2]: row[2] for row in found} == expected != {}


@needs_reference
@pytest.mark.parametrize("name", ["bert-h100-a", "qwen-h100-a"])
def test_flops_and_their_time_agree_with_tracelens(name):
    folder = TIMING / "gpu-analysis" / name
    expected = collections.defaultdict(lambda: [0, 0])
    for table in ("GEMM", "SDPA_fwd"):
        with (folder / f"tracelens/{table}.csv").open() as file:
            for row in csv.DictReader(file):
                shapes = re.sub(r"[][ ]", "", row["Input Dims_first"].replace("], [", ";"))
                sums = expected[row["name"], shapes]
                sums[0] += 1e9 * float(row["GFLOPS_first"]) * int(row["name_count"])
                sums[1] += 1e3 * float(row["Kernel Time (µs)_sum"])
    query = "SELECT op, shapes, flops, device_ns FROM trend_flops()"
    found = {row[:2]: list(row[2:]) for row in rows(loaded(folder / "trace.json.gz"), query)}
    assert found.keys() == expected.keys()
    for key, sums in expected.items():
        assert found[key] == pytest.approx(sums, rel=0.002), key


def memory_run(folder):
    """100 bytes are held from before. The peak is at 1400, after the block of 30 was given back."""
    events = [p.step(1, 0, 5000), p.span("nn.Module: Linear_0", 50, 1000, "python_function")]
    events += [p.op("aten::mm", 100, 300), p.op("aten::add", 1100, 200)]
    total = 100
    for time, address, size in [
        (150, 1, 30),
        (200, 2, 40),
        (250, 3, 5),
        (900, 1, -30),
        (1200, 1, 20),
        (1400, 4, 12),
        (1500, 2, -40),
        (1600, 5, 1),
    ]:
        total += size
        args = {"Total Allocated": total, "Bytes": size, "Addr": address}
        args |= {"Device Id": 0, "Device Type": 1}
        events.append(p.event("i", "[memory]", time, cat="cpu_instant_event", args=args))
    return p.write_kineto(folder / "a.pt.trace.json", events)


def test_what_is_live_at_the_peak(run):
    db = loaded(memory_run(run))
    query = f"SELECT time_ns - {p.EPOCH}, op, module, bytes, blocks FROM trend_memory_peak()"
    expected = [
        (1400, None, None, 100, None),
        (1400, "aten::mm", "Linear_0", 45, 2),
        (1400, "aten::add", None, 20, 1),
        (1400, "(no operator)", None, 12, 1),
    ]
    assert rows(db, query) == expected
    db.execute("DELETE FROM allocations")  # as in format 1
    assert rows(db, query) == expected


@needs_reference
def test_the_blocks_at_a_real_peak_add_up_to_the_traces_total():
    trace = min((TIMING / "single-process/train-a/traces").iterdir())
    db = loaded(trace)
    total = """SELECT max(json_extract(args, '$."Total Allocated"')) FROM events"""
    blocks = "SELECT sum(bytes) FROM trend_memory_peak() WHERE op NOTNULL"
    assert value(db, blocks) == value(db, total)


@needs_reference
def test_an_ascend_peak_names_the_layer_of_a_known_gradient():
    """AlexNet's first linear layer has 9216 x 4096 weights, and the allocator adds 512 bytes."""
    db = loaded(REFERENCE / "profile/ascend-db")
    query = "SELECT module, bytes FROM trend_memory_peak() WHERE rank = 0 AND op = 'aten::mm'"
    assert rows(db, query)[0] == ("Linear_0", 9216 * 4096 * 4 + 512)


def profile(folder, steps, kernels):
    """Steps of 10 us, or longer if their kernels need it. A kernel is its name, time and width."""
    events = []
    for step in range(steps):
        start = step * 100_000
        events.append(p.step(step, start, 10_000))
        for number, (name, dur, width) in enumerate(kernels):
            link = 100 * step + number + 1
            call = p.op(f"aten::{name}", start + 100 * number, 50)
            call["args"] = {"Input Dims": [[width]], "Input type": ["float"]}
            first = start + 1000 + sum(kernel[1] for kernel in kernels[:number])
            events += [call, p.launch(start + 100 * number + 10, link)]
            events.append(p.gpu(name, first, dur, link))
    return p.write_kineto(folder / "a.pt.trace.json", events)


def test_two_profiles_are_compared_for_each_step(tmp_path):
    same = [("same", 500, 8)]
    golden = [("more", 100, 8), ("wider", 300, 8), ("slower", 200, 8), ("gone", 50, 8)]
    target = [("more", 100, 8)] * 2 + [("wider", 900, 24), ("slower", 600, 8), ("new", 70, 8)]
    paths = (
        profile(tmp_path / "target", 2, [*same, *target, ("ncclKernel_AllReduce", 1500, 8)]),
        profile(tmp_path / "golden", 5, [*same, *golden, ("ncclKernel_AllReduce", 1000, 8)]),
    )
    query = """SELECT name, target_count, golden_count, delta_ns, change
               FROM trend_profile_compare('main', 'golden') WHERE kind IN ('step', 'kernel')"""
    assert rows(attached(tmp_path, *paths), query) == [
        ("step time", 1, 1, 0, None),
        ("computing", 1, 1, 1120, None),
        ("exposed communication", 1, 1, 500, None),
        ("idle", 1, 1, -1620, None),
        ("wider", 1, 1, 600, "shapes"),
        ("slower", 1, 1, 400, "speed"),
        ("more", 2, 1, 100, "count"),
        ("new", 1, 0, 70, "new"),
        ("gone", 0, 1, -50, "gone"),
        ("same", 1, 1, 0, None),
    ]
    printed = trenddb("compare", *paths).stdout
    assert "wider: other shapes" in printed and "more: 2 calls, against 1" in printed
    assert "no profile of the chosen" in trenddb("compare", *paths, "--steps", 4, status=1).stderr


def test_a_peak_must_be_a_number():
    with pytest.raises(sqlite3.DatabaseError, match="peak_tflops: must be a number"):
        rows(loaded(WIDE), """SELECT * FROM trend_flops('{"peak_tflops": "high"}')""")


@needs_reference
def test_a_third_block_shows_as_half_as_many_calls_again():
    paths = [TIMING / f"single-process/diff/{name}.json.gz" for name in ("more-calls-a", "base")]
    changes = json.loads(trenddb("compare", *paths, "--json").stdout)["changes"]
    (addmm,) = (row for row in changes if row["name"] == "aten::addmm")
    assert (addmm["target_count"] / addmm["golden_count"], addmm["change"]) == (1.5, "count")
