"""Which items, ranks and steps meet, and the mappings that change it."""

import random
import sqlite3

import pytest
from builders import ADD, entries, forward, tensor, write, write_dump, write_graph, write_grid
from comparing import attached, compared, divergences, summary
from support import trenddb
from tensor_builders import write_npy

LINEAR = "Module.fc.Linear.forward.0"


def dumps(folder, target, golden, framework="pytorch", parents=(None, None)):
    write_dump(folder / "target", target, framework=framework, construct=parents[0])
    write_dump(folder / "golden", golden, construct=parents[1])
    return attached(folder, folder / "target", folder / "golden")


def pairs(db, **options):
    """The ops of matched first outputs."""
    rows = [row for row in compared(db, **options) if row["status"] == "matched"]
    names = [(row["name"], row["golden_name"]) for row in rows]
    return dict([name.removesuffix(".output.0") for name in pair] for pair in names)


def numbered(calls):
    """Entries from pairs of an API and a norm."""
    counts, data = {}, {}
    for api, norm in calls:
        counts[api] = counts.get(api, -1) + 1
        data[f"Torch.{api}.{counts[api]}.forward"] = forward(norm)
    return data


@pytest.mark.parametrize(
    ("seed", "length", "gap"), [(0, 40, 3), (1, 300, 60), (2, 3000, 1), (4, 14000, 4500)]
)
def test_alignment_recovers_insertions_and_deletions_under_noise(tmp_path, seed, length, gap):
    chance = random.Random(seed)

    def draw(count):
        return [(chance.choice(["mul", "add"]), 2 ** chance.uniform(0, 20)) for _ in range(count)]

    shared = draw(length)
    sides = [[(api, norm * (1 + chance.gauss(0, 1e-6))) for api, norm in shared], list(shared)]
    common = set(sides[0])
    for side, size in ((0, gap), (1, 2), (0, 1), (1, 1)):
        at = chance.randrange(len(sides[side]))
        sides[side][at:at] = draw(size)
    target, golden = map(numbered, sides)
    found = pairs(dumps(tmp_path, target, golden))
    in_target = [key for key, call in zip(target, sides[0], strict=True) if call in common]
    common = set(shared)
    in_golden = [key for key, call in zip(golden, sides[1], strict=True) if call in common]
    assert [found.get(key) for key in in_target] == in_golden


def test_run_that_was_cut_short_is_paired_from_its_start(tmp_path):
    db = dumps(tmp_path, numbered([("mul", 1.1)] * 3), numbered([("mul", 1.0)] * 500))
    assert pairs(db) == {f"Torch.mul.{i}.forward": f"Torch.mul.{i}.forward" for i in range(3)}


def test_modules_that_run_in_another_order_keep_their_calls(tmp_path):
    def run(order):
        data, parents = {}, {}
        for call, name in enumerate(order):
            api, module = f"Functional.linear.{call}.forward", f"Module.{name}.Linear.forward.0"
            data |= {api: forward(ord(name)), module: forward(ord(name))}
            parents[api] = module
        return data, parents

    (target, ours), (golden, theirs) = run("kqv"), run("qkv")
    db = dumps(tmp_path, target, golden, parents=(ours, theirs))
    assert len(pairs(db)) == 6 and divergences(db) == []
    assert divergences(db, pairing="exact")


def test_gradients_pair_although_their_numbers_run_on(tmp_path):
    keys = ("Module.fc.Linear.parameters_grad.4", "Module.fc.Linear.parameters_grad.0")
    db = dumps(tmp_path, *map(entries, keys))
    assert pairs(db) == {f"{keys[0]}.weight": f"{keys[1]}.weight"}


def test_items_of_one_side_are_reported_where_they_ran(tmp_path):
    target = {ADD: forward(1), "Torch.cos.0.forward": forward(2), LINEAR: forward(3)}
    golden = {"Torch.sin.0.forward": forward(4), ADD: forward(1, 5), LINEAR: forward(3)}
    rows = compared(dumps(tmp_path, target, golden))
    assert [(row["ordinal"], row["name"] or row["golden_name"], row["status"]) for row in rows] == [
        (0, "Torch.sin.0.forward.output.0", "golden_only"),
        (1, f"{ADD}.output.0", "matched"),
        (2, f"{ADD}.output.1", "golden_only"),
        (3, "Torch.cos.0.forward.output.0", "target_only"),
        (4, f"{LINEAR}.output.0", "matched"),
    ]


