"""msprof's text exports, against its own op_summary, whichever of their files are there."""

import shutil
from collections import Counter

import pytest
from profile_builders import read_csv, scaled, write_msprof
from support import REFERENCE, column, load, needs_reference, rows

pytestmark = needs_reference
COLLECTIONS = ["a2-pypto-mix", "a2-div-level1", "310b-addcmul", "a2-train-constructed"]


def export(run, collection, pattern):
    """Copies some of the exported files into a PROF folder, and returns their source."""
    source, output = REFERENCE / "raw" / collection / "expected", write_msprof(run)
    output.mkdir()
    for path in source.glob(pattern):
        shutil.copyfile(path, output / path.name)
    return source


@pytest.mark.parametrize("pattern", ["*", "*.csv", "msprof.json", "op_summary.csv"])
@pytest.mark.parametrize("collection", COLLECTIONS)
def test_each_kernel_is_loaded_once(db, run, collection, pattern):
    summary = read_csv(export(run, collection, pattern) / "op_summary.csv")
    load(db, run)
    expected = Counter(
        (line["Op Name"], scaled(line["Task Start Time(us)"].strip()))
        for line in summary
        if line["Task Type"] != "COMMUNICATION"
    )
    assert Counter(rows(db, "SELECT name, start_ns FROM kernels")) == expected


@pytest.mark.parametrize("pattern", ["*", "*.csv"])
def test_every_training_step_has_its_kernels_and_collectives(db, run, pattern):
    export(run, "a2-train-constructed", pattern)
    load(db, run)
    assert Counter(column(db, "SELECT step FROM kernels")) == {1: 9, 2: 9, 3: 9}
    assert Counter(column(db, "SELECT step FROM comm_ops")) == {1: 2, 2: 2, 3: 2}
