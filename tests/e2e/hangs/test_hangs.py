"""The flight recorder's dumps, and who is to blame for a planted hang."""

import json
import pickle

import pytest
from builders import write
from flight_builders import Job
from peak_memory import LIMIT, peak_bytes_of_load
from support import REFERENCE, ROOT, column, instructions, load, loaded, needs_reference, rows

BLAMED = "SELECT rank, cause FROM trend_hangs()"
ALARMS = "SELECT severity, kind, rank FROM trend_diagnose() WHERE severity <> 'info'"
GRID = {"a": [0, 1], "b": [2, 3], "c": [0, 2], "d": [1, 3]}


def blamed(job, run, **options):
    return rows(loaded(job.write(run, **options)), BLAMED)


@pytest.mark.parametrize("as_json", [False, True])
def test_an_entry_keeps_its_fields(run, as_json):
    db = loaded(Job(2).transfer(0, ("recv", 1)).write(run, as_json=as_json))
    query = """SELECT rank, comm_group, p2p_seq, backend, op, peer_position, elements, input_sizes,
                      created_ns, started_ns, source_line FROM flight_entries"""
    line = "File /job/train.py, line 41, in step"
    created = 1_800_000_000_000_000_001
    assert rows(db, query) == [(0, "0", 1, "nccl", "recv", 1, 8, "[[8]]", created, None, line)]


@pytest.mark.parametrize("backend", ["nccl", "gloo"])
@pytest.mark.parametrize("options", [{}, {"as_json": True}, {"ring": 6}])
def test_ranks_that_wait_through_other_groups_are_not_named(run, backend, options):
    job = Job(4, backend, **GRID).warm_up().call([2], "b").call([0], "c").call([1])
    assert blamed(job, run, **options) == [(3, "absent")]


@pytest.mark.parametrize("options", [{"ring": 1}, {"only_open": True}])
def test_a_rank_is_named_when_its_entries_of_the_group_are_gone(run, options):
    job = Job(4, **GRID).warm_up().call([2], "b").call([0], "c").call([1])
    assert blamed(job, run, **options) == [(3, "absent")]


@pytest.mark.parametrize("dead", [1, 3])
def test_a_rank_without_a_dump_is_one_finding(run, dead):
    db = loaded(Job(4).warm_up().call({0, 1, 2, 3} - {dead}).write(run, dead=[dead]))
    assert rows(db, BLAMED) == [(dead, "no dump")]
    assert rows(db, ALARMS) == [("error", "hang", dead)]


@pytest.mark.parametrize("backend", ["nccl", "gloo"])
def test_a_lost_dump_of_a_healthy_job_is_only_missing(run, backend):
    db = loaded(Job(4, backend).warm_up().write(run, dead=[1]))
    assert rows(db, ALARMS) == [("warning", "missing_rank", 1)]


def test_ranks_that_were_left_out_are_not_dead(run):
    Job(4).warm_up().call([0, 1, 2]).write(run)
    assert rows(loaded(run, ranks="0,3"), BLAMED) == [(3, "absent")]
    assert rows(loaded(run), """SELECT * FROM trend_hangs('{"ranks": "0-2"}')""") == []


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ({"op": "broadcast", "done": True}, [(2, "other op")]),
        ({"sizes": (9,)}, [(2, "other sizes")]),
        ({"sizes": (2, 4)}, []),
    ],
)
def test_a_call_that_differs(run, call, expected):
    assert blamed(Job(4).warm_up().call([0, 1, 3]).call([2], **call), run) == expected


def test_of_two_that_differ_both_are_named(run):
    job = Job(2).call([0]).call([1], op="reduce")
    assert blamed(job, run) == [(0, "other op"), (1, "other op")]


@pytest.mark.parametrize("op", ["all_to_all", "gather", "scatter"])
def test_sizes_may_differ_by_design(run, op):
    assert blamed(Job(3).call([0, 1], op=op).call([2], op=op, sizes=(5,)), run) == []


