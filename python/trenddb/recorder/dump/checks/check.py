"""Takes one call of an operator through the checks, forward and backward, or says why not."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import torch

from trenddb.recorder.dump.checks.perturbed import moved_results
from trenddb.recorder.dump.checks.precision import TOLERANCES, coarsest, precision_of_float32
from trenddb.recorder.dump.checks.replay import Replay
from trenddb.recorder.dump.checks.rerun import NotChecked, Rerun, Tensors
from trenddb.recorder.dump.checks.results import Results, Verdict
from trenddb.recorder.dump.names import REARRANGING, bare_name
from trenddb.recorder.dump.nested import Place, dotted
from trenddb.recorder.dump.options import Options
from trenddb.recorder.dump.tensors import is_discrete, why_unreadable

# A pattern of names, such as `Torch.svd`, and why those operators are not run again.
UNCHECKED = {
    r"^Distributed\.|all_?(reduce|gather|to_?all)|reduce_scatter|\.(send|recv)": "it communicates",
    r"empty|\.(resize_|resize_as_|set_|new)$": "its result is unwritten memory",
    r"\.(rand\w*|normal_?|uniform_|bernoulli_?|multinomial|poisson)$": "it is random",
    r"\.(nextafter_?|nan_to_num_?|frexp|pinv|pinverse|matrix_rank)$": "it depends on the type",
    r"\.(svd|eig|eigh|eigvals|qr|lu\w*|lstsq)$": "it has several right results",
    r"\.(apply_|map_|map2_)$": "it calls the job's own function",
}
# These return indices, and any of several equal elements is a right choice.
CHOOSING = re.compile(r"\.(arg)?(sort|max|min)$|\.(topk|kthvalue|mode|(nan)?median|cum(max|min))$")
# Where these are given one index twice, either write may win.
SCATTERING = re.compile(r"\.(__setitem__|(scatter|index_put|index_copy|put)_?)$")


def why_unchecked(name: str) -> str | None:
    return next((why for pattern, why in UNCHECKED.items() if re.search(pattern, name)), None)


def _require_plain(tensors: Iterable[torch.Tensor]) -> None:
    for tensor in tensors:
        kind = why_unreadable(tensor) or ("sparse" if tensor.layout != torch.strided else None)
        if kind is None and not is_discrete(tensor) and tensor.dtype.to_real() not in TOLERANCES:
            kind = str(tensor.dtype)
        if kind is not None:
            raise NotChecked(f"it has a tensor of the kind {kind}")


def _has_exact_ties(tensor: torch.Tensor) -> bool:
    return is_discrete(tensor) or int(((tensor == 0) | tensor.isinf()).sum()) > 1


def _repeats_index(tensor: torch.Tensor) -> bool:
    return tensor.dtype == torch.int64 and len(torch.unique(tensor)) < tensor.numel()


def _autocast_types() -> dict[str, torch.dtype]:
    devices = ("cpu", "cuda", "xpu", torch._C._get_privateuse1_backend_name())
    return {d: torch.get_autocast_dtype(d) for d in devices if torch.is_autocast_enabled(d)}


class Check:
    """Is made in the job's own autocast state. Its methods are part of the recorder's own work."""

    def __init__(self, api: str, options: Options, results: Results) -> None:
        self._api = api
        self._name = api.rpartition(".")[0]
        self._options = options
        self._results = results
        self._autocast_types = _autocast_types()
        self._rerun: Rerun | None = None
        self._reason = ""  # why the next direction is not checked
        self._precision = torch.float64
        self._input_ids: set[int] = set()
        self._views: list[tuple[torch.Tensor, int]] = []  # outputs, with their versions

    def keep_inputs(
        self,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        inputs: Tensors,
    ) -> None:
        try:
            if why := why_unchecked(self._name):
                raise NotChecked(why)
            is_gather = self._name == "Tensor.__getitem__" and len(inputs) > 1
            if not inputs or bare_name(self._name) in REARRANGING and not is_gather:
                raise NotChecked("it computes nothing from a tensor")
            _require_plain(inputs.values())
            self._rerun = Rerun(function, args, kwargs, inputs)
            self._input_ids = {id(tensor) for tensor in inputs.values()}
        except NotChecked as reason:
            self._reason = str(reason)

    def forward(self, outputs: Tensors, has_dependent_outputs: bool = False) -> None:
        self._attempt("forward", lambda rerun: self._forward(rerun, outputs, has_dependent_outputs))

    def backward(self, arriving: Tensors, leaving: Tensors) -> None:
        self._attempt("backward", lambda rerun: self._backward(rerun, arriving, leaving))

    def _attempt(self, direction: str, check: Callable[[Rerun], None]) -> None:
        if self._rerun is not None and not self._reason:
            try:
                check(self._rerun)
                return
            except NotChecked as reason:
                self._reason = str(reason)
            except Exception as error:  # it may have no kernel for the CPU, or for float64
                self._reason = f"it failed: {error}".partition("\n")[0]
        self._rerun = None
        self._results.skip(self._api, direction, self._reason, self._options.replay)

    def _forward(self, rerun: Rerun, outputs: Tensors, has_dependent_outputs: bool) -> None:
        _require_plain(outputs.values())
        self._precision = self._precision_of(rerun, outputs)
        self._run(rerun, outputs, None)
        self._prepare_backward(outputs, has_dependent_outputs)

    def _backward(self, rerun: Rerun, arriving: Tensors, leaving: Tensors) -> None:
        if not arriving or any(view._version != version for view, version in self._views):
            raise NotChecked("its output is a view that was changed in place")
        _require_plain([*arriving.values(), *leaving.values()])
        self._run(rerun, leaving, arriving)

    def _precision_of(self, rerun: Rerun, outputs: Tensors) -> torch.dtype:
        """Between float32 tensors an operator may compute in less, as a GRU does in autocast."""
        precision = coarsest(tensor.dtype for tensor in (*rerun.inputs, *outputs.values()))
        if precision != torch.float32:
            return precision
        autocast = self._autocast_types.get(rerun.device.type)
        if autocast is not None and rerun.is_changed_by(autocast):
            return autocast
        return precision_of_float32(bare_name(self._name), rerun.device)

    def _prepare_backward(self, outputs: Tensors, has_dependent_outputs: bool) -> None:
        """The gradients that are seen must be those of this call alone."""
        views = [tensor for tensor in outputs.values() if tensor.grad_fn and tensor._is_view()]
        self._views = [(view.detach(), view._version) for view in views]
        if has_dependent_outputs:
            self._reason = "one of its outputs is computed from another"
        elif any(id(view) in self._input_ids for view in views):
            self._reason = "it changes a view in place"

    def _run(self, rerun: Rerun, results: Tensors, arriving: Tensors | None) -> None:
        direction = "forward" if arriving is None else "backward"
        if self._options.replay:
            verdicts = Replay(rerun, self._precision, arriving).judge(results)
            self._excuse_ties(rerun.inputs[0], results, verdicts)
            self._excuse_repeated_indices(rerun.inputs[1:], verdicts)
            places = {dotted(place): verdict for place, verdict in verdicts.items()}
            self._results.add_replay(self._api, direction, places)
        autocast = self._autocast_types.get(rerun.device.type)
        for kind in self._options.perturb:
            for moved in moved_results(rerun, kind, self._precision, autocast, results, arriving):
                self._results.add_movement(self._api, direction, kind, *moved)

    def _excuse_ties(
        self, candidates: torch.Tensor, results: Tensors, verdicts: dict[Place, Verdict]
    ) -> None:
        """Noise breaks no tie between integers, zeros or masked scores.

        Other indices also send the gradient elsewhere, so the backward cannot be compared.
        """
        for place, verdict in verdicts.items():
            if verdict.status == "pass" or not is_discrete(results[place]):
                continue
            self._reason = "its replay chose other elements"
            if CHOOSING.search(self._name) and _has_exact_ties(candidates):
                verdict.status, verdict.message = "warning", "its indices may depend on a tie"

    def _excuse_repeated_indices(
        self, arguments: list[torch.Tensor], verdicts: dict[Place, Verdict]
    ) -> None:
        failed = [verdict for verdict in verdicts.values() if verdict.status == "error"]
        if failed and SCATTERING.search(self._name) and any(map(_repeats_index, arguments)):
            for verdict in failed:
                verdict.status = "warning"
                verdict.message += ", but it may write to one place twice"
