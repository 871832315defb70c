"""Damaged JSON is repaired with a warning, or refused; it is never misread."""

import contextlib
import gzip
import json
import sqlite3

import pytest
from builders import ADD, entries, forward, write, write_dump
from contents import assert_same_data
from support import (
    REFERENCE,
    column,
    load,
    load_error,
    loaded,
    needs_reference,
    only_warning,
    rows,
    value,
)

AWKWARD = REFERENCE / "awkward"


def event(name, ts=100):
    """As Kineto writes one: the name goes in as it is."""
    return (
        f'  {{\n    "ph": "X", "cat": "cpu_op", "name": "{name}", "pid": 7, "tid": 7,\n'
        f'    "ts": {ts}, "dur": 5,\n    "args": {{"n": 1}}\n  }}'
    )


def write_trace(run, *events):
    return write(run / "a.trace.json", '{"traceEvents": [\n' + ",\n".join(events) + "\n]}\n")


def respell(path, old, new):
    assert old in path.read_bytes()
    return write(path, path.read_bytes().replace(old, new))


@pytest.mark.parametrize(
    "name",
    [
        "C:\\Users\\train\\net.py(3): run",
        "D:\\data\\",
        'print("a", "b", sep=", ")\n(1): <module>',
        'cfg = {"name": "x", "pid": [1, "2"]}(4): f',
        'x["k"]',
        '"""doc"""',
        '"',
        "tab\there",
    ],
)
def test_a_name_written_without_escapes_reads_back(db, run, name):
    write_trace(run, event("first"), event(name, 200), event(name, 300), event("last", 400))
    load(db, run)
    assert column(db, "SELECT name FROM events ORDER BY start_ns") == ["first", name, name, "last"]
    assert (only_warning(db)["kind"], only_warning(db)["count"]) == ("repaired_string", 2)


def test_two_writers_are_never_taken_for_one_event(db, run):
    """The second writer's event lands at each byte of the first one's, which then goes on."""
    first, second = event("aten::sum"), event("aten::max", 900) + ",\n"
    for at in range(first.index("{") + 1, len(first)):
        write_trace(run, first[:at] + second + first[at:], event("last", 1000))
        assert "the JSON is damaged" in load_error(db, run), at


def test_no_lost_byte_costs_or_merges_an_event(run):
    first, last = event("first"), event("last", 300)
    whole = event("second", 200)
    for at in range(len(whole)):
        write_trace(run, first, whole[:at] + whole[at + 1 :], last)
        with contextlib.suppress(sqlite3.DatabaseError):
            db = loaded(run)
            names = column(db, "SELECT name FROM events")
            assert {"first", "last"} <= set(names), at
            assert all(len(name) <= len("second") for name in names), at


def test_each_kind_of_repair_has_one_warning_with_its_first_place(db, run):
    path = write_dump(run, {ADD: forward(float("inf"), 2.5)})
    expected = loaded(run)
    respell(respell(path, b"Infinity", b"inf"), b"0.125", b"0,125")
    load(db, run)
    assert_same_data(db, expected)
    text = path.read_bytes()
    assert rows(db, "SELECT kind, count, byte_offset FROM load_warnings ORDER BY kind") == [
        ("repaired_number", 2, text.index(b",125")),
        ("repaired_word", 1, text.index(b"inf")),
    ]


def test_a_repair_in_a_companion_names_that_file(db, run):
    stack = write_dump(run, stack={ADD: ["File lib/a.py"]}).with_name("stack.json")
    respell(stack, b"/", b"\\")
    load(db, run)
    assert json.loads(value(db, "SELECT stack FROM ops")) == ["File lib\\a.py"]
    assert only_warning(db)["path"] == str(stack)


def test_strict_refuses_a_repair_also_of_a_file_that_is_loaded(db, run):
    path = respell(write_dump(run, entries(ADD)), b"0.125", b"0,125")
    assert "decimal comma" in load_error(db, run, strict=True)
    assert load(db, run)["rows"] == 1
    assert str(path) in load_error(db, run, strict=True)


