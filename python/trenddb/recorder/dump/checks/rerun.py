"""Calls an operator again on copies of its inputs, so that the job cannot notice."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.utils import _pytree as pytree

from trenddb.recorder.dump.nested import Place, as_outputs, tensors_in
from trenddb.recorder.dump.replaced import Function, Replacement

Tensors = dict[Place, torch.Tensor]
Change = Callable[[torch.Tensor, int], torch.Tensor]  # is given a tensor and a number for it


class NotChecked(Exception):
    """Its text is the reason."""


def _random_states(device: torch.device) -> list[torch.Tensor]:
    on_device = [] if device.type == "cpu" else [getattr(torch, device.type).get_rng_state(device)]
    return [torch.get_rng_state(), *on_device]


@contextlib.contextmanager
def _without_randomness(device: torch.device) -> Iterator[None]:
    """Whether dropout or attention draws numbers depends on its arguments, so this looks."""
    before = _random_states(device)
    try:
        yield
    finally:
        has_drawn = not all(map(torch.equal, before, _random_states(device)))
        if has_drawn:
            torch.set_rng_state(before[0])
            for state in before[1:]:
                getattr(torch, device.type).set_rng_state(state, device)
    if has_drawn:
        raise NotChecked("it is random")


def _own_saved_tensors() -> contextlib.AbstractContextManager[None]:
    """Activation checkpointing would take the rerun's saved tensors for the job's."""
    return torch.autograd.graph.saved_tensors_hooks(torch.Tensor.detach, lambda tensor: tensor)


class Rerun:
    """Keeps the inputs on the host, as they were before the call."""

    def __init__(
        self,
        function: Function,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        places: Tensors,
    ) -> None:
        leaves, self._nesting = pytree.tree_flatten((args, kwargs))
        if any(isinstance(leaf, torch.Generator) for leaf in leaves):
            raise NotChecked("it is random")
        tensors = {id(leaf): leaf for leaf in leaves if isinstance(leaf, torch.Tensor)}
        numbers = {identity: number for number, identity in enumerate(tensors)}
        self._function = function
        self._leaves = [None if id(leaf) in tensors else leaf for leaf in leaves]
        self._slots = {i: numbers[id(leaf)] for i, leaf in enumerate(leaves) if id(leaf) in tensors}
        self._numbers = {place: numbers[id(t)] for place, t in places.items() if id(t) in tensors}
        self._devices = [tensor.device for tensor in tensors.values()]
        self._needs_gradient = [tensor.requires_grad for tensor in tensors.values()]
        self.inputs = [tensor.detach().to("cpu", copy=True) for tensor in tensors.values()]
        self.device = max(self._devices, key=lambda device: device.type != "cpu")

    def run(
        self,
        change: Change,
        *,
        on_device: bool = False,
        least_dtype: torch.dtype | None = None,
        autocast: torch.dtype | None = None,
        arriving: Tensors | None = None,
    ) -> Tensors:
        """Returns the outputs, or with `arriving` the gradients of the inputs.

        `change` makes each tensor that the rerun takes, and may return its argument. Arguments
        that name a narrower floating-point type than `least_dtype` are replaced by it. Unless it is
        `on_device`, a function that the job has replaced gives way to PyTorch's own.
        """
        function = self._function
        if isinstance(function, Replacement) and not on_device:
            function = function.original()
        device = self.device if on_device else torch.device("cpu")
        inputs = [change(tensor, number).detach() for number, tensor in enumerate(self.inputs)]
        if on_device:
            inputs = [tensor.to(own) for tensor, own in zip(inputs, self._devices, strict=True)]
        with (
            _without_randomness(device),
            _own_saved_tensors(),
            torch.set_grad_enabled(arriving is not None),
        ):
            for tensor, needs_gradient in zip(inputs, self._needs_gradient, strict=True):
                tensor.requires_grad_(needs_gradient and arriving is not None)
            with torch.autocast(device.type, autocast, autocast is not None, cache_enabled=False):
                outputs = self._call(function, [tensor.clone() for tensor in inputs], least_dtype)
            if arriving is None:
                return outputs
            return self._gradients(inputs, outputs, arriving, change)

    def is_changed_by(self, autocast: torch.dtype) -> bool:
        plain, cast = (
            self.run(lambda tensor, number: tensor, on_device=True, autocast=dtype).values()
            for dtype in (None, autocast)
        )
        return not all(map(torch.equal, plain, cast))

    def _call(
        self, function: Function, tensors: list[torch.Tensor], least_dtype: torch.dtype | None
    ) -> Tensors:
        leaves = list(self._leaves)
        for i, leaf in enumerate(leaves):
            if i in self._slots:
                leaves[i] = tensors[self._slots[i]]
            elif least_dtype and isinstance(leaf, torch.dtype) and leaf.is_floating_point:
                leaves[i] = torch.promote_types(leaf, least_dtype)
        args, kwargs = pytree.tree_unflatten(leaves, self._nesting)
        result = function(*args, **kwargs)
        return tensors_in(args[:1] if result is None else as_outputs(result))

    def _gradients(
        self, inputs: list[torch.Tensor], outputs: Tensors, arriving: Tensors, change: Change
    ) -> Tensors:
        roots = [outputs[place] for place in arriving]
        given = [
            change(gradient.cpu(), len(inputs) + i).to(root)
            for i, (gradient, root) in enumerate(zip(arriving.values(), roots, strict=True))
        ]
        wanted = {place: inputs[n] for place, n in self._numbers.items() if inputs[n].requires_grad}
        found = torch.autograd.grad(roots, list(wanted.values()), given, allow_unused=True)
        return {place: one for place, one in zip(wanted, found, strict=True) if one is not None}
