"""trenddb.connect() and its methods."""

import csv
import doctest
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from html.parser import HTMLParser
from pathlib import Path

import numpy
import pytest
import trenddb
from builders import forward, write_dump
from support import ROOT, SAMPLES, untouched

NAN_RUN = SAMPLES / "nan-run"
TWO_RUNS = ROOT / "tests/data/examples/two-runs"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def loaded(path, run, **options):
    db = trenddb.connect(path)
    db.load(run, **options)
    return db


def ranks_in(db):
    return [row["rank"] for row in db.query("SELECT DISTINCT rank FROM trend_data ORDER BY 1")]


def test_a_loaded_run_is_diagnosed():
    db = trenddb.connect()
    assert isinstance(db, sqlite3.Connection)
    assert db.load(NAN_RUN)["rows"] == db.info()["rows"] == 5880
    finding = db.diagnose()[0]
    assert (finding["kind"], finding["rank"], finding["step"]) == ("nonfinite", 2, 1)
    assert list(finding) == list(trenddb.Finding.__annotations__)
    assert db.diagnose(steps=0) == []


@pytest.mark.parametrize("ranks", ["1-2", [1, 2], {2, 1}, range(1, 3), numpy.arange(1, 3)])
def test_ranks_come_in_any_form(ranks):
    assert ranks_in(loaded(":memory:", NAN_RUN, ranks=ranks, steps=numpy.int64(0))) == [1, 2]


def test_shards_are_merged_and_ranks_removed():
    for rank in range(3):
        loaded(f"{rank}.db", NAN_RUN, ranks=rank).close()
    db = trenddb.connect()
    assert db.merge("0.db", "1.db", "2.db")["rows"] == 5880 * 3 // 4
    db.remove(ranks=1)
    assert ranks_in(db) == [0, 2]


def test_an_empty_selection_removes_nothing():
    db = loaded("run.db", NAN_RUN, steps=0)
    with untouched("run.db"):
        for options in [{}, {"ranks": []}]:
            with pytest.raises(sqlite3.Error):
                db.remove(**options)


def test_two_runs_are_compared():
    db = trenddb.connect()
    result = db.compare(TWO_RUNS / "target", TWO_RUNS / "golden")
    assert result["divergences"][0]["op"] == "Functional.layer_norm.1.forward"


def test_a_comparison_of_nothing_is_no_clean_result():
    for name in ["target", "golden"]:
        write_dump(Path(name), {f"Torch.{name}.0.forward": forward(1)})
    with pytest.raises(sqlite3.OperationalError, match="no output in common"):
        trenddb.connect().compare("target", "golden", pairing="exact")


def test_a_profile_is_exported():
    loaded(":memory:", SAMPLES / "profile").export("summary", "kernels.csv", ranks=1)
    with open("kernels.csv") as file:
        assert [row["op_type"] for row in csv.DictReader(file)] == ["gemm_kernel", "gelu_kernel"]


def test_any_path_and_any_factory_will_do():
    first, second = (os.fsdecode(name) for name in ["损'失".encode(), b"\xff"])
    shutil.copytree(NAN_RUN / "step0", f"{first}/step0")
    shutil.copytree(NAN_RUN / "step1", f"{second}/step1")
    db = trenddb.connect()
    db.row_factory, db.text_factory = lambda *_: None, bytes
    assert db.load(first, second)["rows"] == 5880 * 2 // 3


def test_a_refused_file_gives_a_warning_and_a_wrong_option_an_error():
    shutil.copytree(NAN_RUN, "run")
    Path("run/step0/rank0/dump.json").write_text("?")
    db = trenddb.connect()
    with pytest.warns(UserWarning, match="refused: .*step0/rank0/dump.json") as caught:
        assert db.load("run")["refused"] == 1
    assert caught[0].filename == __file__
    with pytest.raises(sqlite3.Error, match='unknown option "rnaks"'):
        db.load("run", rnaks=1)


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.found = []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def test_a_notebook_gets_the_whole_report_in_one_frame(tmp_path):
    report = loaded(":memory:", NAN_RUN).report(title='"></iframe><b>')
    ((tag, frame),) = Tags(report._repr_html_()).found
    assert (tag, frame["sandbox"]) == ("iframe", "allow-scripts")
    assert frame["srcdoc"].replace('<base href="about:srcdoc">', "") == report.html
    assert "Functional.linear.7.forward" in report.html
    assert repr(report) == "Report(path=None)" and list(tmp_path.iterdir()) == []


