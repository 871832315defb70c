"""Each flag of `msprobe compare` is honoured, or refused with what to use instead."""

import xml.etree.ElementTree as ET
import zipfile

import pytest
from builders import ADD, forward, tensor, write_dump, write_grid
from comparing import read_csv, summary
from support import trenddb


@pytest.fixture
def sides(tmp_path):
    target, golden = (write_grid(tmp_path / name, [0, 1], [1, 2]) for name in ("target", "golden"))
    write_dump(target, {ADD: forward(51)}, 2, "rank1")
    return "-tp", target, "-gp", golden


def read_workbook(path):
    """The rows of the first sheet, with a float for each cell that is a number."""
    with zipfile.ZipFile(path) as archive:
        sheet = ET.fromstring(archive.read("xl/worksheets/sheet1.xml"))
    assert sheet.find(".//{*}f") is None  # a formula

    def value(cell):
        text = "".join(cell.itertext())
        return text if cell.get("t") else float(text)

    names, *rows = sheet.findall(".//{*}row")
    columns = {cell.get("r")[:-1]: value(cell) for cell in names}
    return [{columns[c.get("r")[: -len(row.get("r"))]]: value(c) for c in row} for row in rows]


def test_a_command_line_of_msprobe_runs(tmp_path, sides):
    output = tmp_path / "result.v1"
    flags = ["-m", "auto", "--output_path", output, "--rank", "1", "--step", "1,2", "-da"]
    result = summary(*sides, *flags)
    assert [(each["rank"], each["step"]) for each in result["divergences"]] == [(1, 2)]
    assert sorted(path.name for path in output.iterdir()) == [
        f"compare_result_rank1_step{step}.csv" for step in (1, 2)
    ]
    assert "-o writes a row" in trenddb("compare", *sides, "-tensor_log").stderr


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("-m torchair", "use msprobe compare"),
        ("--mode atb", "use msprobe compare"),
        ("--consistent_check", "use -cm FILE"),
        ("--backend fsdp", "use -cm FILE"),
        *((f"{flag} x", "use msprobe compare") for flag in ("-fr", "-qfr", "-cfr", "-ofs")),
        *((f"--{flag} x", "use msprobe compare") for flag in ("input_data", "input_shape")),
        *((f"--{flag} x", "use msprobe compare") for flag in ("output_size", "dym_shape_range")),
        ("-o -fm", "-o output"),
        ("--rank 0 --ranks 1", "not both"),
    ],
)
def test_other_flags_say_what_to_use(sides, flags, advice):
    assert advice in trenddb("compare", *sides, *flags.split(), status=2).stderr


def test_workbook_has_the_cells_of_the_csv(tmp_path, sides):
    trenddb("compare", *sides, "-o", tmp_path / "all.csv")
    trenddb("compare", *sides, "-o", tmp_path / "all.xlsx")
    rows = read_workbook(tmp_path / "all.xlsx")
    assert (len(rows), rows[-1]["NPU l2norm"], rows[-1]["NPU Tensor Shape"]) == (4, 51, "[2, 4]")
    for row, line in zip(rows, read_csv(tmp_path / "all.csv"), strict=True):
        assert row == {name: type(row[name])(cell) for name, cell in line.items() if cell}


def test_xlsx_writes_where_msprobe_does(tmp_path, sides, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trenddb("compare", *sides, "--xlsx", "--rank", 1, "--step", 2)
    (path,) = (tmp_path / "output").iterdir()
    assert path.name == "compare_result_rank1_step2.xlsx"
    assert [row["NormRelativeErr"] for row in read_workbook(path)] == ["50.0%"]


def test_text_and_checksums_stay_text_in_a_workbook(tmp_path):
    texts = ["=1+1", 'a,"b"\nc', "x" * 40000]
    arguments = [{"type": "str", "value": text} for text in texts]
    data = {ADD: forward(tensor(md5="0012e003"), input_args=arguments)}
    dump = write_dump(tmp_path / "run", data)
    trenddb("compare", dump, dump, "-o", tmp_path / "a.xlsx", "--mode", "statistics")
    cells = [row["NPU max"] for row in read_workbook(tmp_path / "a.xlsx")]
    assert cells == [*texts[:2], "x" * 32767, 0.5]
    trenddb("compare", dump, dump, "-o", tmp_path / "b.xlsx")
    assert read_workbook(tmp_path / "b.xlsx")[-1]["NPU MD5"] == "0012e003"
