"""trend_tensor_diff against the metrics' definitions."""

import os
import random
import sqlite3
import subprocess
import sys
import threading
from math import inf, nan

import pytest
from peak_memory import MEASURE
from support import BUILD, rows
from tensor_builders import metrics, packed, single, viewed, write_npy, write_pt

NO_METRICS = (None,) * 6


def diff(db, target, golden):
    (row,) = rows(db, "SELECT * FROM trend_tensor_diff(?, ?)", str(target), str(golden))
    return row


def diff_of(db, run, target, golden, **options):
    paths = write_npy(run / "t.npy", target, **options), write_npy(run / "g.npy", golden, **options)
    return diff(db, *paths)


def close_to(numbers):
    return pytest.approx(numbers, rel=1e-9, abs=2e-12)


@pytest.mark.parametrize("descr", ["<f4", ">f8"])
@pytest.mark.parametrize("noise", [0.003, 0.5])
def test_metrics_of_noisy_tensors(db, run, descr, noise):
    chance = random.Random(1)
    golden = [single(chance.gauss(0, 1)) if i % 1000 else 0 for i in range(40_001)]
    target = [single(number * chance.gauss(1, noise) + 1e-6) for number in golden]
    row = diff_of(db, run, target, golden, descr=descr)
    assert row[0] == "compared"
    assert row[1:] == close_to((*metrics(target, golden, is_single=descr == "<f4"), 0, 0))


@pytest.mark.parametrize(
    ("shape", "strides"),
    [
        ((600, 1100), [(1100, 1), (1, 600)]),
        ((30, 1, 50, 70), [(1, 9, 30, 1500), (1, 0, 30, 1500)]),
        ((30, 50, 70), [(1, 2100, 30), (7001, 2, 100)]),
        ((300, 200), [(0, 1), (1, 0)]),
    ],
)
def test_elements_meet_whatever_their_layout(db, run, shape, strides):
    paths, views = [], []
    for side, stride in enumerate(strides):
        count = 1 + sum((length - 1) * step for length, step in zip(shape, stride, strict=True))
        numbers = list(random.Random(side).randbytes(count))
        storage = packed(numbers, "<i8")
        paths.append(write_pt(run / f"{side}.pt", storage, shape, stride, dtype="LongStorage"))
        views.append(viewed(numbers, shape, stride))
    assert diff(db, *paths)[1:9] == close_to(metrics(*views, is_single=False))


def test_a_permutation_with_equal_statistics_differs(db, run):
    assert diff_of(db, run, [3, 4], [4, 3])[1:9] == close_to(
        (0.96, 2**0.5, 1, single(1 / 3), 0, 0, 5, 5)
    )


def test_shared_nonfinite_places_count_as_equal(db, run):
    row = diff_of(db, run, [nan, inf, inf, 3], [nan, inf, -inf, 4])
    assert row == ("compared", 1, 1, 1, 0.25, 0.75, 0.75, 3, 4, 0, 1)


def test_other_nonfinite_places_leave_no_metrics(db, run):
    row = diff_of(db, run, [nan, 1, nan, 3], [1, inf, inf, 4])
    assert row == ("non-finite positions differ", *NO_METRICS, 3, 4, 3, 0)


@pytest.mark.parametrize(("target", "cosine"), [([0, 0], 1), ([0, 1], None)])
def test_cosine_with_a_zero_tensor(db, run, target, cosine):
    assert diff_of(db, run, target, [0, 0])[1] == cosine


@pytest.mark.parametrize(
    ("descr", "target", "golden", "errors"),
    [
        ("<f2", 2048, -1, (2048, 2049)),
        ("<f2", 60000, -60000, (inf, 2)),
        ("<f4", 2**24, -1, (2**24, 2**24)),
        ("<f8", 2**24, -1, (2**24 + 1, 2**24 + 1)),
        ("|u1", 1, 2, (1, 0.5)),
        ("<f4", inf, 1, (inf, inf)),
        ("<f4", nan, nan, (None, None)),
    ],
)
def test_scalars_are_subtracted_in_their_own_precision(db, run, descr, target, golden, errors):
    row = diff_of(db, run, [target], [golden], descr=descr, shape=(1, 1))
    assert row[:7] == ("scalar", None, None, *errors, None, None)


@pytest.mark.parametrize(
    ("target", "golden", "status"),
    [
        ((1, 6, 1), (6,), "compared"),
        ((2, 3), (3, 2), "shapes differ"),
        ((2, 3), (2,), "shapes differ"),
        ((), (0,), "shapes differ"),
        ((0, 3), (2, 3), "empty"),
    ],
)
def test_axes_of_length_one_do_not_count(db, run, target, golden, status):
    paths = write_npy(run / "t.npy", range(6), target), write_npy(run / "g.npy", range(6), golden)
    assert diff(db, *paths)[0] == status


def test_complex_parts_are_compared_as_numbers(db, run):
    row = diff_of(db, run, [1, 2, 3, 4], [1, 2, 3, 8], shape=(2,), descr="<c8")
    assert row[1:9] == close_to(metrics([1, 2, 3, 4], [1, 2, 3, 8]))
    assert diff(db, run / "t.npy", write_npy(run / "real.npy", [1, 3]))[0] == "shapes differ"


def test_the_bad_file_is_named(db, run):
    sound = write_npy(run / "sound.npy", [1])
    for paths in ((sound, run / "gone.npy"), (run / "gone.npy", sound)):
        with pytest.raises(sqlite3.OperationalError, match=r"gone\.npy: cannot be opened"):
            diff(db, *paths)


def test_an_endless_comparison_can_be_interrupted(db, run):
    path = write_pt(run / "a.pt", packed([1]), (2**40,), (0,))
    timer = threading.Timer(0.2, db.interrupt)
    timer.start()
    with pytest.raises(sqlite3.OperationalError, match="interrupted"):
        diff(db, path, path)
    timer.join()


def test_large_transposed_tensors_need_little_memory(run):
    paths = []
    for name, is_fortran in (("t.npy", False), ("g.npy", True)):
        paths.append(write_npy(run / name, [], (6000, 6000), "<f8", is_fortran))
        with paths[-1].open("r+b") as file:  # a hole of 288 MB, and then the last element
            file.seek(8 * (6000 * 6000 - 1), os.SEEK_END)
            file.write(packed([1 + is_fortran], "<f8"))
    query = "SELECT euc_dist FROM trend_tensor_diff('{}', '{}')".format(*paths)
    shell = ["sqlite3", "-init", os.devnull, "-cmd", f".load {BUILD}/trenddb", ":memory:", query]
    assert subprocess.check_output(shell, text=True) == "1.0\n"
    assert int(subprocess.check_output([sys.executable, "-c", MEASURE, *shell])) < 64 * 1024
