"""What a dump says of calls and tensors, and what it leaves behind."""

import collections
import copy
import dataclasses
import gc
import math
import pickle
import re
import struct
import weakref
import zlib

import pytest
import torch
import torch.nn.functional as F
import trenddb
from dump_models import Transformer
from dump_support import dumping, read, step_folder
from recorder_support import loaded_cleanly
from support import ROOT, column, rows, value
from torch import nn


def statistics(item):
    return [item[name] for name in ("Max", "Min", "Mean", "Norm")]


def checksum(tensor):
    return f"{zlib.crc32(tensor.detach().contiguous().numpy().tobytes()):08x}"


def test_operators_are_named_as_they_were_written(tmp_path):
    x = torch.ones(2, 2)
    with dumping(tmp_path) as dump:
        y = x + x.add(x) + torch.add(x, x)
        y *= 2 * y.relu() * 3
        y[0] = F.softmax(y, dim=1)[1] @ torch.linalg.inv(x.tril())
        F.layer_norm(y, (2,), None, eps=0.5)
    assert [key.removesuffix(".forward") for key in dump] == [
        *("Tensor.add.0", "Tensor.__add__.0", "Torch.add.0", "Tensor.__add__.1"),
        *("Tensor.relu.0", "Tensor.__rmul__.0", "Tensor.__mul__.0", "Tensor.__imul__.0"),
        *("Functional.softmax.0", "Tensor.__getitem__.0", "Tensor.tril.0", "Torch.inv.0"),
        *("Tensor.__matmul__.0", "Tensor.__setitem__.0", "Functional.layer_norm.0"),
    ]
    norm = dump["Functional.layer_norm.0.forward"]
    assert norm["input_args"][1:] == [[{"type": "int", "value": 2}], None]
    assert norm["input_kwargs"] == {"eps": {"type": "float", "value": 0.5}}


def test_an_operator_in_place_has_its_input_as_it_was(tmp_path):
    x, tokens = torch.tensor([3.0, -4.0]), torch.tensor([1, 2])
    with dumping(tmp_path) as dump:
        x.mul_(2)
        tokens.add_(1)
    scaled, shifted = dump.values()
    assert statistics(scaled["input_args"][0]) == [3, -4, -0.5, 5]
    assert statistics(scaled["output"][0]) == [6, -8, -1, 10]
    assert "md5" not in scaled["output"][0]
    assert shifted["input_args"][0]["md5"] == f"{zlib.crc32(struct.pack('2q', 1, 2)):08x}"


def test_checksums_and_files_hold_the_elements_in_order(tmp_path):
    x = torch.arange(6.0).view(2, 3)
    with dumping(tmp_path / "sums", content="checksums") as dump:
        x.t()
    assert dump["Tensor.t.0.forward"]["output"][0]["md5"] == checksum(x.t())

    model = nn.ModuleDict({"a/b" + "c" * 300: nn.Identity()})
    with dumping(tmp_path / "files", model, content="tensors", level="L0"):
        next(iter(model.values()))(x.t()[1:])
    db = loaded_cleanly(tmp_path / "files")
    name = value(db, "SELECT data_name FROM tensors WHERE role = 'output'")
    path = step_folder(tmp_path / "files") / "dump_tensor_data" / name
    assert column(db, "SELECT value FROM trend_tensor(?)", str(path)) == [1, 4, 2, 5]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_unusual_tensors_are_described_or_counted(tmp_path):
    freed = torch.ones(3)
    freed.untyped_storage().resize_(0)
    given = {
        "empty": torch.ones(0, 3),
        "sparse": torch.tensor([0.0, 3.0, 4.0]).to_sparse(),
        "complex": torch.tensor([3 + 4j, 0j]).conj(),
        "bool": torch.tensor([True, False]),
        "large": torch.tensor([2**60 + 1, 0]),
        "float8": torch.tensor([3.0, 4.0]).to(torch.float8_e4m3fn),
        "meta": torch.ones(2, device="meta"),
        "nested": torch.nested.nested_tensor([torch.ones(1), torch.ones(2)]),
        "freed": freed,
    }
    model = nn.Sequential(nn.Identity())
    with dumping(tmp_path, model, content="checksums") as dump:
        model(given)
    (items,) = dump["Module.0.Identity.forward.0"]["output"]
    assert {name: statistics(item) for name, item in items.items()} == {
        **dict.fromkeys(["empty", "meta", "nested", "freed"], [None] * 4),
        **dict.fromkeys(["sparse", "float8"], [4, 3, 3.5, 5]),
        "complex": [5, 0, 2.5, 5],
        "bool": [True, False, None, None],
        "large": [2**60 + 1, 0, None, None],
    }
    skipped = {f"{kind} tensors": 2 for kind in ("meta", "nested", "freed")}
    assert read(tmp_path, "dump.json")["skipped"] == skipped
    assert value(loaded_cleanly(tmp_path), "SELECT count(*) FROM tensors") == 2 * len(given)


