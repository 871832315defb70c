"""`trenddb msprof` on raw collections, against what msprof made of the same ones."""

import json
import shutil
from collections import defaultdict
from decimal import Decimal

import pytest
from profile_builders import read_csv
from support import REFERENCE, loaded, needs_reference, rows, trenddb

pytestmark = needs_reference
COLLECTIONS = ["a2-pypto-mix", "a2-div-level1", "310b-addcmul", "a2-train-constructed"]
# msprof's Python form keeps Unix times in doubles, and rounds core times to two decimals.
START_US, DURATION_US, CORE_US, RATIO = map(Decimal, ["0.25", "0.001", "0.01", "0.001"])


@pytest.fixture(scope="module", params=COLLECTIONS)
def folders(request, tmp_path_factory):
    """A copy of a collection with all our outputs, and the folder of msprof's."""
    source = REFERENCE / "raw" / request.param
    copy = tmp_path_factory.mktemp("raw") / "PROF_1"
    shutil.copytree(next(source.glob("PROF_*")), copy)
    copy.chmod(0o755)
    for command in ["export summary", "export timeline", "export db"]:
        assert trenddb("msprof", *command.split(), "-dir", copy).stderr == ""
    trenddb("msprof", "analyze", "-r", "communication,communication_matrix", "-dir", copy)
    return copy, source / "expected"


def output(folder, name):
    """Our file of the same kind as msprof's file `name`."""
    stem, extension = name.split(".")
    (path,) = folder.glob(f"mindstudio_profiler_output/{stem}_2*.{extension}")
    return path


def tolerance(header, line):
    if any(word in header.lower() for word in ("start", "stop", "end", "wait")):
        return START_US
    if header in ("Time(us)", "Total Time(us)"):
        return DURATION_US * int(line["Count"])
    if header == "Variance":  # of durations that are each rounded to a nanosecond
        return RATIO + 2 * DURATION_US * Decimal(line[header]).sqrt()
    if header.endswith("_time(us)") and header != "task_time(us)" or "utilization" in header:
        return CORE_US
    return RATIO if "." in line[header] else 0


def test_summary(folders):
    copy, expected = folders
    names = sorted(path.name for path in expected.glob("*.csv"))
    assert len(list(copy.glob("mindstudio_profiler_output/*.csv"))) == len(names)
    for name in names:
        ours, theirs = read_csv(output(copy, name)), read_csv(expected / name)
        assert (list(ours[0]), len(ours)) == (list(theirs[0]), len(theirs)), name
        for our, their in zip(ours, theirs, strict=True):
            for header, cell in their.items():
                # msprof's two forms differ on the device of the host's calls.
                if our[header] != cell and (name, cell) != ("api_statistic.csv", "host"):
                    error = abs(Decimal(our[header]) - Decimal(cell))
                    assert error <= tolerance(header, their), (name, header, our, their)


def spans(path):
    """By process, thread and name; in each list, in order of time."""
    events = json.loads(path.read_text(), parse_float=Decimal)
    names = {
        (e["name"], e["pid"], e["tid"]): e["args"].get("name") for e in events if e["ph"] == "M"
    }
    found = defaultdict(list)
    for event in sorted((e for e in events if e["ph"] == "X"), key=lambda e: Decimal(e["ts"])):
        process, thread = (
            names["process_name", event["pid"], 0],
            names["thread_name", event["pid"], event["tid"]],
        )
        found[process, thread, event["name"]].append(event)
    return found


def test_timeline(folders):
    copy, expected = folders
    # Connections are numbered freely; the rest are not in the documented records.
    unmatched = {"connection_id", "duration estimated(us)", "bandwidth(GB/s)"}
    for path in expected.glob("[ms]*.json"):
        ours, theirs = spans(output(copy, path.name)), spans(path)
        assert {key: len(found) for key, found in ours.items()} == {
            key: len(found) for key, found in theirs.items()
        }
        for key, events in theirs.items():
            for our, their in zip(ours[key], events, strict=True):
                slack = 2 * DURATION_US if key[0] == "Overlap Analysis" else DURATION_US
                assert abs(Decimal(our["ts"]) - Decimal(their["ts"])) <= START_US, key
                assert abs(our["dur"] - their["dur"]) <= slack, key
                for name in their.get("args", {}).keys() - unmatched:
                    assert our["args"][name] == their["args"][name], (key, name)


def test_query(folders):
    copy, expected = folders
    assert trenddb("msprof", "query", "-dir", copy).stdout == (expected / "query.txt").read_text()


def leaves(document, path=()):
    if not isinstance(document, dict | list) or not document:
        return {path: document or 0}
    members = document.items() if isinstance(document, dict) else enumerate(document)
    return {
        key: leaf for name, part in members for key, leaf in leaves(part, (*path, name)).items()
    }


def test_communication(folders):
    copy, expected = folders
    names = sorted(path.name for path in expected.glob("communication*.json"))
    assert sorted(path.name for path in copy.glob("analyze/*.json")) == names
    for name in names:
        ours, theirs = (
            leaves(json.loads((folder / name).read_text()))
            for folder in (copy / "analyze", expected)
        )
        assert ours == pytest.approx(theirs, abs=1e-9, rel=2e-16)


@pytest.mark.parametrize("export", ["msprof_*.db", "mindstudio_profiler_output"])
def test_our_exports_load_to_the_same_events(folders, export):
    copy, _ = folders
    raw, exported = loaded(copy), loaded(next(copy.glob(export)))
    for sql in [
        "SELECT name, op_type, device, stream, task_id, start_ns, dur_ns, shapes, dtypes"
        " FROM kernels",
        "SELECT name, op_type, start_ns, dur_ns, transit_ns, wait_ns, bytes FROM comm_ops",
        "SELECT message, domain, start_ns, dur_ns, device_start_ns, device_dur_ns FROM marks",
        "SELECT level, name, count, total_ns FROM api_stats",
    ]:
        assert sorted(rows(exported, sql), key=str) == sorted(rows(raw, sql), key=str)
