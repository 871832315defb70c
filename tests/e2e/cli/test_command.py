"""The command: usage, exit statuses, output, `info` and the progress bar."""

import contextlib
import json
import os
import pty
import subprocess

import pytest
from builders import ADD, cut, damage, entries, write_dump, write_grid, write_monitor
from contents import norms
from support import BUILD, SAMPLES, plain, running, trenddb, untouched, value


def norms_in(path, by):
    with plain(path) as db:
        return norms(db, by)


@pytest.mark.parametrize("command", ["load", "info", "export", "data2db"])
def test_help_goes_to_stdout(command):
    assert f"trenddb {command}" in trenddb("--help").stdout
    assert trenddb(command, "--help").stdout.startswith(f"usage: trenddb {command}")


def test_the_command_and_the_extension_have_one_version(db):
    assert trenddb("--version").stdout.split() == ["trenddb", value(db, "SELECT trend_version()")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "load"),
        ("lode a.db run", "lode"),
        ("load a.db", "PATH"),
        ("load a.db run --rnaks 0", "rnaks"),
        ("load a.db run --ranks", "ranks"),
        ("load a.db run --ranks x", "ranks"),
        ("load a.db run --threads many", "threads"),
        ("load a.db run --scope one", "scope"),
        ("load a.db run --format parquet", "parquet"),
        ("info", "DB"),
        ("export trend-db a.db", "-o"),
        ("data2db --db out", "--data"),
    ],
)
def test_wrong_usage_gives_status_2_and_creates_nothing(run, tmp_path, line, cause):
    write_dump(run)
    result = trenddb(*line.split(), status=2, cwd=tmp_path)
    assert cause in result.stderr
    assert result.stdout == ""
    assert list(tmp_path.iterdir()) == [run]


@pytest.mark.parametrize(
    "line", ["load a.db typo", "info typo", "export trend-db typo -o a.db", "load typo/a.db ."]
)
def test_a_wrong_path_gives_status_1_and_creates_nothing(tmp_path, line):
    assert "typo" in trenddb(*line.split(), status=1, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_refused_file_gives_status_3_or_1_when_strict(db_path, run):
    write_dump(run)
    path = damage(write_dump(run, step=1))
    assert str(path) in trenddb("load", db_path, run, "--strict", status=1).stderr
    result = trenddb("load", db_path, run, "--json", status=3)
    assert str(path) in result.stderr
    assert json.loads(result.stdout)["refused"] == 1


def test_a_cut_file_gives_a_warning_and_status_0(db_path, run):
    path = cut(write_dump(run, entries(ADD, "Torch.b.0.forward")), '"Norm"')
    assert str(path) in trenddb("load", db_path, run).stderr


def test_a_second_run_gives_status_1_until_it_replaces_the_first(db_path, run):
    trenddb("load", db_path, write_grid(run / "a", [0], [0]))
    second = write_dump(run / "b")
    with untouched(db_path):
        assert "replace" in trenddb("load", db_path, second, status=1).stderr
    trenddb("load", db_path, second, "--replace")
    assert norms_in(db_path, "step") == {0: 1}


def test_a_clean_load_prints_its_result_and_no_bar_into_a_pipe(db_path):
    result = trenddb("load", db_path, SAMPLES / "nan-run")
    assert "5880 rows" in result.stdout
    assert result.stderr == ""


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--list .a. --list .c.", {(0, 0): [1, 3]}),
        ("--only Torch.a.0.forward --only Torch.b.0.forward", {(0, 0): [1, 2]}),
        ("--scope Torch.b.0.forward Torch.c.0.forward", {(0, 0): [2, 3]}),
        ("--as-rank 4 --step-offset 10 --threads=2", {(4, 10): [1, 2, 3]}),
        ("--ranks 0-7,16 --steps 0 --format dump", {(0, 0): [1, 2, 3]}),
    ],
)
def test_flags_reach_the_load(db_path, run, flags, expected):
    write_dump(run, entries(*(f"Torch.{n}.0.forward" for n in "abc")), process="rank", level="L1")
    trenddb("load", db_path, run, *flags.split())
    ((place, kept),) = expected.items()
    assert sorted(norms_in(db_path, "rank, step, norm")) == [(*place, norm) for norm in kept]


def test_wal_switches_the_journal(db_path, run):
    trenddb("load", db_path, write_dump(run), "--wal")
    with plain(db_path) as db:
        assert value(db, "PRAGMA journal_mode") == "wal"