Pair = collections.namedtuple("Pair", "unused tripled")


@dataclasses.dataclass
class Result:
    doubled: torch.Tensor
    pair: Pair


class Structured(nn.Module):
    def forward(self, x, *, other):
        return Result(x * 2, Pair(x.exp(), other * 3))


def test_a_module_has_only_its_own_share_of_each_gradient(tmp_path):
    model = nn.Sequential(Structured())
    x, other = torch.ones(1, requires_grad=True), torch.ones(1, requires_grad=True)
    with dumping(tmp_path, model, level="L0"):
        result = model[0](x, other=other)
        (5 * result.doubled + 7 * result.pair.tripled + 100 * x).backward()
    found = rows(
        loaded_cleanly(tmp_path), "SELECT name, max FROM tensors WHERE metric = 'backward'"
    )
    assert {name.partition("backward.0.")[2]: most for name, most in found} == {
        "input.0.doubled": 5,
        "input.0.pair.tripled": 7,
        "output.0": 10,
        "output.1.other": 21,
    }


def test_an_overflow_in_an_inner_node_is_the_operators(tmp_path):
    """The last node of this `linear` is a view, whose gradient is finite."""
    model = nn.Sequential(nn.Linear(2, 2))
    nn.init.constant_(model[0].weight, 1e30)
    x = torch.zeros(1, 1, 2, requires_grad=True)
    with dumping(tmp_path, model):
        (model(x.sin()) * 1e30).sum().backward()
    origin = rows(loaded_cleanly(tmp_path), "SELECT op, module FROM trend_first_nonfinite()")
    assert origin == [("Functional.linear.0.backward", "Module.0.Linear.backward.0")]


class Fused(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x.clone()

    @staticmethod
    def backward(context, gradient):
        return torch.acos(gradient + 1)


def test_the_operators_of_a_custom_backward_are_dumped(tmp_path):
    with dumping(tmp_path):
        Fused.apply(torch.ones(2, requires_grad=True)).sum().backward()
    ((op, source),) = rows(
        loaded_cleanly(tmp_path), "SELECT op, source FROM trend_first_nonfinite()"
    )
    assert op == "Torch.acos.0.forward"
    assert source.endswith("return torch.acos(gradient + 1)")


def test_a_model_can_be_copied_and_pickled_within_a_block(tmp_path):
    model, x = nn.Sequential(nn.Linear(2, 1)), torch.ones(2)
    with dumping(tmp_path, model, level="L0") as dump:
        copies = [copy.deepcopy(model), pickle.loads(pickle.dumps(model))]
        assert [one(x) for one in copies] == [model(x)] * 2
    assert list(dump) == ["Module.0.Linear.forward.0"]


def test_blocks_of_one_step_share_its_numbers_and_its_graph(tmp_path):
    model = nn.Sequential(nn.Linear(2, 1))
    with trenddb.Recorder(tmp_path, model) as recorder:
        with recorder.dump(level="L0"):
            losses = [model(torch.ones(2)) for _ in range(2)]
        with recorder.dump(level="L0"):
            losses[1].backward(retain_graph=True)
            losses[1].backward()
        losses[0].backward()
    dump = read(tmp_path, "dump.json")["data"]
    assert sorted(key.removeprefix("Module.0.Linear.") for key in dump) == [
        *("backward.1", "backward.2", "forward.0", "forward.1"),
        *("parameters_grad.0", "parameters_grad.1"),
    ]
    assert dump["Module.0.Linear.parameters_grad.1"]["bias"][0]["Max"] == 2


def dump_transformer(folder, **options):
    torch.manual_seed(0)
    model = Transformer()
    tokens, targets = model.batch(0)
    with dumping(folder, model, **options) as dump:
        F.cross_entropy(model(tokens), targets).backward()
    return dump


FIRST, LAST = "Module.blocks.0.norm2.LayerNorm", "Module.blocks.1.attention.Attention"


@pytest.mark.parametrize(
    ("level", "filters"),
    [
        ("mix", {"list": ["blocks.1.mlp", "softmax"]}),
        ("L0", {"list": ["attention.Attention"]}),
        ("L0", {"scope": [f"{FIRST}.forward.0", f"{LAST}.forward.0"]}),
        ("L1", {"scope": ["Functional.gelu.1.forward", "Functional.gelu.1.backward"]}),
        ("mix", {"scope": ["Functional.gelu.0.forward", f"{LAST}.forward.0"]}),
        ("mix", {"scope": [f"{LAST}.backward.0", "Functional.gelu.0.backward"], "list": ["line"]}),
    ],
)
def test_filters_keep_what_a_load_would_keep(tmp_path, level, filters):
    """The loader's filters are tested against msprobe's own."""
    whole = dump_transformer(tmp_path / "whole", level=level)
    part = dump_transformer(tmp_path / "part", level=level, **filters)
    expected = column(
        loaded_cleanly(tmp_path / "whole", **filters), "SELECT op FROM ops ORDER BY seq"
    )
    assert 0 < len(expected) < len(whole)
    assert list(part) == expected
    assert part == {key: whole[key] for key in part}


def test_a_scope_that_never_begins_is_a_warning(tmp_path):
    with pytest.warns(RuntimeWarning, match="no call that begins the scope"):
        assert dump_transformer(tmp_path, scope=["Torch.no.0.forward", "Torch.no.1.forward"]) == {}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": "L2"}, "level must be one of mix, L0, L1"),
        ({"list": "linear"}, "list must be a list of strings"),
        ({"scope": ["Torch.add.0.forward"]}, "a first and a last key"),
        ({"scope": ["Torch.add.0.forward", "add"]}, "'add', which is no key"),
        ({"perturb": ["shake"]}, "perturb must be one of"),
        ({"level": "L0", "replay": True}, "the level L0 leaves out"),
    ],
)
def test_a_wrong_option_is_refused(tmp_path, options, message):
    with pytest.raises(ValueError, match=message), dumping(tmp_path, **options):
        pass


