"""What goes wrong while the job runs is a warning, since a recorder must never stop it."""

import warnings


class Faults:
    """Tells each kind of trouble once, so that a job of a million steps keeps a readable log."""

    def __init__(self) -> None:
        self._told: set[str] = set()

    def warn(self, kind: str, message: str) -> None:
        if kind not in self._told:
            self._told.add(kind)
            warnings.warn(f"trenddb: {message}", RuntimeWarning, stacklevel=2)
