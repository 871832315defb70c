"""The awkward traces of the reference data."""

import re

import pytest
from support import REFERENCE, column, load, load_error, needs_reference, only_warning, rows, value

pytestmark = needs_reference
AWKWARD = REFERENCE / "awkward"
COMPLETE = "events WHERE dur_ns IS NOT NULL AND start_ns IS NOT NULL"


@pytest.mark.parametrize(
    ("name", "count", "total_ns", "warnings"),
    [
        ("bare_array_text_pid.json", 3, 13000, 0),
        ("npu_text_timestamps.json", 3, 12520, 0),
        ("npu_array_left_open.json", 2, 35600, 1),
        ("cut_inside_number.json", 3, 53750, 1),
        ("cut_gzip.json.gz", 4, 48000, 1),
        ("empty_last_event.json", 2, 17000, 0),
        ("overlap_on_one_stream.json", 3, 610000, 0),
        ("zero_timestamp.json", 2, 36000, 1),
        ("unfinished_event.json", 2, 80000, 1),
        ("no_rank_two_steps.json", 4, 255000, 0),
        ("begin_end_pairs.json", 3, 145000, 0),
        ("different_time_bases", 2, 1200000, 0),
    ],
)
def test_the_complete_events_load(db, name, count, total_ns, warnings):
    load(db, AWKWARD / name)
    assert rows(db, f"SELECT count(*), sum(dur_ns) FROM {COMPLETE}") == [(count, total_ns)]
    paths = column(db, "SELECT path FROM load_warnings")
    assert [path.endswith(name) for path in paths] == [True] * warnings


@pytest.mark.parametrize(
    ("name", "sql", "expected"),
    [
        ("bare_array_text_pid.json", "SELECT DISTINCT process FROM events", ["CPU functions"]),
        (
            "npu_text_timestamps.json",
            "SELECT start_ns - 1760000000123000000 FROM events ORDER BY id",
            [456001, 466003, 466023],
        ),
        ("cut_inside_number.json", "SELECT id FROM events WHERE name = 'aten::softmax'", []),
        (
            "cut_gzip.json.gz",
            "SELECT name FROM events ORDER BY id DESC LIMIT 1",
            ["layer_kernel_3"],
        ),
        ("overlap_on_one_stream.json", "SELECT computing_ns FROM step_breakdown", [540000]),
        (
            "zero_timestamp.json",
            "SELECT max(start_ns + dur_ns) - min(start_ns) FROM events",
            [50000],
        ),
        ("zero_timestamp.json", "SELECT count FROM load_warnings", [1]),
        ("unfinished_event.json", "SELECT count FROM load_warnings", [1]),
        ("unfinished_event.json", "SELECT min(min) FROM trends", [0]),
        ("no_rank_two_steps.json", "SELECT DISTINCT rank FROM events", [0]),
        (
            "no_rank_two_steps.json",
            "SELECT step || ' ' || dur_ns FROM events WHERE name = 'aten::mm' ORDER BY 1",
            ["5 30000", "6 35000"],
        ),
        (
            "begin_end_pairs.json",
            "SELECT name || ' ' || dur_ns FROM events ORDER BY id",
            ["outer 90000", "inner 25000", "next 30000"],
        ),
        (
            "different_time_bases",
            "SELECT start_ns FROM events ORDER BY rank",
            [1751410836000100000, 1751410836000700000],
        ),
        ("different_time_bases", "SELECT count(DISTINCT start_ns + dur_ns) FROM events", [1]),
    ],
)
def test_the_awkward_trait_is_read_rightly(db, name, sql, expected):
    load(db, AWKWARD / name)
    assert column(db, sql) == expected


@pytest.mark.parametrize(
    ("name", "offset"),
    [("npu_array_left_open.json", 380), ("cut_inside_number.json", 615), ("cut_gzip.json.gz", 779)],
)
def test_a_warning_says_where_a_trace_ends_early(db, name, offset):
    load(db, AWKWARD / name)
    assert only_warning(db)["byte_offset"] == offset
    assert "ends early" in only_warning(db)["message"]


def refusal_offset(db, name):
    message = load_error(db, AWKWARD / name)
    assert name in message
    assert value(db, "SELECT count(*) FROM sqlite_master") == 0
    return int(re.search(r"byte (\d+)", message)[1])


def test_the_output_of_two_writers_is_refused_as_damaged(db):
    assert 241 <= refusal_offset(db, "two_writers_interleaved.json") <= 463
    assert "damaged" in load_error(db, AWKWARD / "two_writers_interleaved.json")


def test_a_raw_collection_without_its_anchors_is_refused(db):
    message = load_error(db, AWKWARD / "msprof_not_exported")
    assert "msprof_not_exported" in message
    assert "raw msprof collection" in message
    assert "lacks device_0/info.json.0" in message
