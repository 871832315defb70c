"""Files that were packed, copied, renamed or edited on their way from the job."""

import json
import random

import pytest
from builders import ADD, V1_HEADER, write, write_dump, write_monitor, zstd
from support import column, connect, load, load_error, loaded, only_warning, rows, trenddb, value

CHECKER = "API name,Forward Test Success,Backward Test Success,Message\nTorch.abs.0,pass, \n"


def pack(path, content=None):
    packed = write(path.with_name(path.name + ".zst"), content or zstd(path.read_bytes()))
    path.unlink()
    return packed


def long_monitor(run):
    """It has several blocks of zstd, and more than one window of text."""
    numbers = random.Random(1)
    return write_monitor(run, *(f"0,w,{step},{numbers.random()}" for step in range(20_000)))


def test_zstd_gives_the_plain_result_and_is_the_same_source(db, run):
    dump = write_dump(run, stack={ADD: ["File a.py"]})
    paths = [dump, dump.with_name("stack.json"), long_monitor(run)]
    load(db, run)
    sql = "SELECT step, target, norm, (SELECT stack FROM ops) FROM trends ORDER BY 1, 2"
    expected = rows(db, sql)
    for path in paths:
        pack(path)
    assert load(db, run, strict=True)["loaded"] == 2
    assert rows(db, sql) == expected and value(db, "SELECT count(*) FROM sources") == 3


def test_zstd_may_have_several_frames_and_some_to_skip(db, run):
    path = write_monitor(run, "0,w,0,1")
    skipped = b"\x50\x2a\x4d\x18\x01\0\0\0x"
    pack(path, skipped + zstd(path.read_bytes()) + skipped + zstd(b"0,w,1,2\n"))
    load(db, run, strict=True)
    assert column(db, "SELECT norm FROM trends") == [1, 2]


def test_zstd_that_is_cut_gives_its_whole_records(db, run):
    path = long_monitor(run)
    whole = column(loaded(run), "SELECT norm FROM trends")
    pack(path, zstd(path.read_bytes())[:-1000])
    count = load(db, run)["rows"]
    assert 0 < count < len(whole) and only_warning(db)["kind"] == "cut"
    assert column(db, "SELECT norm FROM trends") == whole[:count]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: zstd(text)[:-1] + b"?", "the zstd stream is damaged"),
        (lambda text: zstd(text, "--long=24"), "needs a window of more than 8 MB"),
        (lambda text: zstd(text + b"\n" * (65 << 20)), "more than 500 times its size"),
    ],
)
def test_zstd_that_is_damaged_or_beyond_a_limit_is_refused(db, run, spoil, cause):
    path = write_monitor(run, "0,w,0,1")
    pack(path, spoil(path.read_bytes()))
    assert cause in load_error(db, run)


@pytest.mark.parametrize(
    ("encoding", "name"), [("gb18030", "层.权重"), ("cp1252", "größe"), ("UTF-16LE", "w")]
)
def test_the_option_encoding_reads_what_is_refused_without_it(db, run, encoding, name):
    path = write_monitor(run, f"0,{name},0,1.5")
    write(path, path.read_text().encode(encoding))
    write(path.with_name("exp_avg_0-9.csv"), f"{V1_HEADER}\n0,é,0,2\n".encode("utf-8-sig"))
    assert load(db, run)["refused"] == 1
    assert "the option encoding" in only_warning(db)["message"]
    load(db, run, encoding=encoding, strict=True)
    assert rows(db, "SELECT target, norm FROM trends ORDER BY 2") == [(name, 1.5), ("é", 2)]


def test_an_encoding_that_is_unknown_or_wrong_is_named(db, db_path, run):
    write(write_monitor(run), f"{V1_HEADER}\n0,é,0,1\n")
    assert "invalid ascii" in load_error(db, run, encoding="ascii")
    assert "iconv -l" in trenddb("load", db_path, run, "--encoding", "klingon", status=2).stderr


