"""Comparisons against msprobe's own results, and the bugs that were planted in its dumps."""

import math
import re

import pytest
from comparing import attached, compared, divergences, read_csv, summary
from support import REFERENCE, needs_reference, trenddb

pytestmark = needs_reference
CASES = REFERENCE / "compare"
ACROSS = CASES / "cross-framework"

# The case, the variant of its result, and the flags that must give it.
VARIANTS = [
    *((case, "", []) for case in ("stats", "stats-edge", "md5", "tensor", "npy")),
    ("cross-framework", "", []),
    *((case, "", ["--pairing", "exact"]) for case in ("stats", "extra-op", "extra-op-tensor")),
    *((case, ".fuzzy", ["-fm"]) for case in ("extra-op", "extra-op-tensor")),
    *((case, ".fuzzy", []) for case in ("extra-op", "extra-op-tensor")),
    ("cross-framework", ".api", ["-am"]),
    ("cross-framework", ".api-user", ["-am", ACROSS / "api_mapping.yaml"]),
    ("cross-framework", ".cell", ["-cm", ACROSS / "cell_mapping.yaml"]),
    ("cross-framework", ".data", ["-dm", ACROSS / "data_mapping.yaml"]),
    ("cross-framework", ".layer", ["-lm", ACROSS / "layer_mapping.yaml"]),
    ("cross-framework", ".layer", ["-lm", ACROSS / "layer_mapping.yaml", "--pairing", "exact"]),
    ("npy", ".vs-torch.api", ["-am"]),
    ("npy", ".vs-torch.cell", ["-cm"]),
]

SQL_COLUMNS = {
    "stats-edge": {
        **{f"{name.lower()}_diff": f"{name} diff" for name in ("Max", "Min", "Mean")},
        **{f"{name.lower()}_rel_diff": f"{name}RelativeErr" for name in ("Max", "Min", "Mean")},
        "norm_diff": "L2norm diff",
        "norm_rel_diff": "NormRelativeErr",
    },
    "tensor": {
        "cosine": "Cosine",
        "euc_dist": "EucDist",
        "max_abs_err": "MaxAbsErr",
        "max_rel_err": "MaxRelativeErr",
        "within_1e3": "One Thousandth Err Ratio",
        "within_5e3": "Five Thousandths Err Ratio",
    },
}
SQL_COLUMNS["stats"] = SQL_COLUMNS["stats-edge"]


