"""Checks of single operators that need no golden run."""

from trenddb.recorder.dump.checks.check import Check

__all__ = ["Check"]
