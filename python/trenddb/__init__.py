"""Record a training run, load it into one SQLite file, and ask what is wrong with it."""

import importlib
from typing import TYPE_CHECKING

from trenddb.connection import Connection, connect, extension_path

__all__ = ["Connection", "connect", "extension_path"]

# Only the recorder needs PyTorch, so it is imported when it is first asked for.
if TYPE_CHECKING:
    from trenddb.recorder import Recorder as Recorder
else:

    def __getattr__(name: str) -> type:
        if name == "Recorder":
            return importlib.import_module("trenddb.recorder").Recorder
        raise AttributeError(f"module 'trenddb' has no attribute {name!r}")
