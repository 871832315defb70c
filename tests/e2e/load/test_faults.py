"""Loads that are killed, run out of disk, lose their input, or meet other processes."""

import contextlib
import functools
import os
import random
import resource
import signal
import sqlite3
import subprocess
import threading
import time

import profile_builders
import pytest
import raw_builder
import small_runs
from builders import entries, write_dump, write_grid, write_monitor
from contents import assert_same_data, assert_same_tables, assert_sound
from support import connect, load, loaded, plain, rows, running, trenddb, value

KILLS = 50  # for each kind of journal
KEYS = [f"Torch.add.{n}.forward" for n in range(20_000)]
RECORDS = (
    "SELECT rank, step, metric, target, micro_step, norm FROM trends",
    "SELECT name, start_ns, dur_ns, args FROM events",
    "SELECT path, kind FROM load_warnings",
)
each_journal = pytest.mark.parametrize("journal", ["journal", "wal"])


@pytest.fixture
def before(db_path, run, journal):
    """Loads a run, which then changes and grows. Gives the bytes of the database."""
    small_runs.dump(run)
    trenddb("load", db_path, run, *["--wal"] * (journal == "wal"))
    small_runs.dump(run, norm=3.0)
    write_dump(run, entries(*KEYS[:500]), step=1)
    small_runs.monitor(run)
    small_runs.trace(run)
    return db_path.read_bytes()


def settled(db_path):
    """The bytes of the file, once a connection has undone or finished what another left."""
    with plain(db_path) as db:
        assert_sound(db)
    return db_path.read_bytes()


def assert_same_records(db, other):
    assert_sound(db)
    found, expected = ({sql: rows(each, sql) for sql in RECORDS} for each in (db, other))
    assert any(expected.values())
    assert_same_tables(found, expected)


def count_rows(db):
    return value(db, "SELECT count(*) FROM trends")


def load_and_kill(db_path, run, journal, delay):
    """Counts the delay from the first write. Returns the seconds that the load had after it."""
    with running("load", db_path, run) as process:
        while process.poll() is None and not os.path.exists(f"{db_path}-{journal}"):
            time.sleep(0.0002)
        start = time.monotonic()
        while process.poll() is None and time.monotonic() < start + delay:
            time.sleep(0.0002)
    assert process.returncode in (0, -signal.SIGKILL)
    return time.monotonic() - start


@each_journal
def test_a_load_that_is_killed_at_any_moment_is_all_or_nothing(db_path, run, journal, before):
    duration = load_and_kill(db_path, run, journal, float("inf"))
    after = settled(db_path)
    with plain(db_path) as db:
        assert_same_data(db, loaded(run))
    moments, undone = random.Random(journal), 0
    while undone < KILLS:
        db_path.write_bytes(before)
        load_and_kill(db_path, run, journal, moments.uniform(0, duration))
        state = settled(db_path)
        assert state in (before, after)
        undone += state == before
        duration *= 1.02 if state == before else 0.9  # so that some kills meet the commit
        if state == before and undone % 5 == 0:
            trenddb("load", db_path, run)
            assert settled(db_path) == after


