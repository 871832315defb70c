"""trenddb compare: its inputs, its CSV, its table, and what it does with bad ones."""

import ast
import json
import os
import sqlite3
import subprocess
import zlib

import pytest
from builders import ADD, damage, entries, forward, tensor, write, write_dump, write_grid
from comparing import attached, compared, divergences, read_csv, summary
from support import (
    column,
    connect,
    load,
    plain,
    rows,
    running,
    trenddb,
    untouched,
    value,
    wait_until,
)
from tensor_builders import write_npy


@pytest.fixture
def grids(tmp_path):
    """Two runs of two ranks and two steps, of which the target's last dump differs."""
    target, golden = (write_grid(tmp_path / name, [0, 1], [1, 2]) for name in ("target", "golden"))
    write_dump(target, {ADD: forward(51)}, 2, "rank1")
    return target, golden


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def test_folders_and_databases_give_the_same_and_leave_nothing_behind(tmp_path, grids, temporary):
    attached(tmp_path, *grids)
    printed = trenddb("compare", *grids).stdout
    assert f"First divergence: rank 1, step 2, {ADD} (operator)" in printed
    assert list(temporary.iterdir()) == []
    with untouched(tmp_path / "target.db"), untouched(tmp_path / "golden.db"):
        assert trenddb("compare", tmp_path / "target.db", tmp_path / "golden.db").stdout == printed
        assert trenddb("compare", "-gp", tmp_path / "golden.db", "-tp", grids[0]).stdout == printed


def compare_paths(db, target, golden, **options):
    call = "SELECT trend_compare_paths(?, ?, ?)"
    return json.loads(value(db, call, str(target), str(golden), json.dumps(options)))


def test_one_sql_call_compares_folders_and_leaves_the_host_as_it_was(tmp_path, grids, temporary):
    host = connect(tmp_path / "host.db")
    host.execute("CREATE TABLE mine (x)")
    host.execute("BEGIN")
    result = compare_paths(host, *grids, steps=2)
    assert (result["kind"], result["dumps"], result["error"]) == ("dumps", 2, 1)
    assert [(each["rank"], each["step"]) for each in result["divergences"]] == [(1, 2)]
    assert [(each["path"], each["loaded"]) for each in result["loads"]] == [
        (str(path), 2) for path in grids
    ]
    assert host.in_transaction
    assert "golden" not in column(host, "SELECT name FROM pragma_database_list")
    assert column(host, "SELECT name FROM sqlite_schema") == ["mine"]
    assert list(temporary.iterdir()) == []


def test_only_a_side_that_is_no_database_is_loaded_and_only_once(tmp_path, grids):
    attached(tmp_path, *grids)
    for target, golden in ((tmp_path / "target.db", grids[1]), (grids[1], grids[1])):
        result = compare_paths(connect(), target, golden)
        assert [each["path"] for each in result["loads"]] == [str(grids[1])]


def test_the_host_keeps_its_lock_on_a_database_that_is_compared(tmp_path, grids):
    host = attached(tmp_path, *grids)
    host.execute("BEGIN IMMEDIATE")
    assert compare_paths(host, tmp_path / "target.db", grids[1])["error"] == 1
    other = subprocess.run(
        ["sqlite3", tmp_path / "target.db", "BEGIN IMMEDIATE"], capture_output=True, text=True
    )
    assert "locked" in other.stderr


def test_a_failure_names_a_refused_file(grids):
    path = damage(grids[1] / "step1" / "rank0" / "dump.json")
    message = trenddb("compare", *grids, "--mode", "tensor", status=1).stderr
    assert "needs tensor files" in message
    assert f"refused: {path}" in message


def test_one_csv_for_several_dumps_names_their_ranks_and_steps(tmp_path, grids):
    trenddb("compare", *grids, "-o", tmp_path / "all.csv")
    lines = read_csv(tmp_path / "all.csv")
    assert [(line["Step"], line["Rank"], line["NormRelativeErr"]) for line in lines] == [
        ("1", "0", "0"),
        ("1", "1", "0"),
        ("2", "0", "0"),
        ("2", "1", "50.0%"),
    ]
    trenddb("compare", *grids, "-o", tmp_path / "one.csv", "--ranks", 1, "--steps", 2)
    assert list(read_csv(tmp_path / "one.csv")[0])[-1] == "Err_message"


def test_csv_overwrites_no_input(tmp_path, grids):
    for path in (run / "step1" / "rank0" / "dump.json" for run in grids):
        with untouched(path):
            assert "not overwritten" in trenddb("compare", *grids, "-o", path, status=1).stderr