def test_a_report_is_drawn_against_a_golden_database():
    loaded("golden.db", TWO_RUNS / "golden").close()
    db = loaded(":memory:", TWO_RUNS / "target")
    report = db.report("report.html", golden="golden.db")
    assert report.path.read_text() == report.html
    assert "trend_first_divergence" in report.html
    assert "trend_first_divergence" not in db.report().html
    with pytest.raises(FileNotFoundError):
        db.report(golden="typo.db")
    assert not os.path.exists("typo.db")
    assert {row["name"] for row in db.query("PRAGMA database_list")} <= {"main", "temp"}


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
CALLS = {
    "load": lambda db: db.load(NAN_RUN),
    "merge": lambda db: db.merge("shard.db"),
    "remove": lambda db: db.remove(ranks=0),
    "info": lambda db: db.info(),
    "diagnose": lambda db: db.diagnose(),
    "compare": lambda db: db.compare(TWO_RUNS / "target", TWO_RUNS / "golden"),
    "export": lambda db: db.export("trend-db", "out"),
    "report": lambda db: db.report("out", golden="shard.db"),
    "query": lambda db: db.query(ENDLESS),
}


@pytest.fixture
def keyboard():
    """A shell starts a job in the background with SIGINT ignored, and Python leaves it so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("keyboard")
@pytest.mark.parametrize("method", CALLS)
def test_ctrl_c_stops_a_method_and_leaves_all_as_it_was(method, monkeypatch):
    loaded("shard.db", NAN_RUN, ranks=1).close()
    db = loaded("run.db", NAN_RUN, ranks=0)
    pressed, interrupted, failures = threading.Event(), threading.Event(), []

    def press_once_it_runs(statement):
        is_outer = statement.startswith("SELECT CAST(trend_")
        in_background = threading.current_thread() is not threading.main_thread()
        if in_background and not is_outer and not pressed.is_set():
            pressed.set()
            os.kill(os.getpid(), signal.SIGINT)
            interrupted.wait(60)

    def interrupt():
        sqlite3.Connection.interrupt(db)
        interrupted.set()

    class WatchedCursor(sqlite3.Cursor):
        def close(self):
            failures.append(str(sys.exception()))
            super().close()

    with untouched("run.db"), monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(db, "interrupt", interrupt)
        patch.setattr(db, "cursor", lambda: WatchedCursor(db))
        db.set_trace_callback(press_once_it_runs)
        CALLS[method](db)
    assert "interrupted" in failures[-1]
    assert sorted(os.listdir()) == ["run.db", "shard.db"]
    assert not db.in_transaction and ranks_in(db) == [0]


@pytest.mark.parametrize(
    ("owner", "name", "replacement", "cause"),
    [
        (sqlite3, "sqlite_version_info", (3, 36, 0), "needs 3.37 or later"),
        (trenddb.Connection, "enable_load_extension", None, "without support for SQLite ext"),
    ],
)
def test_an_unfit_python_is_told_what_to_use(monkeypatch, owner, name, replacement, cause):
    monkeypatch.setattr(owner, name, replacement)
    with pytest.raises(sqlite3.NotSupportedError, match=f"{cause}.*trenddb sql"):
        trenddb.connect("run.db")
    assert os.listdir() == []


@pytest.mark.parametrize(("used", "unused"), [("connect()", "torch"), ("Recorder", "sqlite3")])
def test_each_half_of_the_package_does_without_the_others_needs(used, unused):
    script = f"import sys; sys.modules['{unused}'] = None; import trenddb; trenddb.{used}"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_manuals_examples_print_what_it_shows():
    os.symlink(ROOT / "tests", "tests")
    page = str(ROOT / "docs/python.md")
    result = doctest.testfile(page, module_relative=False, optionflags=doctest.ELLIPSIS)
    assert result.failed == 0 < result.attempted


def test_the_readmes_example_prints_what_it_says():
    (example,) = re.findall(
        r"^~~~python\n(.*?)\n~~~$", (ROOT / "README.md").read_text(), re.M | re.S
    )
    printed = subprocess.check_output([sys.executable, "-c", example], text=True)
    assert printed == example.rpartition("# ")[2] + "\n"
