"""Walks the lists, dicts, named tuples and dataclasses in which calls pass their tensors."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import torch

Place = tuple[int | str, ...]  # the indices and keys that lead to a value

# A longer list of plain values, such as one of tokens, is data and no set of arguments.
LONGEST_PLAIN_LIST = 256


def _is_list(value: Any) -> bool:
    if not isinstance(value, list | tuple) or isinstance(value, torch.Size):
        return False
    return len(value) <= LONGEST_PLAIN_LIST or not isinstance(value[0], int | float | str)


def _named_members(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return value if isinstance(value, Mapping) else None


def map_leaves(
    value: Any,
    convert: Callable[[Any, Place], Any],
    place: Place = (),
    enclosing: tuple[int, ...] = (),
) -> Any:
    """The same nesting as plain lists and dicts, with each leaf converted. A cycle ends in None."""
    if isinstance(value, torch.Tensor):
        return convert(value, place)
    if id(value) in enclosing:
        return None
    enclosing = (*enclosing, id(value))
    members = _named_members(value)
    if members is not None:
        return {
            str(key): map_leaves(member, convert, (*place, str(key)), enclosing)
            for key, member in members.items()
        }
    if _is_list(value):
        return [map_leaves(item, convert, (*place, i), enclosing) for i, item in enumerate(value)]
    return convert(value, place)


def tensors_in(value: Any) -> dict[Place, torch.Tensor]:
    found: dict[Place, torch.Tensor] = {}

    def note(leaf: Any, place: Place) -> None:
        if isinstance(leaf, torch.Tensor):
            found[place] = leaf

    map_leaves(value, note)
    return found


def tensors_of_call(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[Place, torch.Tensor]:
    """A place begins with the argument's position or its name."""
    return tensors_in(args) | tensors_in(kwargs)


def as_outputs(result: Any) -> Any:
    """A dump has a list of outputs, even if there is one."""
    return result if isinstance(result, tuple) else (result,)


def dotted(place: Place) -> str:
    return ".".join(map(str, place))
