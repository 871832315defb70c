"""statistic.csv of MindSpore's static graphs."""

import json
import math

import pytest
from builders import write_graph
from contents import assert_same_data, norms
from support import load, loaded, rows, value


def line(cells, op="Default_Mul-op3", io="output", slot=0, shape="(2,4)"):
    return f'Mul,{op},0,0,1735000000000123,{io},{slot},32,float32,"{shape}",{cells}'


@pytest.mark.parametrize("spare", ["", ","])
def test_columns_are_found_by_name_and_the_path_gives_rank_and_step(db, run, spare):
    columns = "L2Norm Value,MD5,Min Value,Avg Value,Max Value"
    write_graph(run, columns, line("3.25,00ab,-2,0.1,1.5" + spare), rank=3, graph=1, step=7)
    assert load(db, run)["warnings"] == []
    assert rows(
        db, "SELECT rank, step, metric, role, dtype, max, min, mean, norm, checksum FROM tensors"
    ) == [(3, 7, "forward", "output", "float32", 1.5, -2, 0.1, 3.25, "00ab")]


@pytest.mark.parametrize(("text", "shape"), [("(2,4)", [2, 4]), ("()", []), ("(5,)", [5])])
def test_a_shape_becomes_json(db, run, text, shape):
    write_graph(run, "Max Value", line(1, shape=text))
    load(db, run)
    assert json.loads(value(db, "SELECT shape FROM tensors")) == shape


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("null", (None, 0, 0)),
        ("TRUE", (1, 0, 0)),
        ("false", (0, 0, 0)),
        ("NaN", (None, 1, 0)),
        ("Inf", (math.inf, 0, 1)),
        ("-INF", (-math.inf, 0, 1)),
    ],
)
def test_words_are_read_in_any_case(db, run, cell, expected):
    write_graph(run, "Max Value", line(cell))
    assert load(db, run)["warnings"] == []
    assert rows(db, "SELECT max, has_nan, has_inf FROM tensors") == [expected]


def test_counts_of_nonfinite_elements_set_the_flags(db, run):
    counts = ["0,0,0", "2,0,0", "0,1,0", "0,0,1"]
    lines = [line(cells, op=f"op{n}") for n, cells in enumerate(counts)]
    write_graph(run, "NaN Count,Negative Inf Count,Positive Inf Count", *lines)
    load(db, run)
    flags = rows(db, "SELECT has_nan, has_inf FROM tensors ORDER BY seq")
    assert flags == [(0, 0), (1, 0), (0, 1), (0, 1)]


def test_a_recurring_slot_takes_the_next_micro_step(db, run):
    write_graph(run, "L2Norm Value", line(1, io="input", slot=1), line(2), line(3))
    load(db, run)
    assert norms(db, "target, micro_step") == {
        ("Default_Mul-op3.input.1", 0): 1,
        ("Default_Mul-op3.output.0", 0): 2,
        ("Default_Mul-op3.output.0", 1): 3,
    }


def test_two_graphs_of_one_step_both_load_even_with_the_same_op(db, run):
    for graph in (1, 2):
        write_graph(run, "L2Norm Value", line(graph), graph=graph)
    load(db, run)
    assert norms(db, "micro_step") == {0: 1, 1: 2}
    assert value(db, "SELECT count(*) FROM tensors") == 2


def test_a_graph_that_grows_beside_another_equals_a_fresh_load(db, run):
    for graph in (1, 2):
        write_graph(run, "L2Norm Value", line(graph), graph=graph)
    load(db, run)
    write_graph(run, "L2Norm Value", line(1), line(3), graph=1)
    load(db, run)
    assert_same_data(db, loaded(run))