def limit_file_size(size):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@each_journal
def test_a_disk_that_fills_at_any_size_changes_nothing(db_path, run, journal, before):
    trenddb("load", db_path, run)
    after, failures = settled(db_path), 0
    for size in range(0, len(after), len(after) // 12):
        db_path.write_bytes(before)
        limit = functools.partial(limit_file_size, size)
        with running("load", db_path, run, preexec_fn=limit) as process:
            _, message = process.communicate()
        if process.returncode != 0:  # a log may fit where the whole file does not
            failures += 1
            assert process.returncode == 1 and "disk" in message
            assert settled(db_path) == before
            trenddb("load", db_path, run)
        assert settled(db_path) == after
    assert failures >= 4


def test_a_full_disk_under_a_temporary_file_changes_nothing(db_path, run):
    trenddb("load", db_path, write_grid(run / "dump", [0], [0]))
    before = db_path.read_bytes()
    events = [profile_builders.op(f"{n}{'x' * 9000}", n, 1) for n in range(3000)]
    for rank in range(4):
        path = run / "traces" / f"{rank}.json"
        profile_builders.write_kineto(path, events if rank == 0 else events[:1], rank)
    limit = functools.partial(limit_file_size, 1 << 20)
    result = trenddb("load", db_path, run, "--threads", 4, status=1, preexec_fn=limit)
    assert "temporary file" in result.stderr
    assert settled(db_path) == before


def long_dump(run):
    return write_dump(run, entries(*KEYS))


def long_monitor(run):
    return write_monitor(run, *(f"0,{'w' * 60}{n % 50},{n // 50},{n}" for n in range(50_000)))


def long_trace(run):
    events = [profile_builders.op("x" * 100, n, 1) for n in range(20_000)]
    return profile_builders.write_kineto(run / "trace.json", events, rank=0)


def long_slice(run):
    return next(raw_builder.busy(1500).write(run).rglob("*tensor_info.slice_0"))


def is_being_read(path):
    """Whether this process has read some of the file, but less than half."""
    for descriptor in os.listdir("/proc/self/fd"):
        try:
            if os.readlink(f"/proc/self/fd/{descriptor}") == str(path):
                return 0 < os.lseek(int(descriptor), 0, os.SEEK_CUR) < path.stat().st_size // 2
        except OSError:
            continue  # it was closed meanwhile
    return False


def cut_when_read(path, is_over):
    while not is_over.is_set():
        if is_being_read(path):
            return os.truncate(path, path.stat().st_size * 2 // 3)


def load_while_cutting(db, run, path):
    """Returns whether the cut came in time for the reader to meet it."""
    is_over = threading.Event()
    cutter = threading.Thread(target=cut_when_read, args=(path, is_over))
    cutter.start()
    try:
        return any(warning["kind"] == "cut" for warning in load(db, run)["warnings"])
    finally:
        is_over.set()
        cutter.join()


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="the reader cannot be watched")
@pytest.mark.parametrize("write_input", [long_dump, long_monitor, long_trace, long_slice])
def test_an_input_that_is_cut_while_it_is_read_gives_its_complete_records(run, write_input):
    path = write_input(run)
    whole = path.read_bytes()
    for _ in range(500):  # on a busy machine, the cut often comes too late
        db = connect()
        if load_while_cutting(db, run, path):
            break
        path.write_bytes(whole)
    end = value(db, "SELECT byte_offset FROM load_warnings WHERE path = ?", str(path))
    assert len(whole) * 2 // 3 <= end < len(whole)  # the reader may have been past the cut
    path.write_bytes(whole[:end])
    assert_same_records(db, loaded(run))
    path.write_bytes(whole)
    assert load(db, run)["warnings"] == []
    assert_same_records(db, loaded(run))


@pytest.mark.parametrize("flags", [[], ["--wal"]], ids=["journal", "wal"])
@pytest.mark.parametrize("second", ["a", "b"], ids=["the same files", "other files"])
def test_two_loads_at_once_both_succeed(db_path, run, flags, second):
    for step, name in enumerate("ab"):
        write_dump(run / name, entries(*KEYS[:1000]), step)
    expected = loaded(run / "a", more_paths=[str(run / second)])
    for _ in range(4):
        with (
            running("load", db_path, run / "a", *flags) as one,
            running("load", db_path, run / second, *flags) as other,
        ):
            for process in (one, other):
                _, message = process.communicate()
                assert process.returncode == 0, message
        with plain(db_path) as db:
            assert_same_records(db, expected)
        db_path.unlink()


def test_the_switch_to_wal_waits_for_another_writer(db, db_path, run):
    load(db, write_grid(run, [0], [0]))
    write_grid(run, [0], [1])
    with plain(db_path) as writer:
        writer.execute("BEGIN IMMEDIATE")
        with running("load", db_path, run, "--wal") as process:
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            writer.execute("ROLLBACK")
            assert process.wait() == 0
    assert count_rows(db) == 2


def test_a_load_that_creates_the_file_meanwhile_does_not_make_it_foreign(db, db_path, run):
    """The other load tries its luck just before this one asks for the file's format."""
    write_grid(run, [0], [0])
    other = connect(db_path)
    other.execute("PRAGMA busy_timeout = 0")
    tries = []

    def intrude(sql):
        if "user_version" in sql and not tries:
            tries.append(sql)
            with contextlib.suppress(sqlite3.OperationalError):
                load(other, run)

    db.set_trace_callback(intrude)
    load(db, run)
    assert tries
    assert count_rows(db) == 1


def test_a_reader_sees_the_earlier_data_during_a_wal_load(db, db_path, run):
    load(db, write_grid(run, [0], [0]), wal=True)
    write_dump(run, entries(*KEYS[:2000]), step=1)
    seen = []
    with plain(db_path) as reader, plain(db_path) as lingerer:
        reader.execute("PRAGMA busy_timeout = 0")
        lingerer.execute("BEGIN")
        assert count_rows(lingerer) == 1
        db.set_progress_handler(lambda: seen.append(count_rows(reader)), 200)
        load(db, run)
        db.set_progress_handler(None, 0)
        assert len(seen) > 50 and set(seen) <= {1, 2001} and seen == sorted(seen)
        assert count_rows(reader) == 2001
        assert count_rows(lingerer) == 1
    assert_same_data(db, loaded(run))
