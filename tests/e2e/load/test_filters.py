"""Ranks, steps, scope, list, exact keys and the name mapping."""

import json

import pytest
from builders import ADD, entries, forward, tensor, write, write_dump, write_grid, write_monitor
from contents import assert_same_data, norms, op_keys
from support import REFERENCE, column, load, load_error, loaded, needs_reference, only_warning, rows

BLOCK, INNER, HEAD = (f"Module.{name}.forward.0" for name in ("b.Block", "b.fc.Linear", "h.Head"))
MUL, RELU, SUM = (f"Torch.{name}.0.forward" for name in ("mul", "relu", "sum"))
# In file order: a module follows its children.
TREE = {ADD: None, MUL: INNER, INNER: BLOCK, RELU: BLOCK, BLOCK: None, SUM: HEAD, HEAD: None}
SCOPE_CASES = (
    *("list-L1", "list-L0", "list-mix", "api-range", "api-range-list"),
    *("module-range", "mix-range", "mix-api-range"),
)


def write_tree(run, level):
    kinds = {"L0": "Module", "L1": "Torch", "mix": ""}
    keys = [key for key in TREE if key.startswith(kinds[level])]
    construct = {} if level == "L1" else {key: TREE[key] for key in keys}
    write_dump(run, entries(*keys), level=level, construct=construct)


def write_monitor_grid(run, ranks, steps):
    for rank in ranks:
        write_monitor(run, *(f"0,w,{step},{100 * rank + step}" for step in steps), rank=rank)


each_kind = pytest.mark.parametrize("write_run", [write_grid, write_monitor_grid])


@each_kind
def test_only_the_chosen_ranks_and_steps_load(db, run, write_run):
    write_run(run, range(4), range(4))
    load(db, run, ranks="0,2-3", steps="1-2")
    assert sorted(norms(db, "rank, step").values()) == [1, 2, 201, 202, 301, 302]


@each_kind
def test_step_filters_of_successive_loads_accumulate(db, run, write_run):
    write_run(run, [0], range(4))
    load(db, run, steps="0")
    load(db, run, steps="2")
    assert norms(db, "step") == {0: 0, 2: 2}
    load(db, run)
    assert_same_data(db, loaded(run))


@each_kind
def test_a_filter_that_leaves_nothing_is_an_error(db, run, write_run):
    write_run(run, [0], [0])
    assert str(run) in load_error(db, run, steps="7")


@each_kind
def test_a_new_step_offset_moves_the_steps(db, run, write_run):
    write_run(run, [0], [0, 1])
    load(db, run)
    load(db, run, step_offset=1)
    assert norms(db, "step") == {1: 0, 2: 1}


@pytest.mark.parametrize(
    ("level", "options", "kept"),
    [
        ("L1", {"list": ["mul", "sum"]}, [MUL, SUM]),
        ("L1", {"list": ["Relu", "add"]}, [ADD]),
        ("L0", {"list": ["Block"]}, [BLOCK]),
        ("mix", {"list": ["Block"]}, [MUL, INNER, RELU, BLOCK]),
        ("L1", {"scope": [MUL, RELU]}, [MUL, RELU]),
        ("L1", {"scope": [MUL, MUL]}, [MUL]),
        ("L1", {"scope": [MUL, SUM], "list": ["add", "relu"]}, [RELU]),
        ("L0", {"scope": [BLOCK, BLOCK]}, [INNER, BLOCK]),
        ("L0", {"scope": [BLOCK, HEAD]}, [INNER, BLOCK, HEAD]),
        ("mix", {"scope": [BLOCK, HEAD]}, [MUL, INNER, RELU, BLOCK, HEAD]),
        ("mix", {"only": [BLOCK, SUM, "Torch.add"]}, [BLOCK, SUM]),
    ],
)
def test_entries_are_chosen_as_msprobe_would_have(db, run, level, options, kept):
    write_tree(run, level)
    load(db, run, **options)
    assert op_keys(db) == kept
    assert column(db, "SELECT op FROM tensors ORDER BY seq") == kept


def test_a_filtered_entry_keeps_its_position_in_the_file(db, run):
    write_tree(run, "mix")
    load(db, run, only=[RELU])
    assert rows(db, "SELECT seq, parent FROM ops") == [(3, BLOCK)]


@pytest.mark.parametrize("scope", [["Torch.typo.0.forward", SUM], [MUL, "Torch.typo.0.forward"]])
def test_a_scope_key_that_is_not_in_a_dump_is_named_in_a_warning(db, run, scope):
    write_tree(run, "L1")
    write_dump(run, entries(*scope), step=1, level="L1")
    load(db, run, scope=scope)
    assert "Torch.typo.0.forward" in only_warning(db)["message"]