def test_users_text_is_never_a_formula(tmp_path):
    texts = ["=1+1", "+a", "-b", "@c", '\t=d,"e"']
    arguments = [{"type": "str", "value": text} for text in texts] + [{"type": "int", "value": -1}]
    key = "=cmd.x.0.forward"
    data = {key: forward(tensor(dtype="@type"), input_args=arguments)}
    frames = ['File a\'s, line 1, in f, \n x = "\\"', "=2"]
    dump = write_dump(tmp_path / "run", data, stack={key: frames})
    trenddb("compare", dump, dump, "-o", tmp_path / "out.csv")
    lines = read_csv(tmp_path / "out.csv")
    assert [line["NPU max"] for line in lines[:-1]] == [f"'{text}" for text in texts] + ["-1"]
    risky = {cell for line in lines for cell in line.values() if cell[0] in "=+-@\t\r"}
    assert risky == {"-1", "-0.25"}
    assert ast.literal_eval(lines[0]["NPU_Stack_Info"]) == frames


def test_values_that_are_no_tensors_are_shown_as_msprobe_shows_them(tmp_path):
    def crc(text):
        return f"{zlib.crc32(text.encode()):08x}"

    keywords = {
        "size": {"type": "torch.Size", "value": [2, 3]},
        "index": {"type": "slice", "value": [None, 2, None]},
        "limit": {"type": "float", "value": float("-inf")},
        "src": {"type": "int", "value": 3},
        "group": {"type": "torch.ProcessGroup", "group_ranks": [0, 1], "group_id": "g"},
    }
    dump = write_dump(
        tmp_path / "run", {ADD: forward(tensor(md5="0a1b2c3d"), input_kwargs=keywords)}
    )
    trenddb("compare", dump, dump, "-o", tmp_path / "out.csv")
    columns = "NPU Dtype", "NPU Tensor Shape", "NPU MD5"
    assert [tuple(map(line.get, columns)) for line in read_csv(tmp_path / "out.csv")] == [
        ("torch.Size", "[2, 3]", crc("[2, 3]")),
        ("slice", "(3,)", crc("[None, 2, None]")),
        ("<class 'float'>", "[]", crc("-inf")),
        ("int", "[]", "3"),
        ("torch.ProcessGroup", "[]", "[0, 1]"),
        ("torch.float32", "[2, 4]", "0a1b2c3d"),
    ]


def test_save_keeps_the_rows_of_the_latest_comparison(tmp_path, grids):
    db = attached(tmp_path, *grids)
    expected = db.execute("SELECT * FROM trend_compare('main', 'golden')")
    names, expected = [entry[0] for entry in expected.description], expected.fetchall()
    target = tmp_path / "target.db"
    trenddb("compare", target, target, "--save")
    trenddb("compare", target, grids[1], "--save")
    with plain(target) as reader:
        assert rows(reader, "SELECT * FROM comparison") == expected
        assert column(reader, "SELECT name FROM pragma_table_info('comparison')") == names
    with untouched(target):
        trenddb("compare", target, target, "--save", "-o", tmp_path / "no" / "a.csv", status=1)
    assert "--save needs a database" in trenddb("compare", *grids, "--save", status=2).stderr


@pytest.mark.parametrize("content", [None, b"\x93NUMPY\x01\x00\xff"])
def test_unreadable_tensor_file_is_named(tmp_path, content):
    for side in ("golden", "target"):
        data = {ADD: forward(tensor(data_name="a.npy"), tensor(data_name="b.npy"))}
        folder = write_dump(tmp_path / side, data, task="tensor").parent / "dump_tensor_data"
        write_npy(folder / "b.npy", range(8))
        path = write_npy(folder / "a.npy", range(8))
    write(path, content) if content else path.unlink()

    result = trenddb("compare", tmp_path / "target", tmp_path / "golden", status=3)
    assert str(path) in result.stderr
    db = attached(tmp_path, tmp_path / "target", tmp_path / "golden")
    bad, good = compared(db)
    assert (bad["verdict"], bad["cosine"], good["verdict"], good["cosine"]) == (
        ("warning", None, "pass", 1)
    )
    assert str(path) in bad["reason"]
    with pytest.raises(sqlite3.DatabaseError, match=str(path)):
        divergences(db)
    assert divergences(db, mode="statistics") == []


def test_damaged_database_is_named(tmp_path, grids):
    path = write(tmp_path / "cut.db", "SQLite format 3\0" + "x" * 200)
    for sides in ((path, grids[1]), (grids[0], path)):
        assert str(path) in trenddb("compare", *sides, status=1).stderr


def test_input_that_differs_to_no_effect_is_named(tmp_path):
    sides = [
        write_dump(tmp_path / str(norm), {ADD: forward(1, input_args=[tensor(norm)])})
        for norm in (2, 3)
    ]
    printed = trenddb("compare", *sides).stdout
    assert "The runs differ in 1 input, to no effect that the dumps show.\n" in printed
    assert f"The first is {ADD}.input.0\n" in printed and "No divergence" not in printed


def test_damaged_dump_is_named_and_the_rest_is_compared(grids):
    path = damage(grids[1] / "step1" / "rank0" / "dump.json")
    assert str(path) in trenddb("compare", *grids, status=3).stderr
    result = summary(*grids, status=3)
    assert (result["dumps"], result["extra"]["dumps"], result["error"]) == (3, 1, 1)


