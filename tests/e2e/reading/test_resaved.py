"""Files as people save them, and where they put them, give the result of the clean file."""

import csv
import gzip
import io
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from builders import ADD, entries, write, write_dump, write_graph, write_monitor, write_monitor_v2
from comparing import summary
from contents import assert_same_data, everything, norms
from profile_builders import profile_tables, write_ascend, write_csv
from support import BUILD, SAMPLES, column, load, load_error, loaded, rows, trenddb


def monitor_v1(run):
    lines = ['0,前向.w,0,0.5,"[2, 4]",7.25', '0,b,1,1.5e-05,"[3]",1.125']
    return write_monitor(run, *lines, header="vpp_stage,name,step,norm,shape,max")


def monitor_v2(run):
    return write_monitor_v2(run, "weight_grad", "0,0,a,reduced,0.25", "0,1,a,reduced,12.5")


def static_graph(run):
    line = 'Add,Default/Add-op1,3,0,1,output,0,32,float32,"(2,4)",1.5,-0.25'
    return write_graph(run, "Max Value,Min Value", line)


def kernel_details(run):
    header = "Name,Type,Start Time(us),Duration(us),Input Shapes,mac_ratio"
    line = ["mm", "MatMul", "1760000000123456.001", "12.345", "32,128", "0.5"]
    return write_csv(write_ascend(run) / "kernel_details.csv", header, line)


def api_check(run):
    header = "API name,Forward Test Success,Backward Test Success,Message"
    line = ["Torch.add.0", "pass", "error", "a; b,\nc"]
    return write_csv(run / "accuracy_checking_result_1.csv", header, line)


def api_check_details(run):
    line = ["Torch.add.0.forward.output.0", "pass", "torch.float32", "0.75"]
    header = "API Name,Status,Bench Dtype,余弦相似度"
    return write_csv(run / "accuracy_checking_details_1.csv", header, line)


def free_benchmark(run):
    header = "rank,stage,step,api_name,max_rel"
    return write_csv(
        run / "free_benchmark.csv", header, ["1", "forward", "2", "Torch.add.0", "0.5"]
    )