def test_float64_golden_is_paired_unless_the_pairing_is_msprobes(tmp_path):
    db = dumps(tmp_path, entries(ADD), {ADD: forward(tensor(1 + 1e-7, dtype="torch.float64"))})
    assert [row["verdict"] for row in compared(db)] == ["pass"]
    assert pairs(db, pairing="exact") == {}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [(0, 1, None), (1, 1, None), (0, 2, 0), (1, 2, 0), (0, 3, None), (1, 3, None)]),
        ({"ranks": 1, "steps": "2"}, [(1, 2, 0)]),
        ({"pair_steps": "1-:2", "ranks": 0}, [(0, 1, -1), (0, 2, -1)]),
        ({"pair_ranks": "0:1,1:0", "steps": 2}, [(0, 2, -100), (1, 2, 100)]),
    ],
)
def test_ranks_and_steps_meet_by_number_or_as_told(tmp_path, options, expected):
    target = write_grid(tmp_path / "target", [0, 1], [1, 2])
    db = attached(tmp_path, target, write_grid(tmp_path / "golden", [0, 1], [2, 3]))
    rows = compared(db, **options)
    assert [(row["rank"], row["step"], row["norm_diff"]) for row in rows] == expected


def test_two_single_dumps_meet_whatever_their_numbers(tmp_path):
    target = write_dump(tmp_path / "target", step=1, process="rank3")
    golden = write_dump(tmp_path / "golden", step=7)
    assert summary(target, golden)["pass"] == summary(target.parents[1], golden.parent)["pass"] == 1


BUILT_IN = {
    "Mint.add.0.forward": ADD,
    "MintFunctional.gelu.0.forward": "Functional.gelu.0.forward",
    "MintDistributed.all_reduce.0.forward": "Distributed.all_reduce.0.forward",
    "Functional.sqrt.0.forward": "Torch.sqrt.0.forward",
    "Functional.relu.0.forward": "Functional.relu.0.forward",
    "Functional.concat.0.forward": "Torch.cat.0.forward",
    "Tensor.astype.0.forward": "Tensor.to.0.forward",
    "Cell.fc.Linear.forward.0": LINEAR,
}


def test_built_in_names(tmp_path):
    db = dumps(tmp_path, entries(*BUILT_IN), entries(*BUILT_IN.values()), "mindspore")
    assert pairs(db, api_mapping=True, cell_mapping=True) == BUILT_IN
    assert pairs(db) == BUILT_IN  # although one name is the same in both
    assert "switched on" in trenddb("compare", tmp_path / "target", tmp_path / "golden").stdout
    assert list(pairs(db, cell_mapping=True)) == [
        "Functional.relu.0.forward",
        "Cell.fc.Linear.forward.0",
    ]


@pytest.mark.parametrize(
    ("framework", "own_calls", "verdict"),
    [("mindspore", True, "warning"), ("mindspore", False, "error"), ("pytorch", True, "error")],
)
def test_calls_of_two_programs_may_share_only_a_name(tmp_path, framework, own_calls, verdict):
    def run(shape, own):
        value = tensor(shape=shape)
        data = {"Tensor.__add__.0.forward": forward(value, input_args=[value])}
        others = [f"{own}.{i}.forward" for i in range(2 * own_calls)]
        return data | entries("Tensor.exp.0.forward", *others)

    db = dumps(tmp_path, run([5, 2], "Primitive.Odd"), run([], "NPU.even"), framework)
    assert [row["verdict"] for row in compared(db)][:3] == [verdict, verdict, "pass"]
    printed = trenddb("compare", tmp_path / "target", tmp_path / "golden").stdout
    assert ("No divergence, but only 2 calls could be paired." in printed) == (verdict == "warning")
    assert ("mapping files" in printed) == (verdict == "warning")


def test_four_mappings_at_once(tmp_path):
    cell = "Cell.net.dense.Dense.forward.0"
    module = "Module.model.fc.Linear.forward.0"
    target = {
        "Mint.fused.0.forward": forward(1, input_args=[tensor(2), tensor(3)]),
        cell: forward(4),
        "Primitive.Odd.0.forward": forward(5),
    }
    golden = {
        "NPU.npu_fused.0.forward": forward(
            9, 1, input_args=[tensor(3)], input_kwargs={"k": tensor(2)}
        ),
        module: forward(4),
        "Torch.even.0.forward": forward(5),
    }
    files = {
        "api_mapping": "- ms_api: Mint.fused\n  pt_api: NPU.npu_fused\n  ms_args: [0, 1]\n"
        "  pt_args: [k, 0]\n  ms_outputs: [0]\n  pt_outputs: [1]\n",
        "cell_mapping": "dense.Dense: fc.Linear\n",
        "layer_mapping": "TopLayer:\n  net: model\n",
        "data_mapping": "Primitive.Odd.0.forward.output.0: Torch.even.0.forward.output.0\n",
    }
    options = {name: str(write(tmp_path / f"{name}.yaml", text)) for name, text in files.items()}
    rows = compared(dumps(tmp_path, target, golden, "mindspore"), **options)
    assert [row["verdict"] for row in rows if row["name"]] == ["pass"] * 5


