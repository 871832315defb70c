"""What the entries of dump.json and debug.json become."""

import json
import math

import pytest
from builders import ADD, entries, forward, tensor, write, write_debug, write_dump
from contents import norms, op_keys
from support import column, load, rows, value

INF, NAN = math.inf, math.nan
LINEAR = "Module.fc.Linear.forward.0"


@pytest.fixture
def load_entries(db, run):
    """Loads a dump that must give no warning."""

    def load_entries(data, **files):
        write_dump(run, data, **files)
        assert load(db, run)["warnings"] == []

    return load_entries


def frame(path, function):
    return f"File /env/{path}, line 7, in {function}, \n run()"


@pytest.mark.parametrize(
    ("key", "metric", "target", "micro_step", "layer"),
    [
        ("Tensor.__add__.3.forward", "forward", "Tensor.__add__.output.0", 3, None),
        ("Primitive.norm.Rms.0.backward", "backward", "Primitive.norm.Rms.output.0", 0, None),
        ("NewKind.op.12.forward", "forward", "NewKind.op.output.0", 12, None),
        ("Cell.a.3.b.1.Dense.backward.2", "backward", "Cell.a.3.b.1.Dense.output.0", 2, "a.3"),
        ("Module.1.m.a.0.MLP.forward.0", "forward", "Module.1.m.a.0.MLP.output.0", 0, "a.0"),
        ("Module.1.head.Lin.forward.0", "forward", "Module.1.head.Lin.output.0", 0, None),
        ("Module.forward_proj.L.forward.0", "forward", "Module.forward_proj.L.output.0", 0, None),
        ("Module.forward_p.L.backward.1", "backward", "Module.forward_p.L.output.0", 1, None),
        ("Module.a.2.L.parameters_grad", "parameters_grad", "Module.a.2.L.weight", 0, "a.2"),
        ("Module.a.L.parameters_grad.5", "parameters_grad", "Module.a.L.weight", 0, None),
        ("Module.编码器.3.L.forward.0", "forward", "Module.编码器.3.L.output.0", 0, "编码器.3"),
    ],
)
def test_a_key_gives_metric_target_call_and_layer(
    db, load_entries, key, metric, target, micro_step, layer
):
    load_entries(entries(key))
    assert rows(db, "SELECT metric, target, micro_step, layer FROM trends") == [
        (metric, target, micro_step, layer)
    ]


def test_keyword_nested_and_parameter_tensors_are_named_by_their_path(db, load_entries):
    arguments = [None, [tensor(1), {"inner": [{}, tensor(2)]}]]
    members = {"input_kwargs": {"mask": tensor(3)}, "parameters": {"weight": tensor(5)}}
    load_entries({LINEAR: forward(4, input_args=arguments, **members)})
    assert rows(db, "SELECT name, role FROM tensors ORDER BY norm") == [
        (f"{LINEAR}.input.1.0", "input"),
        (f"{LINEAR}.input.1.1.inner.1", "input"),
        (f"{LINEAR}.input.mask", "input"),
        (f"{LINEAR}.output.0", "output"),
        (f"{LINEAR}.parameters.weight", "parameter"),
    ]


def test_a_tensor_400_levels_deep_is_found(db, load_entries):
    nested = tensor(7)
    for _ in range(400):
        nested = [nested]
    load_entries({ADD: {"output": nested}})
    assert norms(db) == {"Torch.add.output" + ".0" * 400: 7}


@pytest.mark.parametrize(
    ("member", "role"),
    [("grad_input", "input"), ("grad_output", "output"), ("input_args", "input")],
)
def test_older_members_of_a_backward_entry_load(db, load_entries, member, role):
    load_entries({"Torch.add.0.backward": {member: [tensor(3)]}})
    assert rows(db, "SELECT metric, role, norm FROM tensors") == [("backward", role, 3)]


def test_entries_without_tensors_keep_their_place(db, load_entries):
    data = {"Torch.a.0.forward": {}, "Torch.b.0.forward": {"output": None}, ADD: forward(1)}
    load_entries(data)
    assert op_keys(db) == list(data)
    assert value(db, "SELECT seq FROM tensors") == 2