def test_loading_again_without_a_filter_brings_the_rest(db, run):
    write_tree(run, "mix")
    load(db, run, list=["relu"])
    load(db, run)
    assert op_keys(db) == list(TREE)


@pytest.mark.parametrize(("option", "kept"), [("list", {"fc.w", "fc.w2"}), ("only", {"fc.w"})])
def test_list_and_only_filter_monitor_names(db, run, option, kept):
    write_monitor(run, "0,fc.w,0,1", "0,fc.w2,0,1", "0,head.w,0,1")
    load(db, run, **{option: ["fc.w"]})
    assert set(norms(db)) == kept


def tiny_gpt_parents():
    """The tree of one micro-batch without recomputation.

    tiny-gpt recomputes layers.1, so its backward calls there have other numbers. Each takes the
    backward form of its forward call's parent instead, as those of layers.0 do.
    """
    parents = json.loads((REFERENCE / "dump/tiny-gpt/step0/rank0/construct.json").read_text())
    for key, parent in list(parents.items()):
        if ".forward" in key and parent and ".layers.1." in parent:
            parents[key.replace(".forward", ".backward")] = parent.replace(".forward", ".backward")
    return parents | {"Module.module.layers.1.Block.backward.0": None}


@needs_reference
@pytest.mark.parametrize("name", SCOPE_CASES)
def test_filters_keep_what_msprobe_dumped_with_the_same_setting(db, run, name):
    recorded = json.loads((REFERENCE / "dump" / "scope-cases.json").read_text())
    (case,) = (case for case in recorded if case["name"] == name)
    level = case["level"]
    (keys,) = (c["keys"] for c in recorded if c["name"].startswith("all") and c["level"] == level)
    construct = {k: v for k, v in tiny_gpt_parents().items() if k in keys and level != "L1"}
    write_dump(run, entries(*keys), level=level, construct=construct)
    load(db, run, scope=case["scope"], list=case["list"])
    # A module that is still open when the range ends has another position in msprobe's file.
    assert sorted(op_keys(db)) == sorted(case["keys"])


def test_a_mapping_renames_targets_in_order_but_not_names_or_ops(db, run, tmp_path):
    key = "Module.old.0.old.Linear.forward.0"
    write_dump(run, entries(key))
    mapping = write(tmp_path / "mapping.json", '{"old": "mid", "mid.0": "new.0"}')
    load(db, run, mapping=str(mapping))
    assert norms(db) == {"Module.new.0.mid.Linear.output.0": 1}
    assert rows(db, "SELECT name, op FROM tensors") == [(f"{key}.output.0", key)]
    assert column(db, "SELECT tag_name FROM monitoring_tags WHERE category = 'layer'") == ["new.0"]


def test_merged_dump_names_leave_data2dbs_rows_under_their_keys(db, run):
    keys = ["Torch.a.0.forward", "Torch.b.0.forward", "Torch.a.1.forward", "Torch.b.1.forward"]
    write_dump(run, entries(*keys))
    load(db, run, mapping={"Torch.b": "Torch.a"})
    assert norms(db, "micro_step") == {0: 1, 1: 3, 2: 2, 3: 4}


def test_a_tensor_that_data2db_drops_yields_a_merged_key_to_one_that_it_keeps(db, run):
    write_dump(run, {ADD: forward(tensor(1, dtype="torch.int64")), MUL: forward(2)})
    load(db, run, mapping={"mul": "add"})
    assert norms(db, "micro_step") == {0: 2, 1: 1}


def test_merged_monitor_names_leave_data2dbs_rows_under_their_keys(db, run):
    lines = ["0,a,0,0,1", "0,b,0,0,2", "0,a,0,1,3", "0,b,0,1,4"]
    write_monitor(run, *lines, header="vpp_stage,name,step,micro_step,norm", file="actv_0-0.csv")
    load(db, run, mapping={"b": "a"})
    assert norms(db, "micro_step") == {0: 1, 1: 3, 2: 2, 3: 4}


def test_a_changed_mapping_leaves_nothing_of_the_old_names(db, run):
    write_tree(run, "mix")
    load(db, run, mapping={"Torch": "Old"})
    load(db, run, mapping={"Torch": "New"})
    assert_same_data(db, loaded(run, mapping={"Torch": "New"}))


@pytest.mark.parametrize("content", [None, "{", "[]", '{"a": 1}'])
def test_a_bad_mapping_file_is_named(db, run, tmp_path, content):
    mapping = tmp_path / "names.json"
    if content:
        write(mapping, content)
    assert "names.json" in load_error(db, write_dump(run), mapping=str(mapping))
