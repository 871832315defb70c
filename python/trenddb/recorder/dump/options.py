"""What one `with` block is asked to dump and to check."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

Level = Literal["mix", "L0", "L1"]
Content = Literal["statistics", "checksums", "tensors"]
Perturbation = Literal["add_noise", "bit_noise", "improve_precision"]

MODULE_KEY = r"Module\..+\.(forward|backward)\.\d+"
OPERATOR_KEY = r"\w+\..+\.\d+\.(forward|backward)"
SCOPE_KEYS = {"L0": MODULE_KEY, "L1": OPERATOR_KEY, "mix": f"{MODULE_KEY}|{OPERATOR_KEY}"}


def _require_choice(name: str, value: object, choices: object) -> None:
    if value not in get_args(choices):
        raise ValueError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}")


def _require_texts(name: str, value: object) -> None:
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        raise ValueError(f"{name} must be a list of strings, not {value!r}")


@dataclass(frozen=True)
class Options:
    """Recorder.dump() tells what each means."""

    level: Level = "mix"
    content: Content = "statistics"
    scope: Sequence[str] = ()
    list: Sequence[str] = ()
    replay: bool = False
    perturb: Sequence[Perturbation] = ()

    def __post_init__(self) -> None:
        _require_choice("level", self.level, Level)
        _require_choice("content", self.content, Content)
        _require_texts("scope", self.scope)
        _require_texts("list", self.list)
        _require_texts("perturb", self.perturb)
        for perturbation in self.perturb:
            _require_choice("perturb", perturbation, Perturbation)
        if len(self.scope) not in (0, 2):
            raise ValueError(f"scope must be a first and a last key, not {self.scope!r}")
        for key in self.scope:
            if not re.fullmatch(SCOPE_KEYS[self.level], key):
                raise ValueError(f"scope has {key!r}, which is no key of the level {self.level}")
        if self.has_checks and not self.has_operators:
            raise ValueError("replay and perturb check operators, which the level L0 leaves out")

    @property
    def has_modules(self) -> bool:
        return self.level != "L1"

    @property
    def has_operators(self) -> bool:
        return self.level != "L0"

    @property
    def has_checks(self) -> bool:
        return self.replay or bool(self.perturb)
