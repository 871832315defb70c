"""Input beyond a stated limit is refused with its cause, within the cap on memory."""

import gzip
import os
import subprocess
import sys

import pytest
from builders import ADD, V1_HEADER, forward, write, write_dump, write_monitor
from contents import op_keys
from peak_memory import LIMIT, MEASURE
from raw_builder import Collection
from support import BUILD, load, load_error, trenddb, untouched
from tensor_builders import npy_header, write_archive

MB = 2**20


def capped(*command, status=1):
    """What a command prints, which must end with `status` and stay under the cap."""
    expecting = ["sh", "-c", f'"$@" >&2; test $? = {status}', "sh"]
    measuring = [sys.executable, "-c", MEASURE]
    result = subprocess.run([*measuring, *expecting, *command], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    if "ASAN_OPTIONS" not in os.environ:  # the sanitizer holds on to freed memory
        assert 1024 * int(result.stdout) < LIMIT
    return result.stderr


def refusal(path, db_path):
    message = capped(BUILD / "trenddb", "load", db_path, path)
    assert path.name in message
    return message


@pytest.mark.parametrize(
    ("opening", "piece", "times", "cause"),
    [
        ("", "[", MB, "nested more than 1000 deep"),
        ("[inf,", "[", MB, "nested more than 1000 deep"),
        ("[", "0,", 2 * MB, "more than a million values"),
        ('"', "x", 25 * MB, "longer than 24 MB"),
        ('{"', "x", 2 * MB, "string is longer than 1 MB"),
        ("", "1", 25 * MB, "longer than 24 MB"),
        ('["a', '"bcdefgh', 4 * MB, "longer than 24 MB"),
        ("[", '"\x01\x01\x01\x01",', MB, "longer than 16 MB"),
    ],
)
def test_json(run, db_path, opening, piece, times, cause):
    text = '[{"ph": "X", "args": ' + opening + piece * times + '": 1}}]'
    path = write(run / "a.trace.json", text)
    assert cause in refusal(path, db_path)


@pytest.mark.parametrize(
    ("opening", "piece", "times", "cause"),
    [
        (f"{V1_HEADER}\n", "x", 25 * MB, "longer than 24 MB"),
        (f'{V1_HEADER}\n"', "x\n", 13 * MB, "longer than 24 MB"),
        (f"{V1_HEADER}\n", "x", 2 * MB, "longer than 1 MB"),
        (f"{V1_HEADER}\n", "1,", MB, "over 10000 cells"),
        (f"{V1_HEADER},", "x", MB // 2, "header is longer than 128 KB"),
    ],
)
def test_csv(run, db_path, opening, piece, times, cause):
    assert cause in refusal(write(write_monitor(run), opening + piece * times + "\n"), db_path)


def test_utf16_has_the_same_limit(run, db_path):
    path = write(write_monitor(run), f"{V1_HEADER}\n{'前' * 9 * MB}\n".encode("utf-16"))
    assert "longer than 24 MB" in refusal(path, db_path)


def test_a_gzip_bomb_is_stopped_long_before_its_end(run, db_path):
    packed = gzip.compress(b'{"traceEvents": []}') + gzip.compress(b" " * 16 * MB) * 640
    path = write(run / "a.trace.json.gz", packed)
    assert "more than 500 times its size" in refusal(path, db_path)


def test_a_small_file_may_shrink_at_any_ratio(db, run):
    path = write_dump(run)
    write(path, gzip.compress(path.read_bytes() + b" " * 16 * MB))
    load(db, run, strict=True)
    assert op_keys(db) == [ADD]


@pytest.mark.parametrize(
    ("length", "cause"),
    [(17_000, "name is longer than 16 KB"), (16_000, "with their names, are longer than 24 MB")],
)
def test_a_dump_entry_that_repeats_a_long_name(run, db_path, length, cause):
    path = write_dump(run, {ADD: forward(1, input_kwargs={"k" * length: [0] * 100_000})})
    assert cause in refusal(path, db_path)


def test_names_just_within_the_limit_stay_under_the_cap(run, db_path):
    write_monitor(run, *(f"0,{n}{'x' * (MB - 100)},0,1" for n in range(34)))
    capped(BUILD / "trenddb", "load", db_path, run, status=0)


@pytest.mark.parametrize(
    ("piece", "times", "cause"),
    [
        ("[", MB, "nested more than 100 deep"),
        ("a,", 4 * MB, "more than 500000 values"),
        ("&a b,*a,", 1000, "more than 100 anchors and aliases"),
        (" ", 17 * MB, "at most 16 MB"),
    ],
)
def test_yaml(run, tmp_path, piece, times, cause):
    write_dump(run)
    path = write(tmp_path / "map.yaml", "[" + piece * times + "]")
    message = capped(BUILD / "trenddb", "compare", run, run, "-dm", path)
    assert "map.yaml" in message
    assert cause in message


def tensor_refusal(path):
    sql = f"SELECT trend_tensor_info('{path}')"
    return capped("sqlite3", "-bail", "-cmd", f".load {BUILD}/trenddb", ":memory:", sql)


def test_npy(run):
    assert "header is too long" in tensor_refusal(write(run / "a.npy", npy_header("(" * MB, 2)))


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"data.pkl": b"(" * MB}, "the pickle ends early"),
        ({"data.pkl": b"(" * (MB + 1)}, "over 1 MB, too much for one tensor"),
        ({"data.pkl": b"(" * 16000 + b"."}, "malformed"),
        ({f"{n:060000}": b"" for n in range(300)}, "directory is larger than 16 MB"),
    ],
)
def test_pt(run, members, cause):
    assert cause in tensor_refusal(write_archive(run / "a.pt", members))


def test_a_raw_slice_with_an_endless_line(run, db_path):
    raw = Collection()
    raw.kernel("Op", 1, 0, 10_000, 11_000)
    raw.write(run)
    names = next(run.rglob("*hash_dic.slice_0"))
    write(names, names.read_bytes() + b"1" * 30 * MB)
    output = capped(BUILD / "trenddb", "load", db_path, run, status=0)
    assert "a line is longer than 64 KB" in output


def test_a_database_of_a_newer_format_is_refused_untouched(db, db_path, run):
    write_dump(run)
    load(db, run)
    db.execute("PRAGMA user_version = 999")
    write_dump(run, step=1)
    assert "newer" in load_error(db, run, wal=True)
    for command in (["load", db_path, run], ["info", db_path], ["diagnose", db_path, "--save"]):
        with untouched(db_path):
            assert "newer" in trenddb(*command, status=1).stderr
