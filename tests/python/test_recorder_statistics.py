"""Which tensors the recorder measures and when, and that the values are right."""

import copy
import math
import pickle
import statistics

import pytest
import torch
import trenddb
from recorder_support import backward, loaded, small_job, small_model, train
from support import column, rows, value
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint
from trenddb.recorder import scalars
from trenddb.recorder.statistics import CPU_PIECE

pytestmark = pytest.mark.filterwarnings("error:trenddb")

NAMES = ["0.bias", "0.weight", "2.bias", "2.weight"]


def targets(db, metric, step=0):
    query = "SELECT target FROM trends WHERE metric = ? AND step = ? ORDER BY target"
    return column(db, query, metric, step)


def norm(db, metric, target, step=0):
    query = "SELECT norm FROM trends WHERE (metric, target, step) = (?, ?, ?)"
    return value(db, query, metric, target, step)


def norm_of(tensor):
    return pytest.approx(math.hypot(*tensor.flatten().tolist()), rel=1e-14)


def recorded(folder, tensor, columns):
    """What is loaded for a tensor that passes through a module."""
    model = nn.Identity()
    with trenddb.Recorder(folder, model, activations=True, counts=True):
        model(tensor)
    return rows(loaded(folder), f"SELECT {columns} FROM trends WHERE target = '.output'")[0]


TENSORS = {
    "several pieces": lambda: torch.rand(2 * CPU_PIECE + 5) + 1,
    "squares beyond float32": lambda: torch.tensor([3e30, -4e30]),
    "squares below float32": lambda: torch.tensor([3e-30, 4e-30, 0]),
    "float16": lambda: torch.full((300,), 60000, dtype=torch.float16),
    "bfloat16": lambda: torch.rand(999).bfloat16(),
    "float8": lambda: torch.rand(99).to(torch.float8_e4m3fn),
    "integers": lambda: torch.arange(-3, 2**40, 2**37),
    "booleans": lambda: torch.tensor([True, False, True]),
    "scalar": lambda: torch.tensor(-2.5),
    "strided": lambda: torch.rand(6, 8).T[::2],
    "sparse": lambda: torch.sparse_coo_tensor([[1, 1, 4]], [2.0, 3, 1], [9], check_invariants=True),
    "sparse and zero": lambda: torch.zeros(5).to_sparse(),
}


@pytest.mark.parametrize("name", TENSORS)
def test_statistics_equal_those_of_pythons_own_arithmetic(tmp_path, name):
    tensor = TENSORS[name]()
    numbers = [float(each) for each in tensor.to_dense().flatten().tolist()]
    zeros = statistics.fmean(abs(each) < 1e-8 for each in numbers)
    expected = [math.hypot(*numbers), min(numbers), max(numbers), statistics.fmean(numbers), zeros]
    *found, dtype = recorded(tmp_path, tensor, "norm, min, max, mean, zeros, dtype")
    assert found == pytest.approx(expected, rel=1e-13, abs=0)
    assert dtype == str(tensor.dtype)


@pytest.mark.parametrize("place", [0, -1])
@pytest.mark.parametrize(
    ("element", "flags"), [(math.nan, (1, 0, 1)), (math.inf, (0, 1, 0)), (-math.inf, (0, 1, 0))]
)
def test_one_bad_element_shows_in_any_piece(tmp_path, place, element, flags):
    tensor = torch.ones(CPU_PIECE + 1)
    tensor[place] = element
    assert recorded(tmp_path, tensor, "has_nan, has_inf, nans") == flags


