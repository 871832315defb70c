"""Tensor files of PyTorch and NumPy, and msprobe's own metrics of them."""

import ast
import csv
import json
import math

import pytest
from support import REFERENCE, column, connect, needs_reference, rows, value

pytestmark = needs_reference
CASES = REFERENCE / "compare"
NUMPY_TYPES = {"f2": "float16", "f4": "float32", "f8": "float64", "i4": "int32"}
STATUSES = {"shape unmatched": "shapes differ", "N/A": "non-finite positions differ"}


def test_samples_are_read_exactly():
    db = connect()
    samples = json.loads((CASES / "file-samples" / "expected.json").read_text())
    assert len(samples) == 16
    for name, expected in samples.items():
        path = str(CASES / "file-samples" / name)
        numbers = [None if cell == "nan" else float(cell) for cell in expected.pop("values")]
        assert column(db, "SELECT value FROM trend_tensor(?)", path) == numbers, name
        dtype = expected["dtype"]
        expected["dtype"] = NUMPY_TYPES.get(dtype[1:], dtype.removeprefix("torch."))
        info = json.loads(value(db, "SELECT trend_tensor_info(?)", path))
        assert {key: info[key] for key in expected} == expected, name


def number(cell):
    try:
        return None if math.isnan(float(cell)) else float(cell)
    except ValueError:
        return None


@pytest.mark.parametrize(
    "case, result, golden_case",
    [
        ("tensor", "result.csv", "tensor"),
        ("npy", "result.csv", "npy"),
        ("npy", "result.vs-torch.api.csv", "tensor"),
        ("npy", "result.vs-torch.cell.csv", "tensor"),
        ("extra-op-tensor", "result.csv", "extra-op-tensor"),
        ("extra-op-tensor", "result.fuzzy.csv", "extra-op-tensor"),
    ],
)
def test_metrics_equal_msprobes(case, result, golden_case):
    db = connect()
    folders = [CASES / case / "target", CASES / golden_case / "golden"]
    compared = 0
    with open(CASES / case / "expected/step0/rank0" / result, encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            names = ast.literal_eval(row["Data_name"])
            if not all(str(name).endswith((".pt", ".npy")) for name in names):
                continue
            paths = [
                str(folder / "step0/rank0/dump_tensor_data" / name)
                for folder, name in zip(folders, names, strict=True)
            ]
            ((status, *metrics),) = rows(db, "SELECT * FROM trend_tensor_diff(?, ?)", *paths)
            cells = list(row.values())[8:14]
            for ours, cell in zip(metrics, map(number, cells), strict=False):
                assert ours == cell or abs(ours - cell) <= 1e-9 * abs(cell) + 2e-12, row
            if cells[0] == "unsupported":
                assert status == ("empty" if cells[2] == "unsupported" else "scalar")
            else:
                assert status == STATUSES.get(cells[0], "compared")
            compared += 1
    assert compared >= 10
