"""Marks and ranges reach the view `marks`, never stop the job, and are taken for no profile."""

import json
import shutil
import threading
import time
import types

import pytest
import torch
import trenddb
from recorder_support import loaded, small_job, train
from support import SAMPLES, column, rows, value
from support import trenddb as command

pytestmark = pytest.mark.filterwarnings("error:trenddb")


def test_marks_and_ranges_have_their_steps_domains_and_times(tmp_path):
    _, _, recorder = small_job(tmp_path, start_step=5)
    before = time.time_ns()
    first = recorder.range_start("first", domain="data")
    second = recorder.range_start('"second"\nü')
    recorder.range_end(first)
    recorder.step()
    recorder.mark("instant")
    thread = threading.Thread(target=recorder.range_end, args=[second])
    thread.start()
    thread.join()
    with pytest.raises(KeyError), recorder.range("failing"):
        raise KeyError
    recorder.close()

    db = loaded(tmp_path)
    query = "SELECT step, message, domain, dur_ns > 0, device_dur_ns FROM marks ORDER BY start_ns"
    assert rows(db, query) == [
        (5, "first", "data", 1, None),
        (5, '"second"\nü', "default", 1, None),
        (6, "instant", "default", 0, None),
        (6, "failing", "default", 1, None),
    ]
    first, second, instant, _ = rows(db, "SELECT start_ns, start_ns + dur_ns FROM marks ORDER BY 1")
    assert first[0] < second[0] < first[1] < instant[0] < second[1]
    assert before - 10**9 < first[0] < time.time_ns()


@pytest.mark.parametrize(
    "call",
    [
        lambda recorder: recorder.mark(""),
        lambda recorder: recorder.mark(None),
        lambda recorder: recorder.mark("x", "a domain in the stream's place"),
        lambda recorder: recorder.range_start(7),
        lambda recorder: recorder.range_start("x", domain=None),
        lambda recorder: recorder.range_end(99),
        lambda recorder: recorder.range_end([1]),
        lambda recorder: recorder.range(b"x").__enter__(),
    ],
)
def test_an_invalid_call_gives_a_warning_and_no_mark(tmp_path, call):
    model, optimizer, recorder = small_job(tmp_path)
    with pytest.warns(RuntimeWarning, match="trenddb: "):
        assert not call(recorder)
    train(model, optimizer, recorder, 1)
    assert column(loaded(tmp_path), "SELECT message FROM marks") == ["backward"]


@pytest.mark.filterwarnings("ignore:unfinished")
def test_a_range_that_never_ends_has_no_duration(tmp_path):
    _, _, recorder = small_job(tmp_path)
    recorder.range_start("open")
    with pytest.warns(RuntimeWarning, match="'open' was never ended"):
        recorder.close()
    assert rows(loaded(tmp_path), "SELECT message, dur_ns FROM marks") == [("open", None)]


def test_switched_off_they_do_not_even_read_the_clock(tmp_path, monkeypatch):
    model, optimizer, recorder = small_job(tmp_path, marks=False)
    monkeypatch.setattr(trenddb.recorder.marks, "time", None)
    recorder.mark(None)
    recorder.range_end(recorder.range_start("x"))
    train(model, optimizer, recorder, 1)
    assert value(loaded(tmp_path), "SELECT count(*) FROM marks") == 0


def test_device_times_come_from_events(tmp_path, monkeypatch):
    """With a stand-in for a device, whose events happen at these milliseconds."""
    times = iter([1000.0, 1002.5, 1010.0])

    class Event:
        def __init__(self, enable_timing):
            self.is_done = False

        def record(self, stream):
            self.time = next(times)

        def synchronize(self):
            self.is_done = True

        def elapsed_time(self, end):
            assert self.is_done and end.is_done
            return end.time - self.time

    _, _, recorder = small_job(tmp_path)
    backend = types.SimpleNamespace(Event=Event, current_stream=lambda device: None)
    monkeypatch.setattr(torch, "get_device_module", lambda device: backend)
    monkeypatch.setattr(recorder._marks, "_host_ns", lambda: 10**18)
    recorder._marks._weight = types.SimpleNamespace(device=torch.device("cuda"))
    with recorder.range("on the device"):
        pass
    recorder.step()
    found = rows(loaded(tmp_path), "SELECT device_start_ns, device_dur_ns FROM marks")
    assert found == [(10**18 - 10_000_000, 2_500_000)]


def mark_unevenly(folder):
    """In a profile, these would be a slow data loader, a slow rank, and missing ranks and steps."""
    for rank in (1, 3):
        _, _, recorder = small_job(folder, rank=rank, start_step=16)
        for _ in range(rank + 1):
            for name in ("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", "gloo:x"):
                with recorder.range(name):
                    time.sleep(0.001 * rank)
            recorder.step()


def test_marks_give_no_finding_and_no_claim_of_a_check(tmp_path):
    mark_unevenly(tmp_path)
    db = loaded(tmp_path)
    assert db.diagnose() == []
    assert (
        column(db, "SELECT name FROM trend_checks() WHERE is_checked AND name LIKE 'slow%'") == []
    )


def test_marks_leave_a_profile_of_the_same_steps_as_it_is(tmp_path):
    shutil.copytree(SAMPLES / "profile", tmp_path / "profile")
    alone, beside = trenddb.connect(":memory:"), trenddb.connect(":memory:")
    alone.load(tmp_path, step_offset=14)
    mark_unevenly(tmp_path)
    beside.load(tmp_path, step_offset=14)
    assert beside.diagnose() == alone.diagnose() != []
    assert column(beside, "SELECT DISTINCT step FROM marks WHERE rank = 1 ORDER BY 1") == [16, 17]


def test_another_runs_marks_are_refused_or_replace_them(tmp_path):
    for run in ("one", "two"):
        with small_job(tmp_path / run)[2] as recorder:
            recorder.mark(run)
    db = loaded(tmp_path / "one")
    with pytest.raises(Exception, match="already taken"):
        db.load(tmp_path / "two")
    db.load(tmp_path / "two", replace=True)
    assert column(db, "SELECT message FROM marks") == ["two"]


def test_two_runs_with_marks_are_compared_by_their_numbers(tmp_path):
    for run in ("one", "two"):
        train(*small_job(tmp_path / run), steps=3)
        command("load", tmp_path / f"{run}.db", tmp_path / run)
    for pair in (["one", "two"], ["one.db", "two.db"]):
        assert (
            json.loads(command("compare", *pair, "--json", cwd=tmp_path).stdout)["kind"] == "runs"
        )