def test_an_object_with_members_called_type_and_shape_is_no_tensor(db, load_entries):
    text = {"type": "str", "value": "x"}
    load_entries({ADD: forward({"type": text, "dtype": text, "shape": [tensor(2)]})})
    assert norms(db) == {"Torch.add.output.0.shape.0": 2}


def test_the_order_of_a_tensors_members_does_not_matter(db, load_entries):
    load_entries({ADD: forward(dict(reversed(tensor(2).items())))})
    assert rows(db, "SELECT dtype, max, norm FROM tensors") == [("torch.float32", 0.5, 2)]


def test_scalar_arguments_and_process_groups_are_kept(db, load_entries):
    alpha = {"type": "float", "value": 0.30000000000000004}
    group = {"type": "ProcessGroup", "group_ranks": [0, 1], "group_id": "ab12"}
    load_entries({ADD: forward(1, input_args=[tensor(), alpha], input_kwargs={"group": group})})
    arguments = json.loads(value(db, "SELECT arguments FROM ops"))
    assert arguments == {"input.1": alpha, "input.group": group}


def test_nonfinite_scalar_arguments_are_stored_as_valid_json(db, load_entries):
    scalars = [{"type": "float", "value": number} for number in (-INF, NAN)]
    load_entries({ADD: forward(1, input_args=scalars)})
    assert value(db, "SELECT json_valid(arguments) FROM ops") == 1


def test_a_p2p_op_gives_its_tensor_and_keeps_its_peer(db, load_entries):
    op = {"class_type": "torch.distributed.P2POp", "op": "isend", "peer": 31, "tensor": tensor(2)}
    load_entries({"Distributed.batch_isend_irecv.0.forward": {"input_args": [[op]]}})
    assert norms(db) == {"Distributed.batch_isend_irecv.input.0.0": 2}
    arguments = value(db, "SELECT arguments FROM ops")
    assert "isend" in arguments
    assert "31" in arguments


@pytest.mark.parametrize(
    ("statistics", "expected"),
    [
        ((3e300, -3e15, 5e-324, 0.1), (3e300, -3e15, 5e-324, 0.1, 0, 0, 0)),
        ((1.0, 0.0, 0.5, INF), (1.0, 0.0, 0.5, INF, 0, 0, 0)),
        ((INF, -INF, NAN, INF), (INF, -INF, None, INF, 0, 1, 0b1000)),
        ((1.0, -INF, -INF, INF), (1.0, -INF, -INF, INF, 0, 1, 0)),
        ((NAN,) * 4, (None, None, None, None, 1, 0, 0b1111)),
        ((None,) * 4, (None, None, None, None, 0, 0, 0)),
        ((True, False, None, None), (1, 0, None, None, 0, 0, 0)),
        ((2**64 - 1, -(2**63), None, None), (2.0**64, -(2.0**63), None, None, 0, 0, 0)),
    ],
    ids=["huge", "norm overflow", "both infinities", "-inf", "nan", "empty", "bool", "integers"],
)
def test_statistics_are_unclamped_and_flags_speak_of_elements(
    db, load_entries, statistics, expected
):
    members = dict(zip(("Max", "Min", "Mean", "Norm"), statistics, strict=True))
    load_entries({ADD: forward(tensor(**members))})
    found = rows(db, "SELECT max, min, mean, norm, has_nan, has_inf, nan_mask FROM tensors")
    assert found == [expected]


def test_decimals_are_rounded_correctly(db, run):
    texts = ["9007199254740993", "2.2250738585072011e-308", "1.7976931348623157e308", "1E+23"]
    texts += ["0.500000000000000166533453693773481063544750213623046875", "8.5e-5"]
    path = write_dump(run, {ADD: forward(*(tensor(f"<{text}>") for text in texts))})
    write(path, path.read_text().replace('"<', "").replace('>"', ""))
    load(db, run)
    assert column(db, "SELECT norm FROM tensors ORDER BY name") == list(map(float, texts))


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [
        ("mindtorch.Tensor", "Int4"),
        ("numpy.ndarray", "float32"),
        ("BatchedTensor", "torch.complex128"),
        ("torch._subclasses.fake_tensor.FakeTensor", "torch_npu.HiFloat8Tensor"),
    ],
)
def test_tensors_of_any_type_and_dtype_load(db, load_entries, kind, dtype):
    load_entries({ADD: forward(tensor(type=kind, dtype=dtype, shape=[]))})
    assert rows(db, "SELECT type, dtype, shape FROM tensors") == [(kind, dtype, "[]")]


