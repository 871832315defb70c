"""The results of a step's checks, as the files of msprobe's accuracy checker and free benchmark."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch

STATUSES = ("SKIP", "pass", "warning", "error")  # the worst last
RESULT_HEADER = ("API name", "Forward Test Success", "Backward Test Success", "Message")
DETAILS_HEADER = (
    *("API Name", "Bench Dtype", "Tested Dtype", "Shape", "Cosine", "MaxAbsErr", "MaxRelativeErr"),
    *("Status", "Message", "error", "tolerance"),
)
BENCHMARK_HEADER = (
    *("rank", "pert_mode", "stage", "step", "api_name"),
    *("max_rel", "dtype", "shape", "output_index"),
)


@dataclass
class Verdict:
    """How one output compares with its replay. The error is relative, as is its tolerance."""

    status: str
    message: str
    dtype: torch.dtype
    golden_dtype: torch.dtype
    shape: tuple[int, ...]
    cosine: float | None = None
    max_abs_err: float | None = None
    max_rel_err: float | None = None
    error: float | None = None
    tolerance: float | None = None


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


class Results:
    """`api` is an operator's key without its direction, such as `Torch.exp.0`."""

    def __init__(self, skipped: Counter[str]) -> None:
        self._skipped = skipped
        self._statuses: dict[str, dict[str, tuple[str, str]]] = {}  # with messages, by direction
        self._details: list[Sequence[object]] = []
        self._movements: list[tuple[str, str, str, Sequence[object]]] = []

    def skip(self, api: str, direction: str, reason: str, is_replay: bool) -> None:
        """The free benchmark's file has no row for this, so there it is only counted."""
        self._skipped[f"checks, since {reason.partition(':')[0]}"] += 1
        if is_replay:
            self._statuses.setdefault(api, {}).setdefault(direction, ("SKIP", reason))

    def add_replay(self, api: str, direction: str, verdicts: dict[str, Verdict]) -> None:
        """`verdicts` has the place of each output."""
        worst = max(verdicts.values(), key=lambda verdict: STATUSES.index(verdict.status))
        self._statuses.setdefault(api, {})[direction] = (worst.status, worst.message)
        for place, verdict in verdicts.items():
            name = f"{api}.{direction}.output.{place}"
            form = (verdict.golden_dtype, verdict.dtype, verdict.shape)
            metrics = (verdict.cosine, verdict.max_abs_err, verdict.max_rel_err)
            result = (verdict.status, verdict.message, verdict.error, verdict.tolerance)
            self._details.append((name, *form, *metrics, *result))

    def add_movement(
        self,
        api: str,
        direction: str,
        perturbation: str,
        index: int,
        output: torch.Tensor,
        movement: float,
    ) -> None:
        cells = (movement, output.dtype, list(output.shape), index)
        self._movements.append((api, direction, perturbation, cells))

    def files(self, rank: int, step: int) -> dict[str, str]:
        """The name and text of each file that has rows."""
        movements = [
            (rank, perturbation, direction, step, api, *cells)
            for api, direction, perturbation, cells in self._movements
        ]
        tables: dict[str, tuple[Sequence[str], Sequence[Sequence[object]]]] = {
            "accuracy_checking_result.csv": (RESULT_HEADER, list(self._summary())),
            "accuracy_checking_details.csv": (DETAILS_HEADER, self._details),
            "free_benchmark.csv": (BENCHMARK_HEADER, movements),
        }
        return {name: _table(header, rows) for name, (header, rows) in tables.items() if rows}

    def _summary(self) -> Iterable[Sequence[object]]:
        for api, directions in self._statuses.items():
            forward, _ = directions.get("forward", ("SKIP", ""))
            backward, _ = directions.get("backward", ("", ""))
            messages = [f"{way}: {text}" for way, (_, text) in directions.items() if text]
            yield api, forward, backward, "; ".join(messages)
