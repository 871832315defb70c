"""Dumps and checks of what a job brings itself: replaced functions and its own backwards."""

import pytest
import torch
import torch.nn.functional as F
from dump_support import dumping
from recorder_support import loaded_cleanly
from support import rows
from torch.utils.checkpoint import checkpoint


def randn(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0)).requires_grad_()


def checks(folder, api):
    query = "SELECT direction, status FROM api_checks WHERE api = ? ORDER BY rowid"
    return rows(loaded_cleanly(folder), query, api)


def subjects(folder):
    return [finding["subject"] for finding in loaded_cleanly(folder).diagnose()]


def scaled(function, factor):
    return lambda *args, **kwargs: function(*args, **kwargs) * factor


@pytest.mark.parametrize(
    ("space", "name", "arguments", "api"),
    [
        (F, "gelu", (), "Functional.gelu.0"),
        (F, "layer_norm", ((8,),), "Functional.layer_norm.0"),
        (torch, "tanh", (), "Torch.tanh.0"),
    ],
)
@pytest.mark.parametrize("factor", [1, 1.05])
def test_a_replaced_function_is_held_to_pytorchs(
    tmp_path, monkeypatch, space, name, arguments, api, factor
):
    x, weights = randn(4, 8), torch.arange(8.0)
    replacement = scaled(getattr(space, name), factor)
    monkeypatch.setattr(space, name, replacement)
    with dumping(tmp_path, replay=True, perturb=["bit_noise"]):
        y = getattr(space, name)(x, *arguments)
        (y * weights).sum().backward()
    assert getattr(space, name) is replacement
    assert y.equal(replacement(x, *arguments))
    status = "pass" if factor == 1 else "error"
    assert checks(tmp_path, api) == [("forward", status), ("backward", status)]
    assert subjects(tmp_path) == ([] if factor == 1 else [f"{api}.forward"])
    assert rows(loaded_cleanly(tmp_path), "SELECT op FROM free_benchmark") == []


def test_a_function_that_is_replaced_within_the_block_is_applied_once(tmp_path, monkeypatch):
    x = torch.tensor([-1.0, 3.0])
    with dumping(tmp_path) as dump:
        monkeypatch.setattr(F, "relu", scaled(F.relu, 2))
        y = F.relu(x)
    assert y.tolist() == [0, 6]
    assert list(dump) == ["Functional.relu.0.forward", "Tensor.__mul__.0.forward"]


def test_a_dump_leaves_pytorchs_own_functions_alone(tmp_path):
    before = {**vars(torch)}, {**vars(F)}
    with dumping(tmp_path):
        for space, functions in zip((torch, F), before, strict=True):
            assert [name for name in functions if vars(space)[name] is not functions[name]] == []


def custom(forward, backward):
    """`backward` is given the gradient and the input."""

    class Mine(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.save_for_backward(x)
            return forward(x)

        @staticmethod
        def backward(context, gradient):
            return backward(gradient, *context.saved_tensors)

    return Mine.apply


def silu(x):
    return x * x.sigmoid()


def silu_slope(x):
    return x.sigmoid() * (1 + x * (1 - x.sigmoid()))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(("slope", "status"), [(silu_slope, "pass"), (torch.sigmoid, "error")])
def test_a_backward_is_held_to_the_derivative_of_its_forward(tmp_path, dtype, slope, status):
    calls = []
    apply = custom(lambda x: calls.append(x) or silu(x), lambda g, x: g * slope(x))
    x = randn(4, 8).to(dtype)
    with dumping(tmp_path, replay=True):
        apply(x).sum().backward()
    assert len(calls) == 1
    assert checks(tmp_path, "Custom.Mine.0") == [("forward", "pass"), ("backward", status)]
    assert subjects(tmp_path) == ([] if status == "pass" else ["Custom.Mine.0.backward"])


class InPlaceWithConstants(torch.autograd.Function):
    @staticmethod
    def forward(context, factor, x, y):
        context.factor = factor
        context.save_for_backward(y)
        context.mark_dirty(x)
        x[0] = 0
        return x.mul_(factor), y.exp()

    @staticmethod
    def backward(context, of_x, of_y):
        of_x = of_x * context.factor
        of_x[0] = 0
        return None, of_x, of_y * context.saved_tensors[0].exp()


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_function_of_several_inputs_and_outputs(tmp_path, is_shared):
    x = randn(4)
    with dumping(tmp_path, replay=True):
        sum(InPlaceWithConstants.apply(3, x * 2, x if is_shared else randn(4))).sum().backward()
    found = checks(tmp_path, "Custom.InPlaceWithConstants.0")
    assert found == [("forward", "pass"), ("backward", "pass")]


def own_kernel(x):
    result = torch.zeros_like(x)
    result.numpy()[:] = x.detach().numpy() * 2
    return result + x


OUTSIDE = torch.full((8,), 2.0)
NO_DERIVATIVE = {
    "gradient reversal": (lambda x: x.view_as(x), lambda g, x: -g),
    "straight through": (lambda x: (x * 4).round() / 4, lambda g, x: g),
    "threshold": (lambda x: (x > 0).float(), lambda g, x: g),
    "narrow and back": (lambda x: x.to(torch.int8).float() + 0 * x, lambda g, x: g),
    "dropout": (lambda x: F.dropout(x), lambda g, x: g),
    "own kernel": (own_kernel, lambda g, x: g * 3),
    "outside tensor": (lambda x: x * OUTSIDE, lambda g, x: g * OUTSIDE),
    "detached": (lambda x: x * x.detach(), lambda g, x: g * 2 * x),
    "noisy backward": (silu, lambda g, x: g + torch.randn_like(g)),
}


@pytest.mark.parametrize("name", NO_DERIVATIVE)
def test_a_backward_that_no_derivative_can_judge_is_skipped(tmp_path, name):
    def gradient():
        torch.manual_seed(0)
        x = randn(8)
        custom(*NO_DERIVATIVE[name])(x).sum().backward()
        return torch.cat([x.grad, torch.rand(1)])

    with dumping(tmp_path, replay=True):
        recorded = gradient()
    assert recorded.equal(gradient())
    assert checks(tmp_path, "Custom.Mine.0")[-1][1] == "SKIP"
    assert subjects(tmp_path) == []


@pytest.mark.parametrize("is_reentrant", [False, True])
def test_a_function_within_a_checkpoint(tmp_path, is_reentrant):
    apply = custom(silu, lambda g, x: g * silu_slope(x))
    with dumping(tmp_path, replay=True):
        checkpoint(lambda x: apply(x).sin(), randn(8), use_reentrant=is_reentrant).sum().backward()
    query = "SELECT status FROM api_checks WHERE op GLOB 'Custom.Mine.*.backward'"
    assert rows(loaded_cleanly(tmp_path), query) == [("pass",)]
    assert subjects(tmp_path) == []