@pytest.mark.parametrize(
    "sharding",
    [
        {"device_mesh": [[0, 1], [2, 3]], "placements": [{"Shard": {"dim": 0}}, {"Replicate": {}}]},
        {"layout": {"Device Matrix": [2, 4], "Alias Name": ["dp", "mp"], "Interleaved": "No"}},
        {"hsdp_shard_size": 8},
    ],
    ids=["dtensor", "layout", "hsdp"],
)
def test_sharding_is_kept_with_its_own_tensor(db, load_entries, sharding):
    load_entries({ADD: forward(tensor(1, **sharding), tensor(2))})
    sharded, whole = column(db, "SELECT sharding FROM tensors ORDER BY norm")
    assert (json.loads(sharded), whole) == (sharding, None)


@pytest.mark.parametrize("checksum", ["00012e45", "0x00000000deadbeef", None])
def test_a_checksum_loads_without_statistics(db, load_entries, checksum):
    bare = {"type": "torch.Tensor", "dtype": "torch.float32", "shape": [1], "md5": checksum}
    load_entries({ADD: forward(bare)})
    assert rows(db, "SELECT checksum, max, has_nan FROM tensors") == [(checksum, None, 0)]


def test_the_tensor_task_keeps_file_names_and_ignores_the_files(db, run, load_entries):
    write(run / "step0/rank0/dump_tensor_data/add.pt", b"PK\x03\x04")
    load_entries({ADD: forward(tensor(data_name="add.pt"))}, task="tensor")
    assert value(db, "SELECT data_name FROM tensors") == "add.pt"


def test_the_finite_extremes_of_old_releases_are_kept(db, load_entries):
    load_entries({ADD: forward(tensor(Max=INF, Max_except_inf_nan=6.5))})
    assert rows(db, "SELECT max, json_extract(extra, '$.Max_except_inf_nan') FROM tensors") == [
        (INF, 6.5)
    ]


def test_a_placeholder_leaves_the_statistics_unknown(db, run):
    left = {"type": "torch.Tensor", "dtype": "torch.float32", "shape": [1], "tensor_stat_index": 3}
    write_dump(run, {ADD: forward(left | {"md5_index": 4})})
    load(db, run)
    assert rows(db, "SELECT max, norm, checksum, has_nan FROM tensors") == [(None, None, None, 0)]


def test_nan_check_loads_although_it_has_no_tensors(db, load_entries):
    load_entries({ADD: {"is_nan": 0}, "Torch.div.0.forward": {"is_nan": 1}}, task="nan_check")
    assert column(db, "SELECT is_nan FROM ops ORDER BY seq") == [0, 1]


def test_a_recompute_mark_counts_wherever_it_stands(db, load_entries):
    load_entries(
        {
            "Torch.add.0.forward": forward(1, is_recompute=False),
            "Torch.add.1.forward": forward(2, is_recompute=True),
            "Torch.add.2.forward": {"is_recompute": True} | forward(3),
            "Torch.add.2.backward": {"output": [tensor(4)], "is_recompute": True},
        }
    )
    metrics = column(db, "SELECT metric FROM tensors ORDER BY seq")
    assert metrics == ["forward", "recompute", "recompute", "backward"]