def test_a_mapping_is_not_repaired(db, run, tmp_path):
    write_dump(run)
    mapping = write(tmp_path / "map.json", b'{"Torch": "\xc7\xb0\xcf"}')
    assert "invalid UTF-8" in load_error(db, run, mapping=str(mapping))


# The file, its events and their total, the kind of its repair, and a query with its result.
NAMES = "SELECT name FROM events ORDER BY start_ns"
CASES = [
    (
        *("backslash_paths", 3, 74750, "string", NAMES),
        [r"lib\core\model.py(12): forward", r"lib\nn\blocks\mlp.py(40): run", "aten::relu"],
    ),
    (
        *("quotes_in_name", 3, 21500, "string", NAMES),
        ["aten::empty", '{"axis": "last", "mode": "fast"}(7): build', "aten::add"],
    ),
    (
        *("source_line_as_name", 2, 9001, "string", NAMES),
        ['table = load("vocab", "v2")\n(1): <module>', "aten::mm"],
    ),
    (
        *("bad_bytes_in_name", 3, 10500, "string", NAMES),
        ["aten::mul", "cfg.py(0): \ufffd\x02\ufffd", "前向"],
    ),
    (
        *("decimal_comma_times", 2, 341625, "number"),
        *("SELECT max(start_ns) - min(start_ns) FROM events", [308250]),
    ),
    ("key_missing_quote", 3, 18000, "syntax", "SELECT DISTINCT tid || '' FROM events", ["410"]),
    ("broken_log_after_events", 2, 7500, "string", NAMES, ["aten::neg", "neg_kernel"]),
    ("bare_inf_in_args", 3, 8000, "word", "SELECT stream FROM kernels LIMIT 1 OFFSET 1", [7]),
    ("decimal_comma_args", 2, 23000, "number", NAMES, ["gemm_kernel", "bias_kernel"]),
]


@needs_reference
@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_the_awkward_traces_are_repaired(db, case):
    name, count, total_ns, kind, sql, expected = case
    path = AWKWARD / f"{name}.json"
    assert "needs a repair" in load_error(db, path, strict=True)
    load(db, path)
    assert rows(db, "SELECT count(*), sum(dur_ns) FROM events") == [(count, total_ns)]
    assert column(db, sql) == expected
    warning = only_warning(db)
    assert (warning["path"], warning["kind"]) == (str(path.resolve()), f"repaired_{kind}")
    assert 0 < warning["byte_offset"] < path.stat().st_size


@needs_reference
def test_repaired_arguments_keep_their_values():
    def arguments(name):
        db = loaded(AWKWARD / f"{name}.json")
        sql = "SELECT args FROM events WHERE json_valid(args) ORDER BY start_ns"
        return [json.loads(text) for text in column(db, sql)]

    copy, kernel, *_ = arguments("bare_inf_in_args")
    assert (copy["memory bandwidth (GB/s)"], kernel["warps per SM"]) == (float("inf"), "N/A")
    gemm, *_ = arguments("decimal_comma_args")
    assert (gemm["blocks per SM"], gemm["warps per SM"], gemm["grid"]) == (3.5, 14.25, [4, 2, 1])


@pytest.mark.parametrize(
    ("old", "new", "kind"), [("100", "-nan", "no_time"), ("5", "inf", "unfinished")]
)
def test_a_time_that_is_not_finite_costs_only_its_event(db, run, old, new, kind):
    write_trace(run, event("odd").replace(old, new), event("sound"))
    assert {warning["kind"] for warning in load(db, run)["warnings"]} == {kind, "repaired_word"}
    assert rows(db, "SELECT name, dur_ns FROM events") == [("odd", None), ("sound", 5000)]


def test_a_trace_with_a_damaged_end_of_gzip_is_refused_and_not_ignored(db, run):
    text = write_trace(run, event("a")).read_bytes()
    path = write(run / "rank1.json.gz", gzip.compress(text) + b"no gzip member")
    assert load(db, run)["refused"] == 1
    assert only_warning(db)["path"] == str(path)