def test_layer_mapping_numbers_the_layers_of_a_pipeline_stage_from_0(tmp_path):
    def stage(prefix, first):
        layers = [f"{prefix}.encoder.layers.{first + i}.Layer.forward.0" for i in range(2)]
        return entries(*layers, f"{prefix}.encoder.ParallelTransformer.forward.0")

    target, golden = stage("Cell", 4), stage("Module", 0)
    found = pairs(dumps(tmp_path, target, golden, "mindspore"), layer_mapping=True)
    assert found == dict(zip(target, golden, strict=True))


@pytest.mark.parametrize(
    ("flag", "text", "message"),
    [
        ("-am", "a: b\n", "line 1: a list was expected"),
        ("-am", "- ms_api: Mint.a\n", "line 1: ms_api and pt_api are required"),
        ("-am", "- ms_api: a\n  pt_api: b\n  ms_args: [0]\n", "line 3: the ms_ and pt_ lists"),
        ("-am", "- ms_api: a\n  pt_api: b\n  ms_arg: [0]\n", "line 3: unknown member"),
        ("-cm", "a: b\nc: [d]\n", "line 2: a name was expected"),
        ("-cm", "a: b\n---\nc: d\n", "line 3: a second document"),
        ("-dm", "a: b\n c: 'd\n", "line 2"),
        ("-dm", b"a: \xff\n", "byte 3"),
        ("-lm", "TopLayer: x\n", "line 1: lines of the form"),
        ("-lm", None, "No such file"),
    ],
)
def test_malformed_mapping_is_named(tmp_path, flag, text, message):
    dump, path = write_dump(tmp_path / "run"), tmp_path / "mapping.yaml"
    if text:
        write(path, text)
    error = trenddb("compare", dump, dump, flag, path, status=1).stderr
    assert str(path) in error and message in error


def test_static_graphs_pair_by_name_and_time(tmp_path):
    def launch(name, time, norm):
        return f'Op,{name},7,0,{time},output,0,32,float32,"(2,4)",{norm}'

    columns = "L2Norm Value"
    rows = [launch("Add-op2", 40, 8), launch("Mul-op1", 30, 7), launch("Neg-op3", 5, 1)]
    write_graph(tmp_path / "target", columns, *rows)
    write_graph(tmp_path / "target", columns, launch("Mul-op1", 10, 2), graph=2)
    rows = [launch("Mul-op1", 1, 2), launch("Mul-op1", 2, 3), launch("Add-op2", 3, 4)]
    write_graph(tmp_path / "golden", columns, *rows, launch("Abs-op4", 4, 1))
    db = attached(tmp_path, tmp_path / "target", tmp_path / "golden")
    assert [(row["op"], row["norm_diff"]) for row in compared(db)] == [
        ("Neg-op3", None),
        ("Mul-op1", 0),
        ("Mul-op1", 4),
        ("Add-op2", 4),
        ("Abs-op4", None),
    ]
    assert [row["name"] for row in divergences(db)] == ["Mul-op1.output.0"]


def test_static_graphs_compare_their_tensor_files(tmp_path):
    for side, numbers in (("target", [3, 4]), ("golden", [4, 3])):
        folder = tmp_path / side / "rank_0" / "Net" / "1" / "0"
        for role, content in (("input", [1, 2]), ("output", numbers)):
            write_npy(folder / f"Mul.Mul-op1.7.0.10.{role}.0.DefaultFormat.float32.npy", content)
    db = attached(tmp_path, tmp_path / "target", tmp_path / "golden")
    assert [row["cosine"] for row in compared(db)] == [1, 24 / 25]
    assert [row["cause"] for row in divergences(db)] == ["operator"]


def test_runs_with_nothing_in_common_do_not_pass_for_equal(tmp_path):
    db = dumps(tmp_path, entries(ADD), entries(LINEAR))
    with pytest.raises(sqlite3.DatabaseError, match="no output in common"):
        divergences(db)
    result = trenddb("compare", tmp_path / "target", tmp_path / "golden", status=1)
    assert "No divergence" not in result.stdout and "no output in common" in result.stderr
