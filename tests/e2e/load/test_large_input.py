"""Large input: the limit on memory, and a process that is stopped midway."""

import json
import os
import shutil
import signal

import pytest
from builders import entries, forward, write_dump, write_grid
from contents import sql_dump_of
from peak_memory import LIMIT, peak_bytes_of, peak_bytes_of_load
from support import BUILD, plain, rows, running, trenddb, value, wait_until

ENTRIES = 100_000
PADDING = "x" * 900


def api(n):
    return f"Torch.op{n:06}{PADDING}.0.forward"


def module(n):
    return f"Module.layers.{n}.{PADDING}.forward.0"


def write_object(path, opening, members, closing):
    with path.open("w") as file:
        file.write(opening)
        file.writelines(f'{"," * (n > 0)}"{api(n)}": {members(n)}\n' for n in range(ENTRIES))
        file.write(closing)


@pytest.fixture(scope="module")
def large_run(tmp_path_factory):
    """A dump of 300 MB in which no name repeats."""
    root = tmp_path_factory.mktemp("large")
    folder = root / "step1" / "rank0"
    folder.mkdir(parents=True)
    entry = json.dumps(forward(1))
    write_object(folder / "dump.json", '{"level": "mix", "data": {', lambda n: entry, "}}")
    write_object(folder / "construct.json", "{", lambda n: f'"{module(n)}"', "}")
    yield root
    shutil.rmtree(root)


def test_memory_stays_under_256_mb(large_run, db_path):
    assert sum(path.stat().st_size for path in large_run.rglob("*.json")) > 290e6
    peak = peak_bytes_of_load(db_path, large_run)
    with plain(db_path) as db:
        assert value(db, "SELECT count(*) FROM trend_data") == ENTRIES
        for n in (0, ENTRIES // 2, ENTRIES - 1):
            found = rows(db, "SELECT op, parent FROM ops WHERE (rank, step, seq) = (0, 1, ?)", n)
            assert found == [(api(n), module(n))]
    db_path.unlink()
    assert peak < LIMIT


def test_memory_stays_under_256_mb_with_many_threads_and_ranks(run, db_path):
    keys = [f"Torch.add.{n}.forward" for n in range(20_000)]
    stacks = {key: [key + "x" * 1200] for key in keys}
    first = write_dump(run, entries(*keys), stack=stacks).parent
    for rank in range(1, 16):
        shutil.copytree(first, first.with_name(f"rank{rank}"), copy_function=os.link)
    assert peak_bytes_of_load(db_path, run, "--threads", "8") < LIMIT


def test_memory_stays_under_256_mb_with_huge_entries(run, db_path):
    huge = forward(1, input_args=[[{"type": "int", "value": n} for n in range(320_000)]])
    first = write_dump(run, {"Torch.tensor.0.forward": huge}).parent
    for rank in range(1, 8):
        shutil.copytree(first, first.with_name(f"rank{rank}"), copy_function=os.link)
    assert peak_bytes_of_load(db_path, run, "--threads", "4") < LIMIT


def test_memory_stays_under_256_mb_with_entries_at_the_limit_on_four_threads(run, db_path):
    strings = [{"type": "str", "value": "x" * (2**20 - 100)}] * 22
    data = {f"Torch.add.{n}.forward": forward(1, input_args=[n, *strings]) for n in range(2)}
    first = write_dump(run, data).parent
    for rank in range(1, 6):
        shutil.copytree(first, first.with_name(f"rank{rank}"), copy_function=os.link)
    assert peak_bytes_of_load(db_path, run, "--threads", "4") < LIMIT


def test_memory_stays_under_256_mb_with_several_kinds_of_huge_entry_in_a_host(run, db_path):
    text = "\n" + "x" * (2**20 - 100)
    escaped = [{"type": "str", "value": text}] * 20
    many = {"type": "list", "value": [1] * 1_000_000}
    long_names = {"k" * 16_000: [1] * 1400}
    key = "Torch.add.0.forward"
    write_dump(run, {key: forward(1, input_args=[*escaped, many])}, stack={key: [text] * 22})
    for rank in range(1, 4):
        write_dump(run, {key: forward(1, input_args=[rank, long_names])}, process=f"rank{rank}")
    load = f"""SELECT trend_load('{run}', '{{"threads": 4}}')"""
    assert peak_bytes_of("sqlite3", db_path, f".load {BUILD / 'trenddb'}", load) < LIMIT
    with plain(db_path) as db:
        assert value(db, "SELECT count(*) FROM ops WHERE length(arguments) > 20e6") == 4


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT], ids=["killed", "interrupted"])
def test_a_load_that_is_stopped_midway_leaves_the_database_as_it_was(
    large_run, run, db_path, ending
):
    trenddb("load", db_path, write_grid(run, [0], [0]))
    before, size = sql_dump_of(db_path), db_path.stat().st_size
    with running("load", db_path, large_run) as process:
        wait_until(lambda: db_path.stat().st_size > size, process)
        process.send_signal(ending)
        assert process.wait(120) != 0
    assert sql_dump_of(db_path) == before
    assert db_path.stat().st_size == size
