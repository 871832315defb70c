"""The recorder's files can be followed, and outlast restarts and full disks."""

import contextlib
import resource
import shutil

import pytest
import trenddb
from recorder_support import loaded, small_job, small_model, train
from support import column, rows, value
from torch import nn
from trenddb.recorder import marks, monitor

pytestmark = pytest.mark.filterwarnings("error:trenddb")

EVERYTHING = """SELECT rank, step, metric, target, norm, mean FROM trends
                UNION ALL SELECT rank, step, message, domain, start_ns, dur_ns FROM marks
                ORDER BY 1, 2, 3, 4, 5"""


def steps_of(db, table):
    return column(db, f"SELECT DISTINCT step FROM {table} ORDER BY step")


def test_following_reads_a_bounded_amount_and_ends_as_one_load(tmp_path, monkeypatch):
    monkeypatch.setattr(monitor, "RECORDS_PER_FILE", 12)  # three steps
    monkeypatch.setattr(marks, "RECORDS_PER_FILE", 3)
    job = small_job(tmp_path)
    db = trenddb.connect(":memory:")
    read = []
    for step in range(12):
        train(*job, steps=1)
        summary = db.load(tmp_path, follow=True, strict=True)
        read.append((summary["rows"], summary["events"]))
        assert value(db, "SELECT max(step) FROM trends WHERE metric = 'grad_reduced'") == step
    assert read[9:] == read[3:6]
    assert rows(db, EVERYTHING) == rows(loaded(tmp_path), EVERYTHING)


@pytest.mark.filterwarnings("ignore:restart")
def test_a_restart_in_the_same_second_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(monitor.time, "time", lambda: 1_798_761_599)  # the last of a year
    train(*small_job(tmp_path), steps=5)
    model, optimizer, recorder = small_job(tmp_path, start_step=3)
    model[0].bias.data.fill_(7)
    train(model, optimizer, recorder, 4)

    db = loaded(tmp_path)
    query = "SELECT step, max > 6 FROM trends WHERE (metric, target) = ('param_origin', '0.bias')"
    assert dict(rows(db, query)) == {step: step >= 3 for step in range(7)}
    query = "SELECT attempt, min(step), max(step) FROM curves GROUP BY attempt"
    assert rows(db, query) == [(1, 0, 4), (2, 3, 6)]
    assert column(db, "SELECT step FROM marks ORDER BY start_ns") == [0, 1, 2, 3, 4, 3, 4, 5, 6]


def test_a_second_run_in_one_folder_gives_a_warning(tmp_path):
    train(*small_job(tmp_path), steps=1)
    with pytest.warns(RuntimeWarning, match="holds a run already"):
        small_job(tmp_path)


def test_the_launchers_rank_is_used_without_a_process_group(tmp_path, monkeypatch):
    monkeypatch.setenv("RANK", "3")
    train(*small_job(tmp_path), steps=1)
    assert column(loaded(tmp_path), "SELECT rank FROM trends UNION SELECT rank FROM marks") == [3]


def test_any_name_stays_as_it_is(tmp_path):
    name = 'a,"b"\nü'
    model = nn.ModuleDict({name: small_model()})
    with trenddb.Recorder(tmp_path, model):
        model[name][0].bias.sum().backward()
    query = "SELECT target FROM trends WHERE metric = 'grad_unreduced'"
    assert value(loaded(tmp_path), query) == f"{name}.0.bias"


@contextlib.contextmanager
def files_limited_to(size):
    """As on a full disk, a write stores what fits and then fails."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("earlier", [0, 2])
@pytest.mark.parametrize(
    ("file", "table"),
    [
        ("grad_reduced_*", "trends WHERE metric = 'grad_reduced'"),
        ("*.marks.json", "marks"),
        ("*.jsonl", "curves"),
    ],
)
def test_a_full_disk_costs_only_its_own_steps(tmp_path, earlier, file, table):
    job = small_job(tmp_path)
    train(*job, steps=earlier)
    size = sum(path.stat().st_size for path in tmp_path.rglob(file))
    with pytest.warns(RuntimeWarning, match="cannot write") as told, files_limited_to(size + 10):
        train(*job, steps=2)
    train(*job, steps=1)
    assert len(told) == 1
    assert steps_of(loaded(tmp_path), table) == [*range(earlier), earlier + 2]


def test_a_folder_that_is_deleted_is_made_again(tmp_path):
    job = small_job(tmp_path / "out")
    train(*job, steps=2)
    shutil.rmtree(tmp_path / "out")
    with pytest.warns(RuntimeWarning, match="cannot write"):
        train(*job, steps=2)
    assert steps_of(loaded(tmp_path), "trends") == [3]
