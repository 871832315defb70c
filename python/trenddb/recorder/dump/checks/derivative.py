"""Checks the backward of a custom autograd.Function against the derivative of its forward.

The job's own methods are never called again, since they may communicate, keep state, or hand a
pointer to a kernel. The operators that the forward called are replayed, with autograd on.
"""

import contextlib
import dataclasses
import re
import threading
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch.autograd.function import _SingleLevelFunction
from torch.overrides import TorchFunctionMode

from trenddb.recorder.dump.backward import Backward
from trenddb.recorder.dump.checks.check import Check, why_unchecked
from trenddb.recorder.dump.checks.replay import Replay
from trenddb.recorder.dump.checks.rerun import NotChecked, Rerun, Tensors
from trenddb.recorder.dump.checks.tape import Tape
from trenddb.recorder.dump.graph import Boundary, Subgraph
from trenddb.recorder.dump.nested import as_outputs, tensors_in, tensors_of_call
from trenddb.recorder.dump.replaced import Function, is_innermost
from trenddb.recorder.dump.step import Call, Step

# The backward of a function with one of these is an estimate on purpose, as in quantization.
STEPWISE = re.compile(r"\.(round|floor|ceil|trunc|sign|sgn|heaviside|fake_quantize\w*)_?$")


class DerivativeCheck(Check):
    def note_calls(self, names: Iterable[str]) -> None:
        """Is given the names of what the forward or the backward has called."""
        for name in names:
            if why_unchecked(name) or STEPWISE.search(name):
                self._reason = self._reason or f"it calls {name}"

    def _forward(self, rerun: Rerun, outputs: Tensors, has_dependent_outputs: bool) -> None:
        """The forward's operators have their own checks, so a fault here is that of the tape."""
        for output in outputs.values():
            if any(given.to(output.dtype).equal(output.cpu()) for given in rerun.inputs):
                raise NotChecked("it returns its input, so its backward is all that it is for")
        verdicts = Replay(rerun, self._precision_of(rerun, outputs), None).judge(outputs)
        if any(verdict.status != "pass" for verdict in verdicts.values()):
            raise NotChecked("its operators alone do not give its result")
        super()._forward(rerun, outputs, has_dependent_outputs)


class Derivatives:
    """Is told of each operator, and puts it on the tape of the thread's running function."""

    def __init__(self, step: Step, mode: TorchFunctionMode) -> None:
        self._step = step
        self._mode = mode
        self._tapes: dict[int, Tape] = {}  # by thread

    @contextlib.contextmanager
    def attached(self) -> Iterator[None]:
        """Function.apply() passes each call on to this base, even if it was bound long before."""
        base: Any = _SingleLevelFunction
        if "apply" in vars(base):  # another recorder's block is open
            yield
            return
        base.apply = classmethod(self._apply)
        try:
            yield
        finally:
            del base.apply

    def note(self, function: Function, args: Any, kwargs: Any, result: Any) -> None:
        if tape := self._tapes.get(threading.get_ident()):
            tape.add(function, args, kwargs, result)

    def _apply(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        step, thread = self._step, threading.get_ident()
        apply = super(_SingleLevelFunction, function).apply  # type: ignore[misc]
        is_seen = torch.is_grad_enabled() and is_innermost(self._mode) and step.is_recording()
        if not is_seen or thread in self._tapes:
            return apply(*args, **kwargs)
        call = step.enter_forward(f"Custom.{function.__name__}")
        if not call.is_selected:
            return apply(*args, **kwargs)

        options = dataclasses.replace(step.options, perturb=())
        check = DerivativeCheck(f"{call.name}.{call.number}", options, step.results)
        with step.own_work(call.key):
            inputs = tensors_of_call(args, kwargs)
            boundary = Boundary(inputs)
            tape = Tape(inputs.values())
            check.keep_inputs(lambda *given: tape.run(given), tuple(inputs.values()), {}, inputs)
            self._tapes[thread] = tape
        if thread not in self._tapes:  # the recorder has failed
            return apply(*args, **kwargs)

        first_call = len(step.forward_names)
        try:
            result = apply(*args, **kwargs)
        finally:
            del self._tapes[thread]
        with step.own_work(call.key):
            tape.end(result)
            outputs = tensors_in(as_outputs(result))
            graph = boundary.subgraph(outputs)
            if graph.entries:
                check.note_calls(step.forward_names[first_call:])
                check.forward(outputs)
                FunctionBackward(step, call, graph, check)
        return result


class FunctionBackward(Backward):
    """It has no entry in the dump, where the operators that it calls stand for it."""

    def __init__(self, step: Step, forward: Call, graph: Subgraph, check: DerivativeCheck) -> None:
        super().__init__(step, forward, graph)
        self._check: DerivativeCheck | None = check
        self._first_call = 0

    def _begin(self) -> Call:
        self._first_call = len(self.step.forward_names)
        return super()._begin()

    def write(self, call: Call) -> None:
        check, self._check = self._check, None
        if check is not None:
            check.note_calls(self.step.forward_names[self._first_call :])
            check.backward(self.arriving, self.leaving)