def test_info_tells_what_is_there_what_is_missing_and_the_warnings(db_path, run):
    write_grid(run, [0], range(3))
    write_grid(run, [2], [0])
    write_monitor(run, "0,w,5,1", "0,w,7,1")
    empty = write_dump(run, {}, step=1, process="rank2")
    trenddb("load", db_path, run)
    with untouched(db_path):
        info = json.loads(trenddb("info", db_path, "--json").stdout)
        text = trenddb("info", db_path).stdout
    assert info["rows"] == 6
    assert info["data"] == [
        {"kind": "dump", "ranks": "0,2", "steps": "0-2", "missing_ranks": "1"},
        {"kind": "monitor", "ranks": "0", "steps": "5,7", "missing_ranks": None},
    ]
    assert info["missing"] == [{"kind": "dump", "rank": 2, "steps": "1-2"}]
    assert [warning["path"] for warning in info["warnings"]] == [str(empty)]
    assert all(word in text for word in ("6 rows", "grad_reduced", "1-2", str(empty)))


def test_the_extension_loads_in_the_sqlite_shell(db_path):
    script = f""".load {BUILD / "trenddb"}
SELECT json_extract(trend_load('{SAMPLES / "spike-run"}'), '$.rows');
SELECT rank, step FROM trends ORDER BY norm DESC LIMIT 1;
"""
    result = subprocess.run(["sqlite3", db_path], input=script, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("760\n1|17\n", "")


def test_a_terminal_gets_a_progress_bar_that_is_erased(db_path):
    try:
        master, terminal = pty.openpty()
    except OSError:
        pytest.skip("this machine has no pseudo-terminals")
    with running("load", db_path, SAMPLES / "nan-run", "--json", stderr=terminal) as process:
        os.close(terminal)
        drawn = b""
        # Reading fails once the other end is closed.
        with open(master, "rb", buffering=0) as screen, contextlib.suppress(OSError):
            while chunk := screen.read(4096):
                drawn += chunk
        assert json.loads(process.communicate()[0])["rows"] == 5880
    assert b"%" in drawn
    assert drawn.endswith(b"\r\x1b[K")


HOSTILE = "é\x1b[2J\x07\x7f\x9b\r"


def test_no_control_character_of_a_path_or_a_name_is_printed(tmp_path):
    run, db, out = (tmp_path / f"{name}{HOSTILE}" for name in ("run", "db", "out"))
    write_monitor(run, f'0,"w{HOSTILE}",0,nan')
    damage(write_dump(run))
    for status, *line in [
        (2, HOSTILE),
        (2, "load", f"--{HOSTILE}"),
        (2, "load", db, run, "--threads", HOSTILE),
        (1, "info", db),
        (1, "load", db, run, "--strict"),
        (3, "load", db, run),
        (0, "info", db),
        (0, "diagnose", db),
        (0, "report", db, "-o", out),
    ]:
        result = trenddb(*line, status=status)
        shown = result.stdout + result.stderr
        assert "é?[2J????" in shown and shown.replace("\n", "").isprintable(), line

    shown = trenddb("info", db, "--json").stdout
    assert shown.rstrip("\n").isprintable()
    assert HOSTILE in json.loads(shown)["warnings"][0]["path"]


def test_a_byte_that_is_not_utf8_is_not_printed():
    assert "a?b" in trenddb(os.fsdecode(b"a\x9bb"), status=2).stderr


def test_a_wal_file_in_a_read_only_folder_is_explained(run, tmp_path):
    archive = tmp_path / "archive"
    archive.mkdir()
    logged, journalled = archive / "wal.db", archive / "plain.db"
    trenddb("load", logged, write_dump(run), "--wal")
    trenddb("load", journalled, run)
    archive.chmod(0o555)
    # Root writes to any folder, unless it gives up that right.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if subprocess.run([*as_user, "test", "!", "-w", archive]).returncode != 0:
        pytest.skip("no folder can be made read-only for this user")

    def complaint(*line):
        command = [*as_user, BUILD / "trenddb", *line]
        return subprocess.run(command, capture_output=True, text=True).stderr

    assert complaint("info", journalled) == ""
    for line in [
        ("info", logged),
        ("compare", journalled, logged),
        ("sql", logged, "SELECT * FROM trends"),
        ("report", journalled, "--golden", logged, "-o", tmp_path / "page.html"),
    ]:
        assert "folder is read-only" in complaint(*line) and "WAL" in complaint(*line), line