def saved(table, separator=",", encoding="utf-8", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(table)
    return text.getvalue().encode(encoding)


def with_commas(table):
    number = re.compile(r"(-?\d+)\.(\d+(e.*)?)")
    return [[c.replace(".", ",") if number.fullmatch(c) else c for c in row] for row in table]


def titled(table):
    blank = [""] * len(table[0])
    return [["Run 7, rank 0", *blank[1:]], ["Exported", "2025-01-01"], blank, *table, blank]


SAVINGS = {
    "bom": lambda t: saved(t, encoding="utf-8-sig"),
    "utf-16 with tabs": lambda t: saved(t, "\t", "utf-16"),
    "utf-16be": lambda t: b"\xfe\xff" + saved(t, encoding="utf-16-be"),
    "cr": lambda t: saved(t, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "semicolons": lambda t: saved(t, ";"),
    "decimal commas": lambda t: saved(with_commas(t), ";"),
    "title": lambda t: saved(titled(t)),
    "sep line": lambda t: b"sep=;\r\n" + saved(t, ";"),
    "header": lambda t: saved(
        [[f" {n if n == 'mac_ratio' else n.upper()} " for n in t[0]], *t[1:]]
    ),
    "all at once": lambda t: saved(titled(with_commas(t)), ";", "utf-16"),
}
WRITERS = [
    *(monitor_v1, monitor_v2, static_graph, kernel_details),
    *(api_check, api_check_details, free_benchmark),
]


def result(path):
    db = loaded(path, strict=True)
    checks = profile_tables(db, ["api_checks", "api_check_outputs", "free_benchmark"])
    return everything(db) | profile_tables(db) | checks


@pytest.mark.parametrize("writer", WRITERS)
def test_a_csv_from_a_spreadsheet_gives_the_same_result(run, writer):
    path = writer(run)
    expected = result(run), result(path)
    table = list(csv.reader(io.StringIO(path.read_text(), newline="")))
    for name, save in SAVINGS.items():
        write(path, save(table))
        assert (result(run), result(path)) == expected, name


@pytest.mark.parametrize("writer", [static_graph, kernel_details, api_check, free_benchmark])
def test_a_renamed_csv_is_known_by_its_header_below_a_title(db, run, writer):
    table = list(csv.reader(io.StringIO(writer(run).read_text(), newline="")))
    assert load(db, write(run / "Book1.csv", SAVINGS["all at once"](table)))["loaded"] == 1


def test_a_space_may_stand_for_an_underscore(db, run):
    write_monitor(run, "1,a,0,2,3", header="VPP Stage,Name,Step,Micro Step,Norm\u00a0")
    assert load(db, run)["warnings"] == []
    assert rows(db, "SELECT vpp_stage, micro_step, norm FROM trends") == [(1, 2, 3)]


@pytest.mark.parametrize("name", ["StepId", "step_id", "Step\u00a0Id", "\u3000Step Id"])
def test_a_column_is_found_however_its_words_are_parted(db, run, name):
    header = f"{name},Name,Start Time(us),Duration(us)"
    load(db, write_csv(write_ascend(run) / "kernel_details.csv", header, ["7", "mm", "1", "2"]))
    assert rows(db, "SELECT step, args FROM events") == [(7, None)]


@pytest.mark.parametrize("title", ["Run 7, rank 0, May 1, 2025", '"a,b,c,d"', "Name,run 7"])
def test_a_title_is_neither_a_row_nor_the_header(db, run, title):
    write_monitor(run, "name,step,norm", "a,0,0.5", header=title)
    load(db, run, strict=True)
    assert norms(db) == {"a": 0.5}


def test_quoted_decimal_commas_reach_the_columns_that_are_only_kept(db, run):
    path = kernel_details(run)
    write(path, saved(with_commas(csv.reader(io.StringIO(path.read_text())))))
    load(db, path)
    assert rows(db, "SELECT dur_ns, args FROM events") == [(12345, '{"mac_ratio":0.5}')]


def test_joined_results_keep_their_last_row_and_gain_none(db, run):
    header = "API name,Forward Test Success,Backward Test Success,Message"
    text = f"{header}\nTorch.a.0,pass,,\n{header}\nTorch.b.0,error,,"
    warnings = load(db, write(run / "accuracy_checking_result.csv", text))["warnings"]
    assert [warning["kind"] for warning in warnings] == ["no_line_end"]
    assert rows(db, "SELECT api, status FROM api_checks ORDER BY 1") == [
        ("Torch.a.0", "pass"),
        ("Torch.b.0", "error"),
    ]


def test_a_missing_number_of_a_kernel_may_be_spelled_as_in_other_tables(db, run):
    header = "Name,Stream ID,Task ID,Start Time(us),Duration(us)"
    line = ["mm", "n/a", "NULL", "1", "2"]
    load(db, write_csv(write_ascend(run) / "kernel_details.csv", header, line))
    assert rows(db, "SELECT stream, dur_ns FROM kernels") == [(None, 2000)]


def test_the_letter_case_of_an_early_header_does_not_reach_the_targets(db, run):
    load(db, write_monitor(run, "a,0,1,2", header="MODULE_NAME,STEP,INPUT.NORM,Output.Norm"))
    assert norms(db) == {"a.input": 1, "a.output": 2}


def write_norms(run, separator, cells):
    table = [["name", "step", "norm"], *([f"t{n}", 0, cell] for n, cell in enumerate(cells))]
    return write(write_monitor(run), saved(table, separator))


@pytest.mark.parametrize(
    ("separator", "cells", "expected"),
    [
        (";", ["1,234"], [1.234]),
        (";", ["1.234"], [1.234]),
        (";", ["1,234", "0,5", "0.25"], [1.234, 0.5, 0.25]),
        (",", ["1,234", "0,5"], [1.234, 0.5]),
    ],
)
def test_the_file_settles_what_a_mark_means(db, run, separator, cells, expected):
    load(db, write_norms(run, separator, cells))
    assert list(norms(db).values()) == expected


@pytest.mark.parametrize(
    ("separator", "cells", "cause"),
    [
        (";", ["1,234", "0.5"], "ambiguous"),
        (";", ["1.234", "0,5"], "ambiguous"),
        (",", ["1,234", "0.5"], "ambiguous"),
        ("\t", ["1,234"], "ambiguous"),
        (";", ["1.234,5"], "not a number"),
    ],
)
def test_a_mark_that_may_part_thousands_is_refused(db, run, separator, cells, cause):
    message = load_error(db, write_norms(run, separator, cells))
    assert all(part in message for part in ("line 2", cells[0], cause))


def test_a_csv_in_a_code_page_is_refused_with_the_remedy(db, run):
    path = monitor_v1(run)
    write(path, path.read_text().encode("gbk"))
    assert "save the file as UTF-8" in load_error(db, run)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_json_in_utf16_without_a_mark_is_refused_with_the_cause(db, run, encoding):
    path = write_dump(run)
    write(path, path.read_text().encode(encoding))
    assert "UTF-16 without a byte-order mark" in load_error(db, run)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_dumps_and_mappings_from_a_windows_editor(run, tmp_path, encoding):
    path = write_dump(run, construct={ADD: "前向"}, stack={ADD: ["File a.py"]})
    mapping = write(tmp_path / "map.json", json.dumps({"add": "加"}, indent=1, ensure_ascii=False))
    expected = loaded(run, mapping=str(mapping))
    for file in (mapping, *path.parent.iterdir()):
        write(file, file.read_text().replace("\n", "\r\n").encode(encoding))
    write(path, gzip.compress(path.read_bytes()))
    db = loaded(run, mapping=str(mapping), strict=True)
    assert_same_data(db, expected)
    assert column(db, "SELECT target FROM trends") == ["Torch.加.output.0"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_yaml_mapping_from_a_windows_editor(tmp_path, encoding):
    target, golden = tmp_path / "target", tmp_path / "golden"
    write_dump(target)
    write_dump(golden, entries("Torch.加.0.forward"))
    text = f"{ADD}.output.0: Torch.加.0.forward.output.0\r\n"
    mapping = write(tmp_path / "map.yaml", text.encode(encoding))
    assert summary(target, golden, "-dm", mapping)["matched"] == 1


@pytest.mark.parametrize("name", ["my run", "训练 一", 'it\'s "a"', "a#b?mode=ro&c%20", "file:x"])
def test_odd_paths_for_the_input_and_the_database(tmp_path, name):
    shutil.copytree(SAMPLES / "spike-run", tmp_path / name)
    database = tmp_path / name / f"{name}.db"
    trenddb("load", database, name, cwd=tmp_path)
    trenddb("info", database)
    db = loaded(SAMPLES / "spike-run")
    db.execute("ATTACH ? AS other", [str(database)])
    sql = "SELECT count(*), total(norm) FROM {}.trend_data"
    assert rows(db, sql.format("other")) == rows(db, sql.format("main"))


def test_a_ranks_folder_and_a_lone_file_keep_their_place(run):
    path = write_dump(run, step=3, process="rank2")
    for part in (path.parent, path):
        assert rows(loaded(part), "SELECT rank, step FROM tensors") == [(2, 3)]


@pytest.mark.parametrize("folder", ["Step3/rank2", "step3/Rank2", "step3/rank2/copy"])
def test_a_renamed_or_nested_folder_is_not_misplaced_in_silence(db, run, tmp_path, folder):
    shutil.copytree(write_dump(run).parent, tmp_path / "copy" / folder)
    (warning,) = load(db, tmp_path / "copy")["warnings"]
    assert warning["kind"] == "unsure_place"


def test_loops_of_symbolic_links_are_walked_once(run):
    path = write_dump(run)
    expected = loaded(run)
    (path.parent / "up").symlink_to(run)
    (run / "self").symlink_to(run / "self")
    assert_same_data(loaded(run, strict=True), expected)


HOST = """
import locale, sqlite3, sys
locale.setlocale(locale.LC_NUMERIC, sys.argv[1])
db = sqlite3.connect(":memory:")
db.enable_load_extension(True)
db.load_extension(sys.argv[2])
db.execute("SELECT trend_load(?, json_object('more_paths', json_array(?, ?), 'threads', 1.0))",
           sys.argv[3:])
for table in ("trend_data", "events", "trend_diagnose()"):
    print(db.execute(f"SELECT * FROM {table}").fetchall())
print(locale.localeconv()["decimal_point"], end="")
"""


def test_a_host_with_a_comma_locale_gets_the_same_result(tmp_path):
    source = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    if not shutil.which("localedef"):
        pytest.skip("no localedef to build a locale with")
    # It warns of the categories that are left out, and writes the locale all the same.
    command = ["localedef", "-c", "-i", write(tmp_path / "source", source), tmp_path / "comma"]
    subprocess.run(command, capture_output=True)
    paths = [SAMPLES / "nan-run", SAMPLES / "spike-run", SAMPLES / "profile"]

    def output(name):
        command = [sys.executable, "-c", HOST, name, BUILD / "trenddb", *paths]
        return subprocess.check_output(command, env=os.environ | {"LOCPATH": str(tmp_path)})

    assert output("comma") == output("C").removesuffix(b".") + b","