def hooks_of(model):
    on_modules = [len(m._forward_hooks) + len(m._forward_pre_hooks) for m in model.modules()]
    on_parameters = [len(p._post_accumulate_grad_hooks or ()) for p in model.parameters()]
    return on_modules, on_parameters, torch._C._len_torch_function_stack()


def test_an_exception_leaves_its_dump_and_no_hook(tmp_path):
    model = nn.Sequential(nn.Linear(2, 3), nn.Linear(2, 1))
    recorder = trenddb.Recorder(tmp_path, model)
    before = hooks_of(model)
    with recorder.dump(enabled=False):
        assert hooks_of(model) == before
    with pytest.raises(RuntimeError, match="cannot be multiplied"), recorder.dump():
        assert hooks_of(model) != before
        model(torch.ones(1, 2))
    assert hooks_of(model) == before
    assert list(read(tmp_path, "dump.json")["data"])[-1] == "Module.0.Linear.forward.0"
    recorder.close()


def test_a_dump_keeps_no_tensor_of_the_job_alive(tmp_path):
    model = nn.Sequential(nn.Linear(2, 2), nn.Tanh())
    with trenddb.Recorder(tmp_path, model) as recorder, recorder.dump(replay=True):
        gc.disable()
        try:
            x = torch.ones(1, 2)
            saved = weakref.ref(x)
            model(x)
            del x
            assert saved() is None
        finally:
            gc.enable()


def test_a_step_is_written_when_it_ends_and_replaces_an_earlier_attempt(tmp_path):
    x = torch.ones(2)
    with dumping(tmp_path, replay=True):
        x.exp()
    with trenddb.Recorder(tmp_path, nn.Identity()) as recorder, recorder.dump():
        x.sin()
        assert not step_folder(tmp_path).exists()
        recorder.step()
        x.cos()
        names = sorted(path.name for path in step_folder(tmp_path).iterdir())
    assert names == ["construct.json", "dump.json", "stack.json"]
    assert list(read(tmp_path, "dump.json")["data"]) == ["Tensor.sin.0.forward"]


def test_a_folder_that_cannot_be_written_does_not_stop_the_job(tmp_path):
    (tmp_path / "dump").write_text("a file")
    with (
        pytest.warns(RuntimeWarning, match="cannot write|lacks data"),
        trenddb.Recorder(tmp_path, nn.Identity()) as recorder,
        recorder.dump(content="tensors"),
    ):
        result = torch.ones(1).exp()
    assert result.item() == pytest.approx(math.e)


def test_calls_within_torch_func_are_counted(tmp_path):
    x = torch.ones(3)
    with dumping(tmp_path) as dump:
        slopes = torch.func.vmap(torch.func.grad(torch.sin))(x)
    assert torch.equal(slopes, x.cos())
    assert "Torch.sin.0.forward" not in dump
    assert read(tmp_path, "dump.json")["skipped"]["calls within torch.func"] > 0


def test_the_example_of_the_manual_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "recording-dumps.md").read_text()
    code, shown = re.findall(r"^~~~\w+\n(.*?)^~~~$", page, re.M | re.S)
    exec(code, {})
    assert capsys.readouterr().out == shown
