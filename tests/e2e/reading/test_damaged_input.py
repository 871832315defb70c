"""A file loads whole or not at all, except that one cut short gives its complete records."""

import json
import zlib

import pytest
from builders import (
    ADD,
    compress,
    cut,
    damage,
    entries,
    forward,
    write,
    write_dump,
    write_monitor,
)
from contents import assert_same_data, norms, op_keys
from support import column, load, load_error, loaded, only_warning, rows, value

KEYS = [ADD, "Torch.mul.0.forward", "Torch.div.0.forward"]


def assert_only_refused(db, path, summary):
    assert summary["refused"] == 1
    assert rows(db, "SELECT path, rows FROM sources WHERE status = 'refused'") == [(str(path), 0)]
    assert only_warning(db)["path"] == str(path)


def test_a_dump_cut_at_any_byte_gives_its_complete_entries(run):
    data = entries(*KEYS[:2])
    path = write_dump(run, data)
    text = path.read_text()
    ends = {key: text.index(json.dumps(data[key])) + len(json.dumps(data[key])) for key in data}
    for size in range(ends[ADD], len(text)):
        write(path, text[:size])
        db = loaded(run)
        complete = [key for key, end in ends.items() if end <= size]
        assert op_keys(db) == column(db, "SELECT op FROM tensors ORDER BY seq") == complete, size
        assert only_warning(db)["byte_offset"] == size


def test_no_tensor_of_an_unfinished_entry_is_kept(db, run):
    cut(write_dump(run, {ADD: forward(1), KEYS[1]: forward(2, 3, 4)}), '"Norm"')
    assert load(db, run)["refused"] == 0
    assert norms(db) == {"Torch.add.output.0": 1}


def test_a_gzip_stream_without_its_end_counts_as_cut(db, run):
    path = cut(write_dump(run, entries(*KEYS)), '"Norm"')
    text = path.read_bytes()
    packer = zlib.compressobj(wbits=31)
    write(compress(path), packer.compress(text) + packer.flush(zlib.Z_SYNC_FLUSH))
    load(db, run)
    assert op_keys(db) == KEYS[:2]
    assert only_warning(db)["byte_offset"] == len(text)


def test_a_gzip_file_with_a_wrong_checksum_is_refused(db, run):
    write_dump(run)
    archive = compress(write_dump(run, step=1))
    content = bytearray(archive.read_bytes())
    content[-8] ^= 0xFF
    write(archive, content)
    assert_only_refused(db, archive, load(db, run))


def test_a_csv_line_that_lacks_cells_at_the_end_of_the_file_is_dropped(db, run):
    path = cut(write_monitor(run, "0,a,0,1", "0,b,0,2"), ",2")
    assert load(db, run)["refused"] == 0
    assert norms(db) == {"a": 1}
    assert only_warning(db)["path"] == str(path)


@pytest.mark.parametrize("zeros", [1, 4096, 2_000_000])
@pytest.mark.parametrize("rest", [b"", b"0,b,0,2.", b'0,"b'], ids=["line", "number", "quotes"])
def test_a_csv_file_that_ends_in_zeros_counts_as_cut(db, run, rest, zeros):
    path = write_monitor(run, "0,a,0,1.5")
    write(path, path.read_bytes() + rest + bytes(zeros))
    load(db, run)
    assert rows(db, "SELECT target, norm FROM trends") == [("a", 1.5)]
    assert column(db, "SELECT kind FROM load_warnings") == ["cut"]


@pytest.mark.parametrize("zeros", [4096, 2_000_000])
@pytest.mark.parametrize("end", [-60, -8])
def test_a_dump_that_ends_in_zeros_counts_as_cut(db, run, end, zeros):
    path = write_dump(run, entries(ADD, "Torch.mul.0.forward"))
    write(path, path.read_bytes()[:end] + bytes(zeros))
    load(db, run)
    assert op_keys(db) == [ADD]
    assert column(db, "SELECT kind FROM load_warnings") == ["cut"]


def test_a_full_csv_line_without_its_end_loads_with_a_warning(db, run):
    path = cut(write_monitor(run, "0,a,0,1", "0,b,0,2"), "\n")
    load(db, run)
    assert norms(db) == {"a": 1, "b": 2}
    assert only_warning(db)["path"] == str(path)


@pytest.mark.parametrize("tail", ['0,b,0,"[2, ', "0,b,0,1e-", "0,b,0,-", "0,b,0,na", "0,b,0,"])
def test_a_csv_file_cut_inside_its_last_cell_keeps_the_lines_before(db, run, tail):
    cut(write_monitor(run, "0,a,0,1", tail), "\n")
    assert load(db, run)["refused"] == 0
    assert norms(db) == {"a": 1}


@pytest.mark.parametrize("line", ["0,b,x,2", "0,b,1", "0,b,1,2,3,4", "0,b,1.5,2"])
def test_a_malformed_csv_line_is_never_passed_over_in_silence(db, run, line):
    write_monitor(run, "0,a,0,1", rank=1)
    path = write_monitor(run, "0,a,0,1", line, "0,c,2,3")
    load(db, run)
    assert only_warning(db)["path"] == str(path)
    assert "b" not in column(db, "SELECT target FROM trends")


