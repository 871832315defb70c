"""The replay and the perturbed rerun, on single operators."""

import pytest
import torch
import torch.nn.functional as F
from dump_support import dumping, read
from recorder_support import loaded_cleanly
from support import column, rows
from torch.utils._python_dispatch import TorchDispatchMode


@torch.library.custom_op("planted::double", mutates_args=())
def double(x: torch.Tensor, wrong: int, factor: float) -> torch.Tensor:
    """Its first `wrong` elements are off by `factor`, except in float64."""
    result = x * 2
    if x.dtype != torch.float64:
        result[:wrong] *= factor
    return result


def statuses(folder, api):
    return column(
        loaded_cleanly(folder), "SELECT status FROM api_checks WHERE api = ? ORDER BY rowid", api
    )


def randn(*shape, dtype=torch.float32):
    generator = torch.Generator().manual_seed(0)
    return torch.randn(shape, generator=generator).to(dtype).requires_grad_()


@pytest.mark.parametrize(
    ("dtype", "wrong", "factor", "status"),
    [
        (torch.float32, 1000, 1.00001, "pass"),
        (torch.float32, 1000, 1.001, "error"),
        (torch.float32, 1, 1.01, "error"),
        (torch.float32, 1, torch.nan, "error"),
        (torch.bfloat16, 1000, 1.01, "pass"),
        (torch.bfloat16, 1000, 1.1, "error"),
        (torch.float16, 1, torch.inf, "warning"),
    ],
)
def test_an_error_is_judged_by_its_type(tmp_path, dtype, wrong, factor, status):
    x = torch.linspace(1, 2, 1000, dtype=dtype)
    with dumping(tmp_path, replay=True):
        double(x, wrong, factor)
    assert statuses(tmp_path, "Custom.planted.double.0") == [status]


def test_the_details_have_the_metrics(tmp_path):
    x = torch.tensor([3.0, 4.0])
    with dumping(tmp_path, replay=True):
        double(x, 1, 1.5)
    query = "SELECT dtype, golden_dtype, shape, max_abs_err, max_rel_err, cosine"
    (found,) = rows(loaded_cleanly(tmp_path), f"{query} FROM api_check_outputs")
    cosine = pytest.approx((9 * 6 + 8 * 8) / (145**0.5 * 10))
    assert found == ("torch.float32", "torch.float64", "[2]", 3, 0.5, cosine)


def in_autocast(function):
    with torch.autocast("cpu"):
        return function()


def shared_weight():
    weight = randn(8, 8)
    return in_autocast(lambda: F.linear(F.linear(randn(2, 8), weight), weight))


def view_changed_later():
    y = F.linear(randn(2, 3, 8), randn(8, 8), randn(8))
    return y.sum() + y.relu_()


def changed_view():
    y = randn(4, 4).clone()
    return y[0].mul_(3) + y


SURE = 30 * torch.eye(4)
DELICATE = {
    "cancelling sum": lambda: (lambda x: (x - x.mean()).sum())(randn(5000) + 100),
    "large mean": lambda: F.layer_norm(randn(4, 64) + 1e4, (64,)),
    "constant result": lambda: F.layer_norm(randn(4, 1), (1,)),
    "saturated loss": lambda: F.cross_entropy(randn(4, 4) + SURE / 2, torch.arange(4)),
    "saturated tanh": lambda: (randn(50, dtype=torch.bfloat16) + 6).tanh(),
    "masked row": lambda: F.scaled_dot_product_attention(
        *[randn(1, 1, 4, 8)] * 3, attn_mask=torch.full((4, 4), -1e9)
    ),
    "ties": lambda: randn(64, 64, dtype=torch.bfloat16).round().relu().topk(20)[0],
    "rounded bound": lambda: randn(1) * (torch.full((4,), 0.1, dtype=torch.bfloat16) > 0.1),
    "underflow": lambda: randn(50, dtype=torch.float16) * 1e-7,
    "long norm": lambda: randn(1) * torch.full((2_000_000,), 0.1).norm(),
    "narrow inside": lambda: in_autocast(lambda: torch.nn.GRU(8, 8)(randn(3, 8))[0]),
    "complex": lambda: torch.fft.fft(randn(16)).abs(),
    "shared weight": shared_weight,
    "view changed later": view_changed_later,
    "changed view": changed_view,
}