def test_side_files_of_macos_are_passed_over(db, run):
    folder = write_monitor(run, "0,w,0,1").parent
    for name in ("._grad_reduced_0-9.csv", "._r0.pt.trace.json", "._run.zip"):
        write(folder / name, b"\0\5\x16\7\0\2\0\0Mac OS X")
    summary = load(db, run, strict=True)
    assert (summary["rows"], summary["warnings"]) == (1, [])


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("grad_reduced_10-19 (1).csv", "original name"),
        ("grad_reduced_10-19 - 副本.csv", "original name"),
        ("GRAD_REDUCED_10-19.CSV", "original name"),
        ("grad_reduced_10-19.csv.1", "original name"),
        ("grad_reduced_10-19.xlsx", "save it as CSV"),
        ("grad_reduced_10-19.csv.xz", "unpack it"),
        ("rank1.zip", "unpack it"),
        ("rank1.tar.gz", "unpack it"),
    ],
)
def test_a_file_that_looks_like_input_and_is_not_read_is_named(db, run, name, advice):
    path = write(write_monitor(run, "0,w,0,1").with_name(name), f"{V1_HEADER}\n0,w,10,nan\n")
    (told,) = load(db, run)["warnings"]
    assert (told["path"], told["kind"]) == (str(path), "unread") and advice in told["message"]
    assert only_warning(db)["message"] == told["message"]
    assert load(db, run, follow=True)["warnings"] == []
    findings = json.loads(value(db, "SELECT trend_findings()"))
    assert [f["severity"] for f in findings if name in f["message"]] == ["warning"]
    path.unlink()
    load(db, run)
    assert rows(db, "SELECT * FROM load_warnings") == []


@pytest.mark.parametrize("options", [{"ranks": "7"}, {"steps": "7"}, {"list": "nothing"}])
def test_an_unread_file_is_not_blamed_when_a_filter_excludes_everything(db, run, options):
    write_dump(run)
    write(run / "rank1.zip", "PK")
    message = load_error(db, run, **options)
    assert "chosen ranks, steps and keys" in message and "rank1.zip" not in message


def test_a_renamed_dump_loses_its_warning_when_it_is_loaded(db, run):
    write_dump(run)
    path = write_dump(run, step=1, file="dump (1).json")
    load(db, run)
    assert "the format dump" in only_warning(db)["message"]
    assert load(db, path)["rows"] == 1 and rows(db, "SELECT * FROM load_warnings") == []


def test_a_merge_keeps_the_warning_of_an_unread_file(tmp_path, run):
    write_dump(run)
    path = write(run / "rank1.zip", "PK")
    trenddb("load", tmp_path / "shard.db", run)
    trenddb("merge", tmp_path / "all.db", tmp_path / "shard.db")
    assert only_warning(connect(tmp_path / "all.db"))["path"] == str(path)


def test_files_that_hide_no_input_get_no_warning(db, run):
    write_dump(run)
    for name in ("step0.zip", "model.pth.tar", "budget.xlsx", "config.json", "table.csv"):
        write(run / name, "a,b\n")
    summary = load(db, run)
    assert (summary["ignored"], summary["warnings"]) == (5, [])


@pytest.mark.parametrize("totals", ["Total,,,3", ",total,,3", "0,Grand Total,1,3", "合计,,1,3"])
def test_a_monitors_row_of_totals_is_left_out(db, run, totals):
    write_monitor(run, "0,w,0,1", "0,total,1,2", totals)
    load(db, run, strict=True)
    assert rows(db, "SELECT target, norm FROM trends") == [("w", 1), ("total", 2)]


def test_a_checkers_row_of_totals_is_left_out(db, run):
    write(run / "accuracy_checking_result_1.csv", CHECKER + "Total,1,0,\n")
    load(db, run, strict=True)
    assert column(db, "SELECT api FROM api_checks") == ["Torch.abs.0"]


@pytest.mark.parametrize(
    ("last", "errors", "kind"),
    [
        ("Torch.neg.0,error, ", ["Torch.neg.0.forward"], "no_line_end"),
        ("Torch.neg.0,pass,error", ["Torch.neg.0.backward"], "no_line_end"),
        ("Torch.neg.0,err", [], "cut"),
    ],
)
def test_a_checkers_last_row_needs_no_message_or_line_end(db, run, last, errors, kind):
    write(run / "accuracy_checking_result_1.csv", CHECKER + last)
    load(db, run)
    assert column(db, "SELECT op FROM api_checks WHERE status <> 'pass'") == errors
    assert only_warning(db)["kind"] == kind


def test_a_monitors_file_may_end_in_capitals(db, run):
    write_monitor(run, "0,w,0,1", file="grad_reduced_0-9.CSV")
    load(db, run, strict=True)
    assert rows(db, "SELECT metric, norm FROM trends") == [("grad_reduced", 1)]