def test_a_step_has_one_transfer_and_nothing_else_waits_for_the_device(tmp_path, monkeypatch):
    waits = []

    class Waits(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            if operator is torch.ops.aten._local_scalar_dense.default:
                waits.append("item")
            return operator(*args, **(kwargs or {}))

    tolist = torch.Tensor.tolist
    monkeypatch.setattr(torch.Tensor, "tolist", lambda x: waits.append("tolist") or tolist(x))
    model = small_model()
    optimizer = torch.optim.SGD(model.parameters(), momentum=0.9)
    with trenddb.Recorder(tmp_path, model, optimizer, activations=True) as recorder, Waits():
        train(model, optimizer, recorder, 3)
    assert waits == ["tolist"] * 3
    assert targets(loaded(tmp_path), "exp_avg", 1) == NAMES


@pytest.mark.parametrize("block", [3, 10, scalars.BLOCK])
def test_each_metric_is_taken_at_its_moment(tmp_path, monkeypatch, block):
    monkeypatch.setattr(scalars, "BLOCK", block)
    model, optimizer, recorder = small_job(tmp_path)
    train(model, optimizer, recorder, 1)
    weight, expected = model[0].weight, {}
    backward(model)
    backward(model)
    expected["grad_unreduced"] = norm_of(weight.grad)
    nn.utils.clip_grad_norm_(model.parameters(), 0.01)
    expected["grad_reduced"] = norm_of(weight.grad)
    expected["param_origin"] = norm_of(weight)
    expected |= {key: norm_of(optimizer.state[weight][key]) for key in ("exp_avg", "exp_avg_sq")}
    optimizer.step()
    expected["param_updated"] = norm_of(weight)
    recorder.close()
    query = "SELECT metric, norm FROM trends WHERE step = 1 AND target = '0.weight'"
    assert dict(rows(loaded(tmp_path), query)) == expected


def test_every_nth_step_has_statistics_and_each_has_curves(tmp_path):
    train(*small_job(tmp_path, every=3, start_step=4), steps=9)
    db = loaded(tmp_path)
    assert column(db, "SELECT DISTINCT step FROM trends WHERE metric <> 'curve'") == [6, 9, 12]
    assert column(db, "SELECT step FROM curves WHERE name = 'loss'") == list(range(4, 13))


@pytest.mark.parametrize("set_to_none", [True, False])
def test_a_missing_gradient_is_missing(tmp_path, set_to_none):
    model, optimizer, recorder = small_job(tmp_path)
    for part in (model, model[0], model):
        backward(part)
        optimizer.step()
        optimizer.zero_grad(set_to_none)
        recorder.step()
    db = loaded(tmp_path)
    for metric in ("grad_unreduced", "grad_reduced"):
        assert [targets(db, metric, step) for step in range(3)] == [NAMES, NAMES[:2], NAMES]


def test_a_gradient_that_is_zero_is_there(tmp_path):
    model, optimizer, recorder = small_job(tmp_path)
    model[2].weight.data.zero_()
    train(model, optimizer, recorder, 1)
    assert norm(loaded(tmp_path), "grad_reduced", "0.weight") == 0


def test_frozen_parameters_begin_when_they_thaw_and_tied_ones_count_once(tmp_path):
    model = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4, bias=False))
    model[1].weight = model[0].weight
    model[0].bias.requires_grad_(False)
    optimizer = torch.optim.Adam(model.parameters())
    recorder = trenddb.Recorder(tmp_path, model, optimizer)
    train(model, optimizer, recorder, 1)
    model[0].bias.requires_grad_(True)
    train(model, optimizer, recorder, 2)
    db = loaded(tmp_path)
    assert targets(db, "param_updated") == targets(db, "grad_unreduced") == ["0.weight"]
    assert targets(db, "grad_reduced", 1) == targets(db, "grad_unreduced", 2) == NAMES[:2]


def test_two_optimizers_and_a_sparse_gradient(tmp_path):
    model = nn.Sequential(nn.Embedding(50, 4, sparse=True), nn.Linear(4, 1))
    optimizers = [
        torch.optim.SparseAdam(model[0].parameters(), lr=0.5),
        torch.optim.RMSprop(model[1].parameters(), lr=0.25),
    ]
    with trenddb.Recorder(tmp_path, model, optimizers) as recorder:
        for _ in range(2):
            model.zero_grad()
            model(torch.tensor([3, 3, 7])).sum().backward()
            for optimizer in optimizers:
                optimizer.step()
            recorder.step()
    db = loaded(tmp_path)
    assert norm(db, "grad_reduced", "0.weight", 1) == norm_of(model[0].weight.grad.to_dense())
    assert targets(db, "exp_avg_sq", 1) == ["0.weight", "1.bias", "1.weight"]
    rates = rows(db, "SELECT name, value FROM curves WHERE quantity = 'lr' AND step = 0")
    assert dict(rates) == {"lr": 0.5, "lr_1": 0.25}


def test_other_state_is_named_after_its_parameter(tmp_path):
    model = small_model()
    optimizer = torch.optim.Adagrad(model.parameters())
    train(model, optimizer, trenddb.Recorder(tmp_path, model, optimizer), 2)
    db = loaded(tmp_path)
    assert targets(db, "exp_avg_other", 1) == [f"{name}.sum" for name in NAMES]
    largest = value(db, "SELECT max FROM trends WHERE target = '2.bias.sum' AND step = 1")
    query = "SELECT max(-min, max) FROM trends WHERE (metric, target, step) = (?, '2.bias', 0)"
    assert largest == pytest.approx(value(db, query, "grad_reduced") ** 2)


def test_without_an_optimizer(tmp_path):
    model = small_model()
    with trenddb.Recorder(tmp_path, model) as recorder:
        backward(model)
        gradient = model[0].weight.grad.mul_(0.5).clone()  # as a reduction by hand would
        model[0].weight.data -= gradient
        model.zero_grad()
        recorder.step()
    db = loaded(tmp_path)
    assert norm(db, "grad_unreduced", "0.weight") == norm_of(2 * gradient)
    assert norm(db, "grad_reduced", "0.weight") == norm_of(gradient)
    assert norm(db, "param_updated", "0.weight") == norm_of(model[0].weight)


@pytest.mark.parametrize("by_keyword", [True, False])
def test_a_closures_gradients_are_taken_after_it(tmp_path, by_keyword):
    model, optimizer, recorder = small_job(tmp_path)

    def closure():
        return backward(model)

    loss = optimizer.step(closure=closure) if by_keyword else optimizer.step(closure)
    recorder.close()
    assert loss > 0
    assert norm(loaded(tmp_path), "grad_reduced", "0.weight") == norm_of(model[0].weight.grad)