@pytest.mark.parametrize("name", DELICATE)
def test_a_right_operator_is_no_error(tmp_path, name):
    torch.manual_seed(0)
    with dumping(tmp_path, replay=True):
        result = DELICATE[name]()
        result.backward(torch.rand_like(result))
    db = loaded_cleanly(tmp_path)
    query = "SELECT op, message FROM api_checks WHERE status = 'error' OR message LIKE '%failed%'"
    assert rows(db, query) == []
    assert "backward" in column(db, "SELECT direction FROM api_checks WHERE status <> 'SKIP'")


class ReversedWrites(TorchDispatchMode):
    """Stands in for a device that takes the values of `index_copy` in another order."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        if func is torch.ops.aten.index_copy.default:
            args = (*args[:3], args[3].flip(0))
        return func(*args, **(kwargs or {}))


@pytest.mark.parametrize(("places", "status"), [([0, 0], "warning"), ([0, 1], "error")])
def test_either_write_to_one_place_may_win(tmp_path, places, status):
    with ReversedWrites(), dumping(tmp_path, replay=True):
        torch.zeros(2).index_copy(0, torch.tensor(places), torch.tensor([1.0, 2.0]))
    assert statuses(tmp_path, "Tensor.index_copy.0") == [status]


def test_what_cannot_be_replayed_is_skipped_with_its_reason(tmp_path):
    x, sparse, generator = torch.ones(4), torch.ones(4).to_sparse(), torch.Generator()
    with dumping(tmp_path, replay=True):
        F.dropout(x, 0.5)
        F.dropout(x, 0.5, training=False)
        x.clone().exponential_(generator=generator)
        torch.empty_like(x)
        sparse.abs()
    assert rows(loaded_cleanly(tmp_path), "SELECT api, status, message FROM api_checks") == [
        ("Functional.dropout.0", "SKIP", "forward: it is random"),
        ("Functional.dropout.1", "pass", None),
        ("Tensor.clone.0", "pass", None),
        ("Tensor.exponential_.0", "SKIP", "forward: it is random"),
        ("Torch.empty_like.0", "SKIP", "forward: its result is unwritten memory"),
        ("Tensor.abs.0", "SKIP", "forward: it has a tensor of the kind sparse"),
    ]
    assert read(tmp_path, "dump.json")["skipped"]["checks, since it is random"] == 2


def movements(folder):
    query = "SELECT op, perturbation, output_index, max_rel FROM free_benchmark ORDER BY rowid"
    return rows(loaded_cleanly(folder), query)


def test_a_flipped_bit_shows_a_difference_of_near_neighbours(tmp_path):
    """1 and 1 + 3 places become 1 + 1 and 1 + 2 places, so a third of the difference is left."""
    a, b = torch.tensor([1 + 3 * 2.0**-23]), torch.tensor([1.0])
    with dumping(tmp_path, perturb=["bit_noise"]):
        torch.add(a, b)
        torch.sub(a, b)
    assert movements(tmp_path) == [("Torch.sub.0.forward", "bit_noise", 0, pytest.approx(2 / 3))]


def test_noise_shows_an_operator_that_magnifies_it(tmp_path):
    x = (randn(100) + 1e6).detach().requires_grad_()
    with dumping(tmp_path, perturb=["add_noise"]):
        x.log().sum().backward()
        x.sin().sum().backward()
    assert [op for op, *_ in movements(tmp_path)] == [
        "Tensor.sin.0.forward",
        "Tensor.sin.0.backward",
    ]


def test_higher_precision_shows_a_kernel_that_is_wrong_in_16_bits(tmp_path):
    """Adding 1 to 256 changes nothing in bfloat16."""
    ones, places = torch.ones(1024, dtype=torch.bfloat16), torch.zeros(1024, dtype=torch.long)
    with dumping(tmp_path, perturb=["improve_precision"]):
        ones.sum()
        torch.zeros(1, dtype=torch.bfloat16).index_put_((places,), ones, accumulate=True)
    assert movements(tmp_path) == [("Tensor.index_put_.0.forward", "improve_precision", 0, 0.75)]