def test_a_pipeline_waits_for_its_stuck_stage(run):
    job = Job(6, pipe=[1, 3, 5]).warm_up()
    job.transfer(5, ("send", 3), ("recv", 3), group="pipe", done=True)
    job.transfer(3, ("recv", 5), ("send", 5), group="pipe", done=True)
    job.transfer(1, ("recv", 3), group="pipe").transfer(3, ("send", 5), ("recv", 5), group="pipe")
    assert blamed(job.call([0, 2, 4]), run) == [(5, "absent")]


def test_deadlocks(run):
    crossed = Job(4, other=[0, 1, 2, 3]).warm_up().call([0, 1, 3]).call([2], "other")
    assert blamed(crossed, run / "a") == [(2, "deadlock")]
    both_receive = Job(3).transfer(0, ("recv", 1)).transfer(1, ("recv", 0)).call([2])
    assert blamed(both_receive, run / "b") == [(0, "deadlock"), (1, "deadlock")]


def test_a_device_that_stopped_while_its_host_went_on(run):
    job = Job(3).warm_up()
    for _ in range(4):
        job.call([0, 1], done=True).call([2])
    assert blamed(job.call(), run) == [(2, "stalled")]


def test_gloo_retires_a_collective_that_timed_out(run):
    assert blamed(Job(3, "gloo").warm_up().call([0, 2], done=True), run) == [(1, "absent")]


HEALTHY = {
    "all have entered": lambda job: job.call(),
    "some hosts run ahead": lambda job: job.call().call([0, 1]).call([0], "a"),
    "one has finished": lambda job: job.call([0], done=True).call([1, 2, 3]),
    "one dump is older": lambda job: job.call([0, 1, 2], done=True).call([0, 1, 2]),
    "a transfer is under way": lambda job: job.transfer(0, ("send", 1)).transfer(1, ("recv", 0)),
    "the sender is done": lambda job: job.transfer(0, ("send", 1), done=True).transfer(
        1, ("recv", 0)
    ),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_job_in_mid_flight(run, name):
    assert blamed(HEALTHY[name](Job(4, **GRID).warm_up()), run) == []


def test_a_counter_vouches_for_a_rank_whose_finished_entries_were_not_dumped(run):
    job = Job(2).warm_up().call([0], done=True).call([1])
    assert blamed(job, run, only_open=True) == []


@pytest.mark.parametrize("as_json", [False, True])
def test_a_cut_dump_is_refused_whole(db, run, as_json):
    path = min(Job(2).warm_up(9).write(run, as_json=as_json).iterdir())
    write(path, path.read_bytes()[:-200])
    load(db, run)
    assert rows(db, "SELECT path, kind FROM load_warnings") == [(str(path), "refused")]
    assert column(db, "SELECT DISTINCT rank FROM flight_entries") == [1]


def test_the_work_grows_with_the_ranks(run):
    def work(size):
        db = loaded(Job(size).warm_up().call(range(1, size)).write(run / str(size)))
        assert rows(db, BLAMED) == [(0, "absent")]
        return instructions(db, lambda: rows(db, BLAMED))

    assert work(400) <= 12 * work(40)


def test_large_pickles_load_in_bounded_memory(db_path, run):
    dump = Job(4).warm_up().dump(0, 9, False)
    unused = b"X\x06\0\0\0unused](" + b"]" * 2_500_000 + b"es."  # about 100 MB of empty lists
    content = pickle.dumps(dump, 2)[:-1] + unused
    for rank in range(4):
        write(run / f"trace_{rank}", content)
    assert peak_bytes_of_load(db_path, run, "--threads", "4") < LIMIT


@pytest.mark.parametrize(
    ("name", "expected"),
    [("subgroups", [(3, "absent")]), ("crossed", [(2, "deadlock")]), ("uneven", [])],
)
def test_recordings_of_gloo(name, expected):
    assert rows(loaded(ROOT / "tests/data/examples/hangs" / name), BLAMED) == expected


@needs_reference
def test_the_injected_ranks_of_real_jobs_are_named():
    folders = sorted(REFERENCE.glob("timing/flight-recorder/*/dumps*"))
    assert len(folders) >= 8
    for folder in folders:
        truth = json.loads((folder.parent / "truth.json").read_text())
        expected = truth.get("injected_ranks") or [truth["culprit"]] * (truth["fault"] != "none")
        assert column(loaded(folder), "SELECT rank FROM trend_hangs()") == expected, folder
