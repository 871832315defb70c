"""One small pair of dumps for each rule that real training runs need."""

import math

import numpy as np
import pytest
from builders import forward, tensor, write_dump
from comparing import attached, compared, divergences, summary
from support import trenddb
from tensor_builders import write_npy

LEAST_FLOAT32 = float(np.finfo(np.float32).min)
SOFTMAX = "Functional.softmax.0.forward"
LINEAR = "Functional.linear.0.forward"


def write_pair(folder, entries, steps=1, **top):
    """`entries(is_target, step)` gives the entries of one dump."""
    for name in ("target", "golden"):
        for step in range(steps):
            write_dump(folder / name, entries(name == "target", step), step, **top)
    return folder / "target", folder / "golden"


def pair(folder, entries, **options):
    return attached(folder, *write_pair(folder, entries, **options))


def call(*inputs, output, **members):
    return forward(output, input_args=list(inputs), **members)


def number(value):
    return {"type": type(value).__name__, "value": value}


def narrow(is_target, norm=1.0, **members):
    return tensor(norm, dtype="torch.bfloat16" if is_target else "torch.float32", **members)


def integers(largest, **members):
    return tensor(None, dtype="torch.int64", Max=largest, Min=0, Mean=None, **members)


def masked(largest=5.0, fill=LEAST_FLOAT32, **members):
    return tensor(math.inf, **{"Max": largest, "Min": fill, "Mean": -math.inf} | members)


def row(db, name):
    (found,) = (each for each in compared(db) if each["name"] == name)
    return found


def attention(scores, norm, is_narrow=True):
    def entries(is_target, step):
        return {
            "Torch.matmul.0.forward": call(tensor(), output=narrow(is_target and is_narrow)),
            SOFTMAX: call(scores(is_target), output=tensor(norm if is_target else 9.0)),
        }

    return entries


@pytest.mark.parametrize("fill", [LEAST_FLOAT32, -math.inf, -65504.0, -1e9, -1e4])
def test_error_behind_a_mask_is_unknown_and_not_zero(tmp_path, fill):
    db = pair(tmp_path, attention(lambda t: masked(fill=fill if t else LEAST_FLOAT32), 9.02))
    scores = row(db, f"{SOFTMAX}.input.0")
    assert (scores["verdict"], scores["error"]) == ("unchecked", None)
    assert "mask swamps" in scores["reason"]
    assert divergences(db) == []


def test_a_mask_does_not_loosen_float32(tmp_path):
    (found,) = divergences(pair(tmp_path, attention(lambda _: masked(), 9.02, is_narrow=False)))
    assert (found["op"], found["cause"]) == (SOFTMAX, "unseen")
    assert "another mask" in found["reason"]


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        (lambda t: masked(15.0 if t else 5.0), "max 15 against 5"),
        (lambda t: masked(fill=-1e4, Mean=-4000 if t else -4700), "mean -4000 against -4700"),
    ],
)
def test_what_a_mask_leaves_visible_is_compared(tmp_path, scores, words):
    (found,) = divergences(pair(tmp_path, attention(scores, 12.0)))
    assert found["cause"] == "input" and words in found["reason"]


@pytest.mark.parametrize(
    ("ours", "verdict"),
    [([5, 1], "pass"), ([5, 1.01], "unchecked"), ([5, LEAST_FLOAT32], "error")],
)
def test_a_mask_swamps_the_distance_of_elements_too(tmp_path, ours, verdict):
    sides = write_pair(
        tmp_path, lambda *_: {SOFTMAX: forward(masked(data_name="a.npy", shape=[3]))}, task="tensor"
    )
    for side, values in zip(sides, (ours, [5, 1]), strict=True):
        write_npy(side / "step0/rank0/dump_tensor_data/a.npy", [*values, LEAST_FLOAT32])
    assert [each["verdict"] for each in compared(attached(tmp_path, *sides))] == [verdict]


@pytest.mark.parametrize(
    ("ours", "theirs", "diverges"),
    [(1e-5, 1e-6, True), (-1, 3, False), (-65504.0, LEAST_FLOAT32, False), (-3e4, -2e4, True)],
)
def test_another_constant_diverges_although_rounding_hides_it(tmp_path, ours, theirs, diverges):
    def entries(is_target, step):
        constant = number(ours if is_target else theirs)
        return {"Torch.f.0.forward": call(tensor(), constant, output=narrow(is_target))}

    found = divergences(pair(tmp_path, entries))
    assert [(each["cause"], f"{ours} against {theirs}" in each["reason"]) for each in found] == [
        ("argument", True)
    ] * diverges


@pytest.mark.parametrize(
    ("op", "inputs", "cause", "words"),
    [
        ("Functional.embedding.0.forward", [integers(9), tensor()], "unseen", "other tokens"),
        (LINEAR, [tensor(), tensor(shape=[4, 4])], "unseen", "transposed weight at input.1"),
        (LINEAR, [tensor(shape=[4, 4]), tensor()], "operator", "another order"),
    ],
)
@pytest.mark.parametrize("has_checksums", [False, True])
def test_what_statistics_cannot_see_is_said(tmp_path, op, inputs, cause, words, has_checksums):
    given = [each | {"md5": "0a1b2c3d"} for each in inputs] if has_checksums else inputs
    (found,) = divergences(pair(tmp_path, lambda t, _: {op: call(*given, output=2 + t)}))
    if has_checksums:
        assert found["reason"].startswith("operator: all that it was given agrees")
    else:
        assert found["cause"] == cause and words in found["reason"] and "md5" in found["reason"]


