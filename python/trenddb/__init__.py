"""Record a training run, load it into one SQLite file, and ask what is wrong with it."""

import importlib
from typing import TYPE_CHECKING

from trenddb.extension import extension_path

__all__ = ["Connection", "Finding", "Report", "connect", "extension_path"]

# A name is imported when it is first used. Recording then works in a Python without sqlite3, and
# analysing in one without PyTorch.
_MODULES = {
    "Connection": "connection",
    "Finding": "results",
    "Recorder": "recorder",
    "Report": "results",
    "connect": "connection",
}

if TYPE_CHECKING:
    from trenddb.connection import Connection, connect
    from trenddb.recorder import Recorder as Recorder
    from trenddb.results import Finding, Report
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'trenddb' has no attribute {name!r}")
        return getattr(importlib.import_module(f"trenddb.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *_MODULES]
