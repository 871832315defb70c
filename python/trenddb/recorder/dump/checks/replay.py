"""Compares what an operator gave with its replay on the CPU in float64."""

import functools
import math

import torch

from trenddb.recorder.dump.checks.precision import largest, tolerance_of, widened, with_noise
from trenddb.recorder.dump.checks.rerun import NotChecked, Rerun, Tensors
from trenddb.recorder.dump.checks.results import Verdict
from trenddb.recorder.dump.nested import Place
from trenddb.recorder.dump.tensors import is_discrete

# To see how much an operator magnifies rounding, it is replayed with noise on its inputs. The noise
# is the tolerance divided by this, and the output may be off by this many times what it moved.
NOISE_MARGIN = 8
# Each pattern of noise is tried with both signs, so that a tie is broken both ways.
NOISE_PATTERNS = 3
# A result near zero, such as the gradient of a saturated softmax, may be off by this many last
# places of the operator's inputs.
INPUT_ROUNDINGS = 2
# A long sum in float32 loses its small terms. On a CPU, the norm of 60 million is off by 0.5%.
ERROR_PER_TERM = 1e-9
MOST_ERROR_OF_SUM = 0.05


def _as_real(tensor: torch.Tensor) -> torch.Tensor:
    wide = widened(tensor)
    return torch.view_as_real(wide.resolve_conj()) if wide.is_complex() else wide.double()


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.inf if part else 0.0


def _relative_error(difference: torch.Tensor, golden: torch.Tensor) -> float:
    """The norm shows an error in all elements, and the largest magnitude one in a few."""
    by_norm = _share(float(difference.norm()), float(golden.norm()))
    return max(by_norm, _share(largest(difference), largest(golden)))


class Replay:
    """One direction of one call. In a backward, the results are the gradients of the inputs."""

    def __init__(self, rerun: Rerun, precision: torch.dtype, arriving: Tensors | None) -> None:
        self._rerun = rerun
        self._precision = precision
        self._arriving = arriving
        self._tolerance = tolerance_of(precision, "forward" if arriving is None else "backward")

    def judge(self, results: Tensors) -> dict[Place, Verdict]:
        goldens = self._run(noise=0, pattern=0)
        verdicts = {
            place: self._judge(place, result, goldens[place])
            for place, result in results.items()
            if place in goldens
        }
        if not verdicts:
            raise NotChecked("it has no result to compare")
        return verdicts

    def _run(self, noise: float, pattern: int) -> Tensors:
        def change(tensor: torch.Tensor, number: int) -> torch.Tensor:
            wide = widened(tensor)
            return with_noise(wide, noise, number * NOISE_PATTERNS + pattern) if noise else wide

        return self._rerun.run(change, least_dtype=torch.float64, arriving=self._arriving)

    @functools.cached_property
    def _noisy_runs(self) -> list[Tensors]:
        noise = self._tolerance / NOISE_MARGIN
        return [self._run(size, n) for n in range(NOISE_PATTERNS) for size in (noise, -noise)]

    def _judge(self, place: Place, result: torch.Tensor, golden: torch.Tensor) -> Verdict:
        verdict = Verdict("pass", "", result.dtype, golden.dtype, tuple(result.shape))
        if result.shape != golden.shape or is_discrete(result) and not result.cpu().equal(golden):
            self._judge_mismatch(verdict, place, golden)
        elif not is_discrete(result) and result.numel():
            self._judge_numbers(verdict, place, _as_real(result), _as_real(golden))
        return verdict

    def _judge_mismatch(self, verdict: Verdict, place: Place, golden: torch.Tensor) -> None:
        """Indices, comparisons and shapes must be exact, unless rounding may have decided them."""
        if all(run[place].equal(golden) for run in self._noisy_runs):
            verdict.status, verdict.message = "error", "the result differs from the replay's"
        else:
            verdict.status, verdict.message = "warning", "the result depends on rounding or a tie"

    def _judge_numbers(
        self, verdict: Verdict, place: Place, result: torch.Tensor, golden: torch.Tensor
    ) -> None:
        """Elements whose true value is not finite in the result's type are left out."""
        is_known = golden.abs() <= torch.finfo(verdict.dtype).max
        result, golden = result[is_known], golden[is_known]
        if not result.isfinite().all():
            is_overflow = self._precision == torch.float16
            verdict.status = "warning" if is_overflow else "error"
            verdict.message = "it has a NaN or an infinity where the replay is finite"
            return
        difference = result - golden
        verdict.cosine = _share(float(result @ golden), float(result.norm() * golden.norm()))
        verdict.max_abs_err = largest(difference)
        verdict.max_rel_err = largest(difference / golden)
        verdict.error = _relative_error(difference, golden)
        verdict.tolerance = self._tolerance
        if verdict.error <= verdict.tolerance:
            return
        movement = max(self._movement(run[place], is_known, golden) for run in self._noisy_runs)
        verdict.tolerance = max(verdict.tolerance, NOISE_MARGIN * movement)
        if verdict.error <= verdict.tolerance:
            return
        verdict.message = f"off by {verdict.error:.3g}, where {verdict.tolerance:.3g} is allowed"
        terms = max(tensor.numel() for tensor in self._rerun.inputs) / result.numel()
        verdict.status = "warning"
        if verdict.tolerance >= 1:
            verdict.message += ", but its terms cancel, so the replay is only rounding too"
        elif verdict.max_abs_err <= self._rounding_of_inputs():
            verdict.message += ", but by no more than the rounding of its inputs"
        elif verdict.error <= min(terms * ERROR_PER_TERM, MOST_ERROR_OF_SUM):
            verdict.message += f", but each element is made of {terms:.0f} terms"
        else:
            verdict.status = "error"

    @staticmethod
    def _movement(noisy: torch.Tensor, is_known: torch.Tensor, golden: torch.Tensor) -> float:
        """Noise may push an input out of the function's domain, which tells nothing."""
        noisy = _as_real(noisy)
        if noisy.shape != is_known.shape:
            return 0.0
        return _relative_error((noisy[is_known] - golden).nan_to_num(0, 0, 0), golden)

    def _rounding_of_inputs(self) -> float:
        """An absolute error. It is at least the smallest normal number, as devices flush to 0."""
        given = self._rerun.inputs if self._arriving is None else self._arriving.values()
        size = max((largest(tensor) for tensor in given if not is_discrete(tensor)), default=0.0)
        limits = torch.finfo(self._precision)
        return max(INPUT_ROUNDINGS * limits.eps * size, limits.tiny)
