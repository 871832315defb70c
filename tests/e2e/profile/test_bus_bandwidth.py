"""comm_ops.group_size and bus_gb_per_s. The factors are those of nccl-tests' PERFORMANCE.md."""

import pytest
from profile_builders import collective, gpu, group, span, write_ascend, write_kineto
from support import ROOT, SAMPLES, connect, load, loaded, rows, unpacked

FIGURES = "SELECT group_size, bus_gb_per_s FROM comm_ops ORDER BY rank, start_ns"


def nccl(name, elements, size=8):
    args = {"Collective name": name, "In msg nelems": elements, "dtype": "Float"}
    args |= {"Process Group Name": "0"} | ({"Group size": size} if size else {})
    return gpu("ncclDevKernel", 0, 1000, **args)


@pytest.mark.parametrize(
    ("name", "elements", "factor"),
    [
        ("allreduce", 8000, 14 / 8),
        ("_allgather_base", 1000, 7 / 8),
        ("_reduce_scatter_base", 8000, 7 / 8),
        ("all_to_allv", 8000, 7 / 8),
        ("gather", 1000, 7 / 8),
        ("broadcast", 8000, 1),
        ("reduce", 8000, 1),
        ("recv", 8000, 1),
    ],
)
def test_array_of_32_kb_in_a_microsecond(run, name, elements, factor):
    db = loaded(write_kineto(run / "trace.json", [nccl(name, elements)], 0))
    assert rows(db, FIGURES) == [(8, pytest.approx(32 * factor))]


def test_what_is_not_known_is_null(run):
    events = [nccl("barrier", 1), nccl("allreduce", 0), nccl("allreduce", 8, size=None)]
    db = loaded(write_kineto(run / "trace.json", events, 0))
    assert sorted(rows(db, FIGURES), key=str) == [(8, None), (8, None), (None, None)]


def test_group_grows_with_each_load(db, run):
    """HCCL counts 8 floats: all of an all-reduce, and one rank's part of a reduce-scatter."""
    calls = [
        collective("hcom_allReduce__1_0_1", 0, 32),
        collective("hcom_reduceScatter__1_1_1", 99, 32),
    ]
    for n in range(1, 5):
        load(db, write_ascend(run, [*group("world"), *calls], n - 1).parent)
        known = [(n, pytest.approx(2 * (n - 1) / n)), (n, pytest.approx(n - 1))]
        assert rows(db, FIGURES) == (known * n if n > 1 else [(None, None)] * 2)


@pytest.mark.parametrize("how", ["migrated", "merged"])
def test_file_of_format_1_gets_them(db_path, how):
    old = unpacked(ROOT / "tests/data/formats/1.trend.db.gz", db_path)
    db = connect(old) if how == "migrated" else connect()
    db.execute(
        *(["SELECT trend_init()"] if how == "migrated" else ["SELECT trend_merge(?)", [str(old)]])
    )
    found = rows(db, FIGURES)
    assert found == rows(loaded(SAMPLES / "profile"), FIGURES)
    assert found == rows(db, "SELECT 2, 1.0 * bytes / dur_ns FROM comm_ops ORDER BY rank, start_ns")
    assert all(speed > 0 for _, speed in found)


@pytest.mark.parametrize(("groups", "expected"), [(1, (4, 6.0)), (3, (None, None))])
def test_gloo_is_in_the_default_group_if_there_is_no_other(run, groups, expected):
    shapes = {"Input Dims": [[1000]], "Input type": ["float"]}
    call = span("gloo:all_reduce", 0, 1000, "user_annotation", args=shapes)
    job = {"rank": 1, "world_size": 4, "pg_count": groups}
    db = loaded(write_kineto(run / "trace.json", [call], distributedInfo=job))
    assert rows(db, FIGURES) == [expected]
