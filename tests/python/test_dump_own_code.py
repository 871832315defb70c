"""Dumps and checks of what a job brings itself: replaced functions and its own backwards."""

import pytest
import torch
import torch.nn.functional as F
from dump_support import dumping
from recorder_support import loaded_cleanly
from support import rows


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