@pytest.mark.parametrize(
    ("ours", "theirs", "norm", "diverges"),
    [
        ("GELUTanh", "GELU", 1.00003, True),
        ("GELUTanh", "GELU", 1.000001, False),
        ("GELU", "GELU", 1.00003, False),
        ("FusedMLP", "MLP", 1.00003, False),
        ("FusedMLP", "MLP", 1.1, True),
    ],
)
def test_modules_of_other_classes_in_one_place(tmp_path, ours, theirs, norm, diverges):
    def entries(is_target, step):
        key = f"Module.block.f.{ours if is_target else theirs}.forward.0"
        return {key: call(tensor(), output=norm if is_target else 1.0)}

    found = divergences(pair(tmp_path, entries))
    assert [f"class {ours} against {theirs}" in each["reason"] for each in found] == [
        True
    ] * diverges


@pytest.mark.parametrize("taker", [LINEAR, "Module.attention.Attention.forward.0"])
def test_a_fused_call_is_named_through_a_transpose(tmp_path, taker):
    fused = "Functional.scaled_dot_product_attention.0.forward"

    def entries(is_target, step):
        made = tensor(3.0000001, Max=0.7) if is_target else tensor(2.0)
        first = {fused: call(tensor(), output=tensor(3.0, Max=0.7))} if is_target else {}
        return first | {taker: call(made if taker == LINEAR else tensor(), output=made)}

    (found,) = divergences(pair(tmp_path, entries))
    assert f"it comes from {fused}" in found["reason"]


@pytest.mark.parametrize(
    ("chooser", "is_narrow", "last_norm", "origin"),
    [
        ("topk", True, 1.1, []),
        ("topk", True, 3.0, ["Torch.exp.0.forward"]),
        ("topk", False, 1.0, [LINEAR]),
        ("tanh", True, 1.0, [LINEAR]),
    ],
)
def test_rounding_may_send_a_token_to_another_expert(
    tmp_path, chooser, is_narrow, last_norm, origin
):
    def entries(is_target, step):
        scores, tokens = narrow(is_target and is_narrow), tensor(shape=[7 + is_target, 4])
        return {
            f"Torch.{chooser}.0.forward": call(scores, output=scores),
            LINEAR: call(tokens, tensor(), output=tokens),
            "Torch.exp.0.forward": call(
                tensor(1 + is_target / 1000), output=last_norm if is_target else 1.0
            ),
        }

    assert [each["op"] for each in divergences(pair(tmp_path, entries))] == origin


@pytest.mark.parametrize(
    ("step_of_change", "norm", "verdict"),
    [(1, 1.0, "warning"), (0, 1.0, "error"), (1, 2.0, "error")],
)
def test_a_weight_that_drifts_to_no_effect(tmp_path, step_of_change, norm, verdict):
    def entries(is_target, step):
        differs = is_target and step == step_of_change
        bias = tensor(2.0 if differs else 1.0)
        return {LINEAR: call(tensor(), tensor(), bias, output=norm if differs else 1.0)}

    rows = compared(pair(tmp_path, entries, steps=2))
    biases = [each["verdict"] for each in rows if each["name"] == f"{LINEAR}.input.2"]
    assert biases[step_of_change] == verdict


@pytest.mark.parametrize(("norm", "verdict"), [(1e-7, "warning"), (1e-2, "error")])
def test_a_lone_bias_whose_gradient_is_only_rounding(tmp_path, norm, verdict):
    """The terms of its sum have the norm 1, and the two runs' sums differ by half."""

    def entries(is_target, step):
        terms = [tensor(shape=[32, 16])]
        size = norm * (1.5 if is_target else 1)
        bias = tensor(size, shape=[16], Max=size / 2, Min=-size / 2, Mean=0.0)
        return {
            "Module.fc.Linear.backward.0": {"input": terms, "output": terms},
            "Module.fc.Linear.parameters_grad.0": {"bias": [bias]},
        }

    assert [each["verdict"] for each in compared(pair(tmp_path, entries))][-1] == verdict


def test_the_set_up_comes_first(tmp_path):
    def entries(t, step):
        weights = {"weight": tensor(1.0 + t), "bias": tensor(shape=[4 + t])}
        keywords = {"approximate": number("tanh")} if t else {}
        return {
            **{f"Torch.add.{i}.forward": call(number(2 + t), output=narrow(t)) for i in range(3)},
            "Functional.gelu.0.forward": call(tensor(), output=1, input_kwargs=keywords),
            f"Module.norm.{'Fused' if t else 'Norm'}.forward.0": forward(*[1] * (1 + t)),
            "Module.head.Linear.forward.0": call(tensor(), output=1 + t, parameters=weights),
        }

    sides = write_pair(tmp_path, entries, steps=2)
    setup = summary(*sides)["setup"]
    assert [(each["kind"], each["target"], each["golden"], each["count"]) for each in setup] == [
        ("argument", "3", "2", 3),
        ("argument", "tanh", "nothing", 1),
        ("class", "Fused", "Norm", 1),
        ("dtype", "bfloat16", "float32", 3),
        ("shape", "[5]", "[4]", 1),
        ("weight", "norm 2", "norm 1", 1),
    ]
    assert trenddb("compare", *sides).stdout.splitlines()[:2] == [
        "The set-up differs (target against golden):",
        "  argument: 3 against 2 at Torch.add.0.forward.input.0, and 2 more like it",
    ]
    assert summary(sides[0], sides[0])["setup"] == []


def test_the_set_up_lists_a_few_of_each_kind(tmp_path):
    def entries(t, step):
        return {f"Torch.add.{i}.forward": call(number(i + t), output=1) for i in range(8)}

    result = summary(*write_pair(tmp_path, entries))
    assert (len(result["setup"]), result["more_setup"]) == (5, 3)