def test_text_in_place_of_a_number_is_reported_and_not_stored(db, run):
    write_monitor(run, "0,a,0,1", rank=1)
    path = write_monitor(run, "0,b,0,12abc")
    load(db, run)
    assert only_warning(db)["path"] == str(path)
    assert column(db, "SELECT norm FROM trends WHERE norm IS NOT NULL") == [1]


def test_bytes_that_are_not_utf8_are_replaced_with_their_place_named(db, run):
    path = write_dump(run)
    write(path, path.read_bytes().replace(b"Torch.add", b"Torch.a\xffd"))
    (message,) = (warning["message"] for warning in load(db, run)["warnings"])
    assert op_keys(db) == ["Torch.a\ufffdd.0.forward"]
    assert f"{path}: byte {path.read_bytes().index(0xFF)}" in message
    assert "UTF-8" in message


def test_an_entry_with_a_key_of_no_known_form_is_kept_or_reported(db, run):
    write_dump(run, entries(ADD, "mystery"))
    summary = load(db, run)
    assert summary["rows"] == 2 or "mystery" in only_warning(db)["message"]


@pytest.mark.parametrize("count", [3, 60_000], ids=["small", "partly written"])
def test_a_damaged_dump_leaves_no_trace_and_stops_no_other(db, run, count):
    write_dump(run, step=0)
    write_dump(run, step=2)
    expected = loaded(run)
    keys = (f"Module.bad.{n % 50}.Linear.backward.{n}" for n in range(count))
    path = damage(write_dump(run, entries(*keys), step=1, process="rank5"))
    assert_only_refused(db, path, load(db, run))
    assert only_warning(db)["byte_offset"] == path.read_bytes().index(b"]]{{")
    assert_same_data(db, expected)


@pytest.mark.parametrize("content", ["[]", '{"data": 3}', "<html>", '{"task": "statistics"}', ""])
def test_a_dump_json_that_is_no_dump_is_reported(db, run, content):
    write_dump(run)
    path = write(run / "step1/rank0/dump.json", content)
    assert load(db, run)["rows"] == 1
    assert only_warning(db)["path"] == str(path)


def test_a_dump_json_that_cannot_be_opened_is_refused(db, run):
    write_dump(run)
    path = write_dump(run, step=1)
    path.unlink()
    path.symlink_to(run / "unmounted" / "dump.json")
    assert_only_refused(db, path, load(db, run))


@pytest.mark.parametrize("name", ["construct.json", "stack.json"])
def test_a_damaged_companion_is_refused_while_its_dump_loads(db, run, name):
    good = {"construct.json": '"optimizer"', "stack.json": '["File a.py"]'}[name]
    path = write(write_dump(run).with_name(name), f'{{"{ADD}": {good}, ]]{{{{ }}')
    assert_only_refused(db, path, load(db, run))
    assert rows(db, "SELECT op, parent, stack FROM ops") == [(ADD, None, None)]


def test_a_cut_construct_file_gives_its_complete_members(db, run):
    path = write_dump(run, entries(*KEYS[:2]), construct={ADD: "optimizer", KEYS[1]: "clip_grad"})
    construct = cut(path.with_name("construct.json"), "_grad")
    load(db, run)
    assert column(db, "SELECT parent FROM ops ORDER BY seq") == ["optimizer", None]
    assert only_warning(db)["path"] == str(construct)


def test_a_refusal_of_the_only_file_is_an_error_with_place_and_cause(db, run):
    path = damage(write_dump(run))
    message = load_error(db, run)
    assert str(path) in message
    assert str(path.read_bytes().index(b"]]{{")) in message
    assert "JSON" in message


@pytest.mark.parametrize("spoil", [damage, lambda path: cut(path, '"Norm"')], ids=["bad", "cut"])
def test_strict_makes_any_trouble_an_error(db, run, spoil):
    load(db, write_dump(run))
    write_dump(run, step=1)
    path = spoil(write_dump(run, entries(*KEYS), step=2))
    assert str(path) in load_error(db, run, strict=True)


def test_a_mended_file_loads_and_loses_its_warning(db, run):
    write_dump(run)
    damage(write_dump(run, step=1))
    cut(write_dump(run, entries(*KEYS), step=2), '"Norm"')
    load(db, run)
    write_dump(run, step=1)
    write_dump(run, entries(*KEYS), step=2)
    assert load(db, run)["warnings"] == []
    assert value(db, "SELECT count(*) FROM load_warnings") == 0
    assert_same_data(db, loaded(run))


def test_a_file_that_is_still_damaged_still_counts_as_refused(db, run):
    write_dump(run)
    path = damage(write_dump(run, step=1))
    load(db, run)
    assert_only_refused(db, path, load(db, run))
    assert str(path) in load_error(db, run, strict=True)


def test_allow_empty_hides_no_refusal(db, run):
    damage(write_dump(run))
    assert [load(db, run, allow_empty=True)["refused"] for _ in range(2)] == [1, 1]


def test_sources_agree_with_the_rows_after_a_loaded_file_is_damaged(db, run):
    write_dump(run)
    path = write_dump(run, entries(*KEYS), step=1)
    load(db, run)
    damage(path)
    assert load(db, run)["refused"] == 1
    kept = value(db, "SELECT count(*) FROM tensors WHERE step = 1")
    assert kept in (0, len(KEYS))
    assert value(db, "SELECT rows FROM sources WHERE path = ?", str(path)) == kept
