"""`trenddb msprof` on raw collections, against what msprof made of the same ones."""

import json
import shutil
from collections import defaultdict
from decimal import Decimal
from itertools import pairwise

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
    if header == "Variance":  # ours is of durations that are each off by up to half a nanosecond
        return RATIO + DURATION_US * Decimal(line[header]).sqrt()
    if header == "cube_utilization(%)":  # msprof divides by its duration as printed
        return RATIO + Decimal(line[header]) * DURATION_US / Decimal(line["Task Duration(us)"])
    if header.endswith("_time(us)") and header != "task_time(us)":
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


def test_waits_follow_from_the_vendors_own_times(folders):
    """Its column of waits is up to 250 ns off, as it subtracts Unix times in doubles."""
    copy, expected = folders
    start, duration, wait = "Task Start Time(us)", "Task Duration(us)", "Task Wait Time(us)"
    ours = read_csv(output(copy, "op_summary.csv"))[1:]
    for our, (last, line) in zip(
        ours, pairwise(read_csv(expected / "op_summary.csv")), strict=True
    ):
        gap = Decimal(line[start]) - Decimal(last[start]) - Decimal(last[duration])
        assert abs(Decimal(our[wait]) - max(gap, 0)) <= 2 * DURATION_US


def events(path, phases):
    """In order of time, each with the names of its process and thread."""
    found = json.loads(path.read_text(), parse_float=Decimal)
    names = {
        (e["name"], e["pid"], e["tid"]): e["args"].get("name") for e in found if e["ph"] == "M"
    }
    for event in found:
        event["process"] = names["process_name", event["pid"], 0]
        event["thread"] = names.get(("thread_name", event["pid"], event["tid"]))
        event["ts"] = Decimal(event.get("ts", 0))
    return sorted((e for e in found if e["ph"] in phases), key=lambda e: e["ts"])


def lanes(path):
    """The spans and the arrows of the step trace, by process, thread and name."""
    found = defaultdict(list)
    for event in events(path, "Xst"):
        if event["ph"] == "X" or event["cat"] == "Data_aug Bound":
            found[event["process"], event["thread"], event["name"], event["ph"]].append(event)
    return found


def test_timeline(folders):
    copy, expected = folders
    for path in expected.glob("[ms]*.json"):
        ours, theirs = lanes(output(copy, path.name)), lanes(path)
        assert ours.keys() == theirs.keys()
        for key, found in theirs.items():
            for our, their in zip(ours[key], found, strict=True):
                # Those spans lie between two edges, each of which may be a nanosecond off.
                slack = 2 * DURATION_US if key[0] == "Overlap Analysis" else DURATION_US
                assert abs(our["ts"] - their["ts"]) <= START_US, key
                assert abs(our.get("dur", 0) - their.get("dur", 0)) <= slack, key
                for name, value in their.get("args", {}).items():
                    if name == "bandwidth(GB/s)":
                        assert abs(our["args"][name] - value) <= RATIO, key
                    elif name != "connection_id":  # these are numbered freely
                        assert our["args"][name] == value, (key, name)


def numbered_spans(path):
    """Each with a key that stands for the same span in both timelines."""
    for lane, found in lanes(path).items():
        yield from (((*lane, n), event) for n, event in enumerate(found) if event["ph"] == "X")


def connections(path):
    """Pairs of a call and a task. msprof connects the profiler's own tasks only at times."""
    calls, tasks = {}, {}
    for key, event in numbered_spans(path):
        connection = event.get("args", {}).get("connection_id")
        if event["process"] == "CANN":
            calls[connection] = key
        elif not event["name"].startswith("PROFILING_"):
            tasks[key] = connection
    return {(calls[number], key) for key, number in tasks.items() if number in calls}


def flows(path):
    """The kind of each flow, the thread that it leaves, and the span at its end."""
    starts = {(e["cat"], e["id"]): e for e in events(path, "s")}
    spans = defaultdict(list)
    for key, event in numbered_spans(path):
        spans[event["pid"], event["tid"], event["ts"]].append(key)
    return {
        (end["cat"], starts[end["cat"], end["id"]]["thread"], key)
        for end in events(path, "f")
        for key in spans[end["pid"], end["tid"], end["ts"]]
    }


def test_calls_lead_to_the_same_tasks(folders):
    copy, expected = folders
    ours, theirs = output(copy, "msprof.json"), expected / "msprof.json"
    assert connections(ours) == connections(theirs) != set()
    assert flows(ours) >= flows(theirs) != set()
    # msprof draws no flow to the tasks that only set the device up.
    setup = {
        "PROFILING_ENABLE",
        "PROFILING_DISABLE",
        "TASK_TIMEOUT_SET",
        "DEVICE_RINGBUFFER_CONTROL",
    }
    assert {name for *_, (_, _, name, *_) in flows(ours) - flows(theirs)} <= setup


def changes(path):
    """Of each counter. msprof repeats a value at other times."""
    found = defaultdict(list)
    for event in events(path, "C"):
        earlier = found[event["process"], event["name"]]
        if not earlier or earlier[-1]["args"] != event["args"]:
            earlier.append(event)
    return found


def test_counters(folders):
    copy, expected = folders
    ours, theirs = changes(output(copy, "msprof.json")), changes(expected / "msprof.json")
    assert theirs
    for key, found in theirs.items():
        assert [e["args"] for e in ours[key]] == [e["args"] for e in found]
        # Its Python form starts a little later, when the device's clock was read.
        assert 0 <= found[0]["ts"] - ours[key][0]["ts"] < 5000
        for our, their in zip(ours[key][1:], found[1:], strict=True):
            assert abs(our["ts"] - their["ts"]) <= START_US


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


def test_the_2023_layout_has_its_iterations(tmp_path):
    """Its timelines do not name their device. The figures are those of its step_trace files."""
    copy = shutil.copytree(REFERENCE / "profile/mindspore/msprof-2023", tmp_path / "run")
    printed = trenddb("msprof", "query", "-dir", copy, "--json").stdout
    headers = ["Device ID", "Model ID", "Top Time Iteration"]
    assert [[line[h] for h in headers] for line in json.loads(printed)["rows"]] == [
        [0, 2, "1,2"],
        [1, 0, "1,2"],
    ]
