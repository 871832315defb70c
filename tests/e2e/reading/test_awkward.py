"""The awkward dumps and monitor files of the reference data."""

import math

import pytest
from contents import norms
from support import REFERENCE, column, load, load_error, needs_reference, only_warning, rows, value

pytestmark = needs_reference
AWKWARD = REFERENCE / "awkward"


def test_huge_infinite_nan_and_missing_statistics_stay_apart(db):
    assert load(db, AWKWARD / "dump_nonfinite")["warnings"] == []
    assert rows(db, "SELECT count(*), sum(has_inf), sum(has_nan) FROM tensors") == [(8, 2, 1)]
    assert 3e15 in column(db, "SELECT max FROM tensors")
    assert value(db, "SELECT count(*) FROM tensors WHERE max IS NULL AND nan_mask = 0") == 1
    first = "SELECT name FROM tensors WHERE has_nan OR has_inf ORDER BY seq, position LIMIT 1"
    assert value(db, first) == "Torch.exp.0.forward.output.0"
    types = rows(db, "SELECT typeof(max), typeof(min), typeof(mean), typeof(norm) FROM tensors")
    assert {name for row in types for name in row} == {"real", "null"}


def test_an_empty_last_step_is_named_in_a_warning(db):
    load(db, AWKWARD / "dump_empty_last_step")
    assert column(db, "SELECT step FROM tensors ORDER BY step") == [0, 0, 1, 1]
    assert "step2/rank0" in only_warning(db)["path"]
    assert "empty" in only_warning(db)["message"]


def test_a_dump_without_records_is_an_error(db):
    message = load_error(db, AWKWARD / "dump_all_empty")
    assert "step0/rank0/dump.json" in message
    assert "no records" in message


def test_a_tiny_spread_of_large_values_survives(db):
    load(db, AWKWARD / "monitor_large_offset")
    assert rows(db, "SELECT count(*), trend_stddev(norm), trend_median(norm) FROM trends") == [
        (3, pytest.approx(0.25, rel=1e-9), 987654321.5)
    ]


def test_a_window_recovers_from_a_spike_an_infinity_and_a_nan(db):
    load(db, AWKWARD / "monitor_spike_in_window")
    assert norms(db, "step") == dict(enumerate([1, 2, 3, 1e12, 1, 2, 3, math.inf, None, 1, 2, 3]))
    assert column(db, "SELECT step FROM trends WHERE nan_mask & 1") == [8]
    windows = rows(
        db,
        """SELECT trend_stddev(norm) OVER w, trend_median(norm) OVER w FROM trends
           WINDOW w AS (ORDER BY step ROWS 2 PRECEDING) ORDER BY step""",
    )
    assert [windows[step] for step in (2, 6, 11)] == [(pytest.approx(1, rel=1e-9), 2)] * 3