@pytest.mark.parametrize(
    ("frames", "is_recompute"),
    [
        ([("a.py", "backward"), ("torch/autograd/function.py", "apply")], True),
        ([("a.py", "backward"), ("b.py", "f"), ("torch/autograd/function.py", "apply")], True),
        ([("a.py", "f"), ("torch/utils/checkpoint.py", "recompute_fn")], True),
        ([("a.py", "forward"), ("torch/autograd/function.py", "apply")], False),
        ([("torch/autograd/function.py", "apply"), ("a.py", "backward")], False),
        ([("a.py", "recompute_fn")], False),
    ],
)
def test_the_stack_shows_unmarked_recomputation(db, load_entries, frames, is_recompute):
    load_entries(entries(ADD), stack={"0": [[ADD], [frame(*place) for place in frames]]})
    assert bool(value(db, "SELECT is_recompute FROM ops")) == is_recompute
    assert value(db, "SELECT metric FROM tensors") == "forward"


def test_gradients_of_micro_batches_take_successive_micro_steps(db, load_entries):
    load_entries(entries(*(f"Module.fc.Linear.parameters_grad.{call}" for call in (6, 7, 8))))
    assert norms(db, "micro_step") == {0: 1, 1: 2, 2: 3}


FRAMES = [frame("model.py", "forward"), frame("train.py", "main")]


@pytest.mark.parametrize(
    "stack",
    [
        {ADD: FRAMES, LINEAR: FRAMES},
        {"0": [["Torch.gone.0.forward"], []], "1": [[LINEAR, ADD], FRAMES]},
    ],
    ids=["flat", "grouped"],
)
def test_both_forms_of_stack_file_load(db, load_entries, stack):
    load_entries(entries(ADD, LINEAR, "Torch.add.0.backward"), stack=stack)
    stacks = column(db, "SELECT stack FROM ops ORDER BY seq")
    assert [text and json.loads(text) for text in stacks] == [FRAMES, FRAMES, None]


def test_an_api_call_takes_the_layer_of_its_parent(db, load_entries):
    block = "Module.layers.3.experts.1.MLP.forward.0"
    parents = {ADD: block, "Torch.mul.0.forward": "optimizer", "Torch.div.0.forward": ""}
    load_entries(entries(*parents), construct=parents | {block: None, "optimizer": None})
    assert rows(db, "SELECT parent, layer FROM ops JOIN tensors USING (op) ORDER BY norm") == [
        (block, "layers.3"),
        ("optimizer", None),
        (None, None),
    ]


def test_one_call_can_have_another_layer_on_another_rank(db, run):
    for rank, layer in enumerate((0, 8)):
        construct = {ADD: f"Module.layers.{layer}.Block.forward.0"}
        write_dump(run, process=f"rank{rank}", construct=construct)
    load(db, run)
    assert column(db, "SELECT layer FROM trends ORDER BY rank") == ["layers.0", "layers.8"]


def test_a_cycle_of_parents_does_not_hang_a_load(db, run):
    other = "Torch.mul.0.forward"
    write_dump(run, entries(ADD, other), construct={ADD: other, other: ADD})
    assert load(db, run, list=["add"])["rows"] >= 1


@pytest.mark.parametrize("position", [0, 1, 2])
def test_megatron_parents_give_micro_batches(db, load_entries, position):
    members = [(ADD, [LINEAR, 3]), (LINEAR, None)]
    members.insert(position, ("megatron_micro_step_number", 3))
    load_entries(entries(ADD, LINEAR), construct=dict(members))
    assert rows(db, "SELECT parent, micro_batch FROM ops ORDER BY seq") == [(LINEAR, 3), (None, 0)]


def test_debug_targets_drop_the_suffix_and_the_number(db, run):
    write_debug(
        run,
        {
            "a.b.0.debug": tensor(1),
            "a.b.1.debug": tensor(2),
            "x_grad.0.debug": {"pair": [None, tensor(3)]},
            "lr.0.debug": {"type": "float", "value": 0.05},
        },
    )
    load(db, run)
    assert norms(db, "metric, target, micro_step") == {
        ("debug", "a.b", 0): 1,
        ("debug", "a.b", 1): 2,
        ("debug", "x_grad.pair.1", 0): 3,
    }
    assert "0.05" in value(db, "SELECT arguments FROM ops WHERE op = 'lr.0.debug'")