def number(cell):
    """None for a cell that holds a word."""
    try:
        result = float(cell.removesuffix("%")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        return None
    return None if math.isnan(result) else result


def near(expected):
    return pytest.approx(expected, rel=1e-9, abs=2e-12)


def assert_same_rows(ours, theirs):
    assert list(ours[0]) == list(theirs[0])
    for row, expected in zip(ours, theirs, strict=True):
        for column, cell in expected.items():
            if row[column] != cell:
                where = expected["NPU Name"], column, row[column], cell
                assert number(cell) is not None and "MD5" not in column, where
                assert number(row[column]) == near(number(cell)), where
                assert row[column].endswith("%") == cell.endswith("%") or row[column] == "0", where


def is_crossed(row):
    return "linear.1.backward" in row["NPU Name"] and "linear.0.backward" in row["Bench Name"]


def without_linear_backward(rows):
    return [row for row in rows if not re.search(r"linear\.\d\.backward", row["NPU Name"])]


@pytest.mark.parametrize(("case", "variant", "flags"), VARIANTS, ids=str)
def test_csv_equals_msprobes(tmp_path, case, variant, flags):
    golden = CASES / ("tensor" if "vs-torch" in variant else case) / "golden"
    trenddb("compare", "-tp", CASES / case / "target", "-gp", golden, "-o", tmp_path, *flags)
    expected = sorted((CASES / case / "expected").glob(f"step*/rank*/result{variant}.csv"))
    assert len(expected) == len(list(tmp_path.iterdir())) > 0
    for path in expected:
        name = f"compare_result_{path.parent.name}_{path.parent.parent.name}.csv"
        ours, theirs = read_csv(tmp_path / name), read_csv(path)
        if variant == ".vs-torch.api":
            # Once it maps names, msprobe pairs the backward of one linear with that of the other.
            assert any(map(is_crossed, theirs)) and not any(map(is_crossed, ours))
            ours, theirs = (without_linear_backward(rows) for rows in (ours, theirs))
        assert_same_rows(ours, theirs)


@pytest.mark.parametrize("case", SQL_COLUMNS)
def test_table_equals_msprobes(tmp_path, case):
    db = attached(tmp_path, CASES / case / "target", CASES / case / "golden")
    ours = [row for row in compared(db) if row["name"]]
    files = sorted((CASES / case / "expected").glob("step*/rank*/result.csv"))
    for row, expected in zip(ours, [r for file in files for r in read_csv(file)], strict=True):
        assert (row["name"], row["golden_name"] or "N/A") == tuple(expected.values())[:2]
        assert row["msprobe_verdict"] == expected["Result"]
        for column, header in SQL_COLUMNS[case].items():
            assert row[column] == near(number(expected[header])), (row["name"], column)


@pytest.mark.parametrize(
    ("target", "golden", "rank", "op", "cause"),
    [
        ("stats", "stats", 0, "Functional.layer_norm.1.forward", "argument"),
        ("md5", "md5", 1, "Functional.linear.2.forward", "weight"),
        ("tensor", "tensor", 0, "Torch.softmax.0.forward", "argument"),
        ("npy", "npy", 0, "Mint.softmax.0.forward", "argument"),
        ("npy", "tensor", 0, "Mint.softmax.0.forward", "argument"),
    ],
)
def test_first_divergence_is_the_planted_one(tmp_path, target, golden, rank, op, cause):
    first = divergences(attached(tmp_path, CASES / target / "target", CASES / golden / "golden"))[0]
    assert (first["rank"], first["step"], first["op"], first["cause"]) == (rank, 0, op, cause)
    assert first["name"] == f"{op}.output.0"


def test_divergence_names_the_weight_the_module_and_the_line(tmp_path):
    (only,) = divergences(attached(tmp_path, CASES / "md5" / "target", CASES / "md5" / "golden"))
    assert only["module"] == "Module.blocks.1.up.Linear.forward.0"
    assert "Module.blocks.1.up.Linear.forward.0.parameters.weight" in only["reason"]
    assert only["source"].startswith("/home/user/train/models.py:")


@pytest.mark.parametrize("case", ["extra-op", "extra-op-tensor"])
def test_extra_calls_are_no_divergence(case):
    result = summary(CASES / case / "target", CASES / case / "golden")
    assert result["extra"]["first_calls"] == ["Torch.mul.1.forward", "Torch.sum.0.forward"]
    assert (result["divergences"], result["error"], result["golden_only"]) == ([], 0, 0)
    exact = summary(CASES / case / "target", CASES / case / "golden", "--pairing", "exact")
    assert exact["msprobe_error"] == 5


@pytest.mark.parametrize("flags", [[], ["-am", "-cm"], ["-am", ACROSS / "api_mapping.yaml"]])
def test_unrelated_additions_of_one_number_are_no_divergence(flags):
    result = summary(ACROSS / "target", ACROSS / "golden", *flags)
    assert (result["divergences"], result["error"], result["warning"]) == ([], 0, 2)


def test_mappings_combine():
    flags = ["-am", ACROSS / "api_mapping.yaml", "-cm", ACROSS / "cell_mapping.yaml"]
    # msprobe pairs 8 rows without a mapping, and 5 more with either of these.
    assert summary(ACROSS / "target", ACROSS / "golden", *flags)["matched"] == 8 + 5 + 5
    both = summary(CASES / "npy" / "target", CASES / "tensor" / "golden", "-am", "-cm")
    assert (both["matched"], both["target_only"], both["golden_only"]) == (81, 0, 0)


@pytest.mark.parametrize(
    "run",
    [
        *(f"compare/{case}/target" for case in ("stats-edge", "md5", "tensor", "overflow")),
        *(f"dump/{name}" for name in ("resnet50-gpu", "debug-save", "mindspore-sample")),
        *(f"dump/variants/{name}" for name in ("dtensor", "megatron", "recompute-unmarked")),
    ],
)
@pytest.mark.parametrize("pairing", ["auto", "aligned", "fuzzy"])
def test_run_agrees_with_itself(run, pairing):
    result = summary(REFERENCE / run, REFERENCE / run, "--pairing", pairing)
    assert result["divergences"] == []
    assert result["pass"] > 0
    assert [result[key] for key in ("warning", "error", "target_only", "golden_only")] == [0] * 4
