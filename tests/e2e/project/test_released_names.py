"""A program that was written against a release finds every name that it had, in the same place."""

import interface
import pytest
from support import ROOT

RELEASES = sorted((ROOT / "tests/data/released").glob("*.txt"))
# `SELECT *` and the arguments of a call go by position, so these may only grow at their end.
ORDERED = {"table", "view", "table-function", "arguments"}


def breaks(released, today):
    for (kind, subject), names in released.items():
        now = today.get((kind, subject))
        if now is None:
            yield f"{kind} {subject} is gone"
        elif lost := [name for name in names if name not in now]:
            yield f"{kind} {subject} lost {' '.join(lost)}"
        elif kind in ORDERED and now[: len(names)] != names:
            yield f"{kind} {subject} no longer starts with {' '.join(names)}"


def test_all_that_was_released_is_still_there():
    today = interface.of_this_build()
    assert RELEASES
    for release in RELEASES:
        released = interface.read(release)
        assert len(released) == len(release.read_text().splitlines())
        assert list(breaks(released, today)) == [], release.name


@pytest.mark.parametrize(
    ("kind", "today", "expected"),
    [
        ("view", "a b c", []),
        ("view", "a c b", ["view x no longer starts with a b"]),
        ("view", "b a", ["view x no longer starts with a b"]),
        ("view", "a", ["view x lost b"]),
        ("command", "c b a", []),
        ("command", "b", ["command x lost a"]),
    ],
)
def test_only_additions_pass(kind, today, expected):
    released = {(kind, "x"): ["a", "b"]}
    assert list(breaks(released, {(kind, "x"): today.split(), (kind, "y"): []})) == expected
    assert list(breaks(released, {})) == [f"{kind} x is gone"]
