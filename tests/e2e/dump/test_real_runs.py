"""Loads of real msprobe output, against the oracle and against msprobe's own databases."""

import functools
import json

import oracle
import pytest
from contents import (
    KEY,
    TENSOR_COLUMNS,
    TREND_COLUMNS,
    assert_same,
    assert_sound,
    assert_view_holds,
    clamp,
    column_names,
    data_rows,
    tag_rows,
)
from support import (
    REFERENCE,
    SAMPLES,
    column,
    loaded,
    needs_reference,
    plain,
    rows,
    unpacked,
    value,
)

TENSORS = {
    "dump/tiny-gpt": 6480,
    "dump/nan-run": 5880,
    "dump/resnet50-gpu": 4142,
    "dump/mindspore-sample": 32,
    "dump/debug-save": 88,
    "dump/variants/recompute-unmarked": 288,
    "dump/variants/l1-proc": 145,
    "dump/variants/md5": 118,
    "dump/variants/megatron": 526,
    "dump/variants/dtensor": 236,
}
MONITOR_ROWS = {"monitor/tiny-gpt": 16844, "monitor/extras": 1904, "monitor/tiny-gpt-v2": 1328}
WITHOUT_DATA2DB = ("dump/debug-save", "monitor/tiny-gpt-v2")

database = functools.cache(loaded)
dump_rows = functools.cache(oracle.dump_rows)
monitor_rows = functools.cache(oracle.monitor_rows)


def runs(names, *samples):
    return pytest.mark.parametrize(
        "root",
        [pytest.param(REFERENCE / name, id=name, marks=needs_reference) for name in names]
        + [pytest.param(SAMPLES / name, id=name) for name in samples],
    )


def assert_tagged(root, expected, tags_of):
    tagged = {(*(row[name] for name in KEY[2:]), *tag) for row in expected for tag in tags_of(row)}
    assert_same(tag_rows(database(root)), tagged)


@needs_reference
@pytest.mark.parametrize("name", TENSORS | MONITOR_ROWS)
def test_every_record_becomes_a_row(name):
    db = database(REFERENCE / name)
    assert value(db, "SELECT count(*) FROM tensors") == TENSORS.get(name, 0)
    assert value(db, "SELECT count(*) FROM trends") == (TENSORS | MONITOR_ROWS)[name]
    assert value(db, "SELECT sum(rows) FROM sources") == (TENSORS | MONITOR_ROWS)[name]
    assert rows(db, "SELECT * FROM load_warnings") == []
    assert_sound(db)


@runs(TENSORS, "nan-run")
def test_tensors_equal_the_dump(root):
    assert_view_holds(database(root), "tensors", TENSOR_COLUMNS, dump_rows(root))


@runs(TENSORS, "nan-run")
def test_trends_equal_the_dump(root):
    assert_view_holds(database(root), "trends", TREND_COLUMNS, dump_rows(root))


@runs(TENSORS, "nan-run")
def test_ops_have_their_order_parents_and_stacks(root):
    found = rows(database(root), "SELECT rank, step, seq, op, parent, micro_batch, stack FROM ops")
    assert_same(
        ((*row[:-1], tuple(json.loads(row[-1] or "[]"))) for row in found),
        ((*row[:-1], tuple(row[-1] or ())) for row in oracle.ops(root)),
    )


@runs([name for name in TENSORS if name not in WITHOUT_DATA2DB], "nan-run")
def test_a_tensor_is_tagged_as_its_top_level_argument(root):
    assert_tagged(root, dump_rows(root), lambda row: oracle.dump_tags(row["argument"]))


@runs(MONITOR_ROWS, "spike-run")
def test_trends_equal_the_monitor_files(root):
    assert_view_holds(database(root), "trends", TREND_COLUMNS, monitor_rows(root))


@runs(MONITOR_ROWS, "spike-run")
def test_monitor_targets_are_tagged_by_the_monitor_rule(root):
    assert_tagged(root, monitor_rows(root), lambda row: oracle.monitor_tags(row["target"]))


@runs([name for name in TENSORS | MONITOR_ROWS if name not in WITHOUT_DATA2DB])
def test_each_row_of_data2db_is_there_under_the_same_key(root, tmp_path):
    archive = root / "expected" / "data2db-micro-false.db.gz"
    with plain(unpacked(archive, tmp_path / "expected.db")) as theirs:
        statistics = column_names(theirs, "trend_data")[4:]
        expected = data_rows(theirs, statistics)
    ours = {row[:6]: row[6:] for row in data_rows(database(root), statistics)}
    assert expected
    for row in expected:
        for our, their in zip(ours[row[:6]], row[6:], strict=True):
            is_lost_boolean = their is None and our in (0, 1)
            assert clamp(our) == their or is_lost_boolean, row


@runs(["dump/tiny-gpt", "dump/resnet50-gpu"], "nan-run")
def test_target_ids_follow_execution_order(root):
    ids = column(
        database(root),
        """SELECT target_id FROM tensors WHERE (rank, step, metric) = (0, 0, 'forward')
           ORDER BY seq, position""",
    )
    assert len(ids) > 100
    assert ids == sorted(ids)


@runs(["dump/variants/recompute-unmarked"])
def test_unmarked_recomputation_is_flagged_but_stays_forward(root):
    db = database(root)
    assert column(db, "SELECT op FROM ops WHERE is_recompute AND op LIKE '%.Block.%'") == [
        "Module.module.layers.1.Block.forward.1",
        "Module.module.layers.1.Block.forward.3",
    ]
    assert value(db, "SELECT count(*) FROM tensors WHERE metric = 'recompute'") == 0


@runs(["dump/variants/dtensor"])
def test_every_dtensor_keeps_its_sharding(root):
    found = column(database(root), "SELECT sharding FROM tensors WHERE type LIKE '%DTensor'")
    assert len(found) >= 26
    assert all(json.loads(sharding)["device_mesh"] == [0, 1] for sharding in found)


def test_the_planted_overflow_is_the_first_nonfinite_tensor():
    assert rows(
        database(SAMPLES / "nan-run"),
        """SELECT rank, step, seq, name, layer FROM tensors WHERE has_nan OR has_inf
           ORDER BY step, seq, position LIMIT 1""",
    ) == [(2, 1, 48, "Functional.linear.7.forward.output.0", "layers.1")]


@runs(["dump/resnet50-gpu"])
def test_gradients_can_be_summarised_by_layer(root):
    squares = {}
    for row in dump_rows(root):
        if (row["metric"], row["step"]) == ("parameters_grad", 1):
            squares.setdefault(row["layer"], []).append(row["norm"] ** 2)
    found = rows(
        database(root),
        """SELECT layer, trend_l2(norm), trend_stats(norm) FROM trends
           WHERE metric = 'parameters_grad' AND step = 1 GROUP BY layer""",
    )
    assert {layer: (l2, json.loads(stats)["n"]) for layer, l2, stats in found} == {
        layer: (pytest.approx(sum(terms) ** 0.5), len(terms)) for layer, terms in squares.items()
    }
