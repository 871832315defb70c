"""Static graphs that were dumped as .npy files. All files here are constructed."""

import json

import pytest
from builders import write, write_graph, write_lines
from support import column, load, load_error, only_warning, rows, value
from tensor_builders import write_npy

TIME = 1735000000000000


@pytest.fixture
def folder(run):
    return run / "rank_3" / "Net" / "1" / "7"


def name(op="Default_Mul-op3", time=0, place="output.0", form="DefaultFormat.float32"):
    return f"Mul.{op}.4.2.{TIME + time}.{place}.{form}.npy"


def test_files_become_rows_in_the_order_of_their_time(db, run, folder):
    names = [
        name("z.1", 0, "input.2"),
        name("z.1", 0, "input.10", "ND.bfloat16"),
        name("z.1", 0, "output.0", "ND"),
        name("a", 1),
        name("a", 2),
    ]
    for each in names:
        write_npy(folder / each, range(6), (2, 3))
    summary = load(db, run)
    assert (summary["loaded"], summary["ignored"], summary["warnings"]) == (1, 0, [])
    query = "SELECT seq, name, role, dtype, data_name FROM tensors ORDER BY seq, position"
    assert rows(db, query) == [
        (0, "z.1.input.2", "input", "float32", names[0]),
        (0, "z.1.input.10", "input", "bfloat16", names[1]),
        (0, "z.1.output.0", "output", "float32", names[2]),
        (1, "a.output.0", "output", "float32", names[3]),
        (2, "a.output.0", "output", "float32", names[4]),
    ]
    assert rows(db, "SELECT DISTINCT rank, step, shape FROM tensors") == [(3, 7, "[2,3]")]
    extra = json.loads(value(db, "SELECT extra FROM tensors WHERE seq = 2"))
    assert (extra["Task ID"], extra["Stream ID"], extra["Timestamp"]) == (4, 2, TIME + 2)
    assert rows(db, "SELECT path, format FROM sources") == [(str(folder), "static-graph")]


def test_mapping_csv_gives_the_names_that_were_too_long(db, run, folder):
    write_npy(folder / "123.npy", [1])
    write_npy(folder / "456.npy", [1])
    write_lines(folder / "mapping.csv", f"123.npy,{name('x' * 300)}")
    assert load(db, run)["ignored"] == 0
    assert rows(db, "SELECT op, data_name FROM tensors") == [("x" * 300, "123.npy")]
    assert "456.npy is left out" in only_warning(db)["message"]


def test_a_damaged_mapping_is_named(db, run, folder):
    write_npy(folder / "123.npy", [1])
    write_lines(folder / "mapping.csv", "123.npy")
    assert "mapping.csv: line 1" in load_error(db, run)


def test_a_damaged_tensor_keeps_its_row_and_is_named(db, run, folder):
    path = write(folder / name(), b"\x93NUMPY")
    load(db, run)
    assert rows(db, "SELECT dtype, shape FROM tensors") == [("float32", None)]
    assert only_warning(db)["kind"] == "bad_tensor"
    assert str(path) in only_warning(db)["message"]


def test_the_folder_is_read_again_when_a_file_comes_changes_or_goes(db, run, folder):
    first = write_npy(folder / name("a"), range(2))
    load(db, run)
    assert load(db, run)["unchanged"] == 1
    write_npy(folder / name("b"), range(3))
    load(db, run)
    write_npy(first, range(2), (1, 2))
    write_npy(folder / name("c"), range(4))
    load(db, run)
    assert column(db, "SELECT shape FROM tensors ORDER BY seq") == ["[1,2]", "[3]", "[4]"]
    first.unlink()
    load(db, run)
    assert column(db, "SELECT op FROM ops") == ["b", "c"]


def test_statistics_are_preferred_and_other_arrays_ignored(db, run, folder):
    write_graph(run, "Max Value", 'Mul,op,4,2,1,output,0,4,float32,"()",1.5', rank=3, step=7)
    write_npy(folder / name("op"), [1.5])
    write_npy(run / "0.npy", [1])
    assert load(db, run)["ignored"] == 2
    assert column(db, "SELECT max FROM tensors") == [1.5]