@pytest.mark.parametrize("spoiled", [["target"], ["golden"], ["target", "golden"]], ids="-".join)
def test_only_the_first_side_that_cannot_be_loaded_is_named(tmp_path, temporary, spoiled):
    paths = {name: write_dump(tmp_path / name) for name in ("target", "golden")}
    for name in spoiled:
        damage(paths[name])
    (message,) = trenddb("compare", *paths.values(), status=1).stderr.splitlines()
    assert str(paths[spoiled[0]]) in message
    assert list(temporary.iterdir()) == []


def test_signal_stops_the_loads_of_both_sides(tmp_path, temporary):
    target = write_dump(tmp_path / "target")
    golden = write_dump(
        tmp_path / "golden", entries(*(f"Torch.add.{i}.forward" for i in range(9999)))
    )
    for step in range(1, 500):
        (folder := tmp_path / "golden" / f"step{step}" / "rank0").mkdir(parents=True)
        os.link(golden, folder / "dump.json")
    with running("compare", target, tmp_path / "golden") as process:
        wait_until(lambda: any(temporary.glob("*-journal")), process)
        process.terminate()
        assert process.communicate() == ("", "trenddb: interrupted\n")
    assert process.returncode == 1
    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--tolerance", "int8=1"], 2, "option tolerance"),
        (["--tolerance", "-1"], 2, "option tolerance"),
        (["--pairing", "best"], 2, "auto, exact, fuzzy or aligned"),
        (["--pair-ranks", "3-1:0"], 2, "option pair_ranks"),
        (["-tp", "other"], 2, "usage"),
        (["-o", ""], 2, "must not be empty"),
        (["--mode", "tensor"], 1, "needs tensor files"),
        (["--pair-steps", "7:8"], 1, "neither run has"),
    ],
)
def test_wrong_flags(grids, flags, status, message):
    assert message in trenddb("compare", *grids, *flags, status=status).stderr


def test_tolerance_can_be_set(grids):
    for tolerance, errors in (("0.6", 0), ("bfloat16=0.6", 1), ("bfloat16=0,Float32=0.6", 0)):
        assert summary(*grids, "--tolerance", tolerance)["error"] == errors


def test_schemas_of_any_name_compare_from_an_empty_main(tmp_path, grids):
    attached(tmp_path, *grids)
    db = connect()
    db.execute('ATTACH ? AS "a ""b"', [str(tmp_path / "target.db")])
    db.execute('ATTACH ? AS "{1}"', [str(tmp_path / "golden.db")])
    either = "WHERE verdict = 'error' OR step = 1"
    assert value(db, f"SELECT count(*) FROM trend_compare('a \"b', '{{1}}') {either}") == 3
    options = json.dumps({"output": str(write(tmp_path / "out.csv", "old"))})
    result = json.loads(value(db, "SELECT trend_comparison('a \"b', '{1}', ?)", options))
    assert result["files"] == [{"path": str(tmp_path / "out.csv"), "rows": 4}]
    for call, message in (
        ("trend_compare('main', '{1}')", "not a trenddb database"),
        ("trend_compare('{1}', NULL)", "no database is attached"),
        ("trend_first_divergence('{1}')", "needs two schemas"),
        ("trend_compare('{1}', '{1}', '{\"save\": true}')", "unknown option"),
    ):
        with pytest.raises(sqlite3.DatabaseError, match=message):
            db.execute(f"SELECT * FROM {call}")


def test_interrupted_comparison_saves_nothing(tmp_path, db):
    load(db, write_dump(tmp_path, entries(*(f"Torch.add.{i}.forward" for i in range(20)))))
    save = "SELECT trend_comparison('main', 'main', '{\"save\": true}')"
    for patience in range(0, 100, 7):
        calls = iter(range(patience, -1, -1))
        db.set_progress_handler(lambda calls=calls: next(calls, 0) == 0, 10)
        with pytest.raises(sqlite3.OperationalError, match="interrupted"):
            db.execute(save)
        db.set_progress_handler(None, 0)
        assert value(db, "SELECT count(*) FROM comparison") == 0
    db.execute(save)
    assert value(db, "SELECT count(*) FROM comparison") == 20


def test_large_dump_is_spooled_to_disk(tmp_path):
    """A long argument makes 30 MB of it, and the golden's reversed order makes reads jump back."""
    text = [{"type": "str", "value": "x" * 30_000}]
    data = {f"Module.m{i}.Linear.forward.0": forward(i, input_args=text) for i in range(1000)}
    golden = write_dump(tmp_path / "golden", dict(reversed(data.items())))
    changed = "Module.m990.Linear.forward.0"
    target = write_dump(tmp_path / "target", data | {changed: forward(1, input_args=text)})
    result = summary(target, golden)
    assert (result["pass"], result["error"], result["divergences"][0]["op"]) == (1999, 1, changed)
