"""Dumps modules and operators as msprobe does, and checks them. See docs/recording-dumps.md."""

from trenddb.recorder.dump.dumper import Dumper
from trenddb.recorder.dump.options import Content, Level, Perturbation

__all__ = ["Content", "Dumper", "Level", "Perturbation"]
