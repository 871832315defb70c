"""The kept file of format 2 opens whole, in today's build and in the trial build of the future."""

import pytest
from contents import assert_sound, definitions
from support import (
    BUILD,
    ROOT,
    SAMPLES,
    TRIAL,
    connect,
    load,
    loaded,
    rows,
    unpacked,
    untouched,
    value,
)

EXAMPLES = ROOT / "tests/data/examples"
CONTENTS = [
    "rank, step, metric, target, micro_step, norm, max, has_nan, total FROM trends",
    "rank, seq, op, parent, stack, arguments FROM ops",
    "rank, step, name, start_ns, dur_ns, args FROM events",
    "rank, step, name, quantity, value, is_nan, attempt, is_latest FROM curves",
    "rank, comm_group, seq, op, state, source_line FROM flight_entries",
    "rank, step, metric, tensors, max_norm, with_nan, with_inf FROM step_summary",
]


@pytest.fixture
def path(db_path):
    return unpacked(ROOT / "tests/data/formats/2.trend.db.gz", db_path)


@pytest.fixture(params=[BUILD, TRIAL], ids=["today", "trial"])
def build(request):
    return request.param


def test_it_is_diagnosed_without_changing_a_byte(path, build):
    db = connect(f"file:{path}?mode=ro", build)
    with untouched(path):
        assert value(db, "PRAGMA user_version") == 2
        found = rows(db, "SELECT kind, rank FROM trend_diagnose()")
    assert {("hang", 3), ("nonfinite", 2), ("spike", 1), ("slow_rank", 1)} <= set(found)


def test_once_migrated_it_has_the_schema_of_a_new_file(path, build):
    kept, new = connect(path, build), connect(build=build)
    assert value(kept, "SELECT trend_init()") == value(new, "SELECT trend_init()")
    assert definitions(kept) == definitions(new)


def test_it_holds_what_its_inputs_do(path, build):
    kept = connect(path, build)
    kept.execute("SELECT trend_init()")
    assert_sound(kept)
    new = loaded(SAMPLES / "nan-run", ranks="1-2", steps=1)
    load(new, SAMPLES / "profile", step_offset=14)
    for folder in (SAMPLES / "spike-run", EXAMPLES / "curves", EXAMPLES / "hangs/subgroups"):
        load(new, folder)
    for query in CONTENTS:
        found = sorted(rows(kept, f"SELECT {query}"), key=repr)
        assert found and found == sorted(rows(new, f"SELECT {query}"), key=repr), query