def test_a_forgotten_step_gives_a_warning(tmp_path):
    model, optimizer, _ = small_job(tmp_path)
    backward(model)
    optimizer.step()
    with pytest.warns(RuntimeWarning, match=r"without a call of recorder\.step\(\)"):
        optimizer.step()


def test_an_optimizer_that_calls_its_base_steps_once(tmp_path):
    class Derived(torch.optim.SGD):
        def step(self):
            super().step()

    model = small_model()
    torch.optim.SGD(model.parameters())  # its first instance makes a class run hooks
    optimizer = Derived(model.parameters())
    train(model, optimizer, trenddb.Recorder(tmp_path, model, optimizer), 1)
    assert targets(loaded(tmp_path), "grad_reduced") == NAMES


def test_a_compiled_model_has_its_own_names_and_stays_one_graph(tmp_path):
    graphs = []
    model = small_model()
    compiled = torch.compile(
        model, fullgraph=True, backend=lambda graph, inputs: graphs.append(graph) or graph
    )
    optimizer = torch.optim.Adam(compiled.parameters())
    with trenddb.Recorder(tmp_path, compiled, optimizer, every=2) as recorder:
        train(compiled, optimizer, recorder, 3)
    assert len(graphs) == 1
    assert targets(loaded(tmp_path), "grad_unreduced", 2) == NAMES
    with pytest.warns(RuntimeWarning, match="activations of compiled modules are left out"):
        trenddb.Recorder(tmp_path / "more", compiled, activations=True).close()


def test_activations_leave_out_recomputations_evaluations_and_copies(tmp_path):
    model, _, recorder = small_job(tmp_path, activations=["0", "2"])
    with recorder:
        for _ in range(2):
            output = checkpoint(model, torch.randn(3, 4), use_reentrant=False)
            output.sum().backward()
        backward(copy.deepcopy(model))
        backward(pickle.loads(pickle.dumps(model)))
        with torch.no_grad():
            model.eval()(torch.randn(3, 4))
    db = loaded(tmp_path)
    assert targets(db, "actv") == sorted(2 * ["0.input", "0.output", "2.input", "2.output"])
    query = "SELECT metric, norm FROM trends WHERE target = '2.output' AND micro_step = 1"
    assert dict(rows(db, query)) == {"actv": norm_of(output), "actv_grad": math.sqrt(6)}


def test_the_rate_is_the_one_that_the_step_used(tmp_path):
    model, optimizer, recorder = small_job(tmp_path)
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
    for _ in range(3):
        backward(model)
        optimizer.step()
        scheduler.step()
        recorder.step()
    rates = column(loaded(tmp_path), "SELECT value FROM curves WHERE name = 'lr' ORDER BY step")
    assert rates == [0.001, 0.0005, 0.00025]


def test_logged_values_are_exact_and_taken_at_once(tmp_path):
    _, _, recorder = small_job(tmp_path)
    running = torch.tensor([1 / 3], dtype=torch.float64)
    recorder.log({'a "b"/ü': 2**53}, loss=running, lr=7, grad_norm=math.inf, odd=math.nan, no=None)
    running.zero_()
    with torch.inference_mode():
        recorder.log(tokens=torch.tensor(2**40 + 1))
    recorder.step()
    found = dict(rows(loaded(tmp_path), "SELECT name, value FROM curves"))
    assert found.pop("tokens") == 2**40 + 1
    assert found == {'a "b"/ü': 2**53, "loss": 1 / 3, "lr": 7, "grad_norm": math.inf, "odd": None}


@pytest.mark.parametrize("values", [{"x": "text"}, {"x": torch.ones(2)}, {"step": 7}, {"rank": 7}])
def test_what_cannot_be_logged_gives_a_warning(tmp_path, values):
    _, _, recorder = small_job(tmp_path)
    with pytest.warns(RuntimeWarning, match="left out"):
        recorder.log(values, loss=1)
    recorder.close()
    assert rows(loaded(tmp_path), "SELECT rank, step, name FROM curves") == [(0, 0, "loss")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"every": 0}, "every must be an integer of at least 1"),
        ({"start_step": -1}, "start_step must be"),
        ({"activations": "layers.*"}, "no module of the model is called 'layers"),
        ({"optimizer": "adam"}, "must be a torch.optim.Optimizer, not str"),
    ],
)
def test_wrong_settings_are_refused_at_once(tmp_path, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        trenddb.Recorder(tmp_path, small_model(), **options)


def test_a_closed_recorder_does_nothing(tmp_path):
    model, optimizer, recorder = small_job(tmp_path, activations=True)
    train(model, optimizer, recorder, 1)
    recorder.close()
    train(model, optimizer, recorder, 1)
    recorder.close()
    assert column(loaded(tmp_path), "SELECT step FROM trends UNION SELECT step FROM marks") == [0]
    assert not model[0].weight._post_accumulate_grad_hooks
    assert not optimizer._optimizer_step_pre_hooks
