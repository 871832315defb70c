"""TensorBoard's event files."""

import struct

import pytest
from builders import write, write_monitor
from curve_builders import all_curves, latest, points, write_events
from curve_records import VERSION, checksum, field, losses, record, scalar, start, summary
from support import column, load, load_error, only_warning, rows, value

MONITOR = "Dec27_18-57-42-rank3-308ac6e0"


def test_the_builders_checksum_is_the_published_one():
    assert checksum(b"123456789") == struct.pack("<I", 0xC78AB0E5)


def plugin(name):
    return field(9, field(1, field(1, name)))


def tensor(dtype, number, content):
    return field(8, field(1, dtype) + field(number, content))


def test_every_form_of_a_scalar_is_read_and_nothing_else(db, run):
    write_events(
        run,
        summary(0, "raw", tensor(1, 4, struct.pack("<f", 1.5)) + plugin("scalars")),
        summary(1, "raw", tensor(1, 4, struct.pack("<f", 2.5))),
        summary(0, "double", tensor(2, 6, struct.pack("<d", 0.1)) + plugin("scalars")),
        summary(0, "unpacked", tensor(1, 5, 3.0) + plugin("scalars")),
        summary(0, "mindspore", field(3, 4.0) + field(77, "unknown")),
        summary(0, "other", tensor(1, 5, 9.0) + plugin("hparams")),
        summary(1, "other", tensor(1, 5, 9.0)),
        summary(0, "pair", tensor(1, 5, struct.pack("<ff", 1, 2))),
        summary(0, "text", tensor(7, 8, "abcd") + plugin("text")),
    )
    assert load(db, run)["warnings"] == []
    assert rows(db, "SELECT name, value FROM curves ORDER BY position") == [
        ("raw", 1.5),
        ("raw", 2.5),
        ("double", 0.1),
        ("unpacked", 3.0),
        ("mindspore", 4.0),
    ]


SIZE = len(scalar(1, "loss", 2))
THIRD = len(VERSION) + 2 * SIZE


@pytest.mark.parametrize(
    ("byte", "steps", "cause"),
    [(20, [1, 2, 4], "its data has the wrong checksum"), (0, [1, 2], "the length of a record")],
)
def test_a_damaged_record_is_named_and_the_others_are_kept(db, run, byte, steps, cause):
    path = write_events(run, *losses([1, 2, 3, 4]))
    content = bytearray(path.read_bytes())
    content[THIRD + byte] ^= 1
    write(path, bytes(content))
    assert f"{path}" in load_error(db, run, strict=True)
    load(db, run)
    warning = only_warning(db)
    assert (warning["path"], warning["byte_offset"]) == (str(path), THIRD)
    assert warning["kind"] == "damaged_record" and cause in warning["message"]
    assert list(latest(db, "loss")) == steps


def test_a_record_that_is_no_event_is_named(db, run):
    write_events(run, *losses([1, 2]), record(b"\x2a\x7f"), *losses([4]))
    load(db, run)
    assert only_warning(db)["byte_offset"] == THIRD
    assert list(latest(db, "loss")) == [1, 2, 4]


@pytest.mark.parametrize("tail", [b"\x01", scalar(3, "loss", 2)[:-1], bytes(5000)])
def test_a_cut_file_keeps_its_whole_records(db, run, tail):
    write_events(run, *losses([1, 2]), tail)
    load(db, run)
    assert (only_warning(db)["kind"], only_warning(db)["byte_offset"]) == ("cut", THIRD)
    assert list(latest(db, "loss")) == [1, 2]


@pytest.mark.parametrize("first_loaded", [0, 1])
def test_a_start_voids_the_earlier_attempt_whichever_is_loaded_first(db, run, first_loaded):
    paths = [
        write_events(run, *losses([1, 2, 3, 4], 5), seconds=999),
        write_events(run, start(3), *losses([3], 6), seconds=1000),
    ]
    load(db, paths[first_loaded])
    load(db, run)
    expected = [(1, 5, 1, 1), (2, 5, 1, 1), (3, 5, 1, 0), (4, 5, 1, 0), (3, 6, 2, 1)]
    assert points(db, "loss") == expected
    all_curves(db)

    write_events(run, *losses([9], 7), seconds=1000)
    load(db, run)
    assert latest(db, "loss") == {1: 5, 2: 5, 3: 5, 4: 5, 9: 7}
    all_curves(db)


def test_a_name_has_its_folder_only_where_that_tells_series_apart(db, run):
    for folder in ("tb", "tb/loss_a", "keras/train", "keras/validation"):
        write_events(run / folder, *losses([1]))
    load(db, run)
    assert set(rows(db, "SELECT name, meaning FROM curves")) == {
        ("loss", "loss"),
        ("loss_a|loss", "other_loss"),
        ("validation|loss", "validation_loss"),
    }


@pytest.mark.parametrize(("loss", "time"), [("loss", 1500), ("lm loss", 1.5)])
def test_the_step_time_is_in_seconds_for_megatron_and_mindformers(db, run, loss, time):
    by_samples = scalar(64, f"{loss} vs samples", 2)
    write_events(run, scalar(1, loss, 2), by_samples, scalar(1, "iteration-time", time))
    load(db, run)
    assert column(db, "SELECT value FROM curves WHERE quantity = 'step_time'") == [1.5]
    assert latest(db, "iteration-time") == {1: time}
    assert latest(db, f"{loss} vs samples") == {64: 2}
    assert value(db, "SELECT max_step FROM global_stats") == 1


def test_the_monitors_later_tags_and_its_converters(db, run):
    tags = ["1:w:2/rank3/actv_grad_norm", "0:w/exp_avg_sq_max", "0:w/rank3/pre_grad_norm"]
    write_events(run / MONITOR, *(scalar(7, tag, 2) for tag in tags))
    write_events(run / "rank5/actv", scalar(7, "vp1:x.input:micro4/norm", 3))
    load(db, run)
    query = "SELECT rank, metric, target, vpp_stage, micro_step, norm, max FROM trends"
    assert set(rows(db, query)) == {
        (3, "actv_grad", "w", 1, 2, 2, None),
        (3, "exp_avg_sq", "w", 0, 0, None, 2),
        (3, "grad_unreduced", "w", 0, 0, 2, None),
        (5, "actv", "x.input", 1, 4, 3, None),
    }


def test_converted_event_files_give_way_to_the_csv_files_beside_them(db, run):
    write_monitor(run, "0,w,0,1.5")
    write_events(run / "a/rank0/grad_reduced", scalar(0, "vp0:w/norm", 9))
    assert [warning["kind"] for warning in load(db, run, strict=True)["warnings"]] == ["skipped"]
    assert column(db, "SELECT norm FROM trends") == [1.5]
