"""The files of the API accuracy checker and the free benchmark."""

import csv
import json
import math

import pytest
from builders import compress, cut, entries, write_dump, write_lines
from support import (
    REFERENCE,
    column,
    load,
    load_error,
    needs_reference,
    only_warning,
    rows,
    trenddb,
    untouched,
    value,
)

RESULT = "\ufeffAPI name,Forward Test Success,Backward Test Success,Message"
MINDSPORE = "API Name,Bench Dtype,Tested Dtype,Shape,Cosine,MaxAbsErr,MaxRelativeErr,Status,Message"
FREE = "rank,pert_mode,stage,step,api_name,max_rel,dtype,shape,output_index"


def write_result(folder, *lines, time="20250101"):
    return write_lines(folder / f"accuracy_checking_result_{time}.csv", RESULT, *lines, end="\r\n")


def write_details(folder, *lines, header=MINDSPORE):
    return write_lines(folder / "accuracy_checking_details_20250101.csv", header, *lines)


def write_free(folder, *lines, header=FREE):
    return write_lines(folder / "free_benchmark.csv", header, *lines)


@needs_reference
def test_the_checkers_own_files_are_kept_and_join_to_their_dump(db):
    folder = REFERENCE / "compare" / "acc-check"
    assert load(db, folder)["warnings"] == []
    load(db, REFERENCE / "compare" / "tensor" / "target")
    with open(folder / "accuracy_checking_details.csv", encoding="utf-8-sig") as file:
        lines = [[cell.strip() or None for cell in line] for line in csv.reader(file)][1:]
    stored = rows(db, "SELECT * FROM api_check_outputs JOIN ops USING (rank, step, op)")
    assert len(stored) == len(lines) == 27
    by_name = {row[5]: row for row in stored}
    for name, golden_dtype, dtype, _, *metrics, status, message in lines:
        assert by_name[name][6:10] == (status, message, dtype, golden_dtype)
        numbers = [None if cell in (None, "nan") else float(cell) for cell in metrics]
        assert list(by_name[name][11:28]) == numbers
    failed = "SELECT op FROM api_checks JOIN ops USING (rank, step, op) WHERE status = 'error'"
    assert sorted(column(db, failed)) == ["Torch.neg.0.forward", "Torch.sqrt.0.forward"]


def test_a_result_has_a_row_for_each_direction_tried(db, run):
    lines = ["Torch.a.0,pass, ", 'Torch.b.1,error,SKIP,"\n=one,\ntwo\n"', "Torch.c.0,warning"]
    write_result(run, *lines)
    assert load(db, run)["checks"] == 4
    assert rows(db, "SELECT rank, step, op, api, direction, status, message FROM api_checks") == [
        (0, 0, "Torch.a.0.forward", "Torch.a.0", "forward", "pass", None),
        (0, 0, "Torch.b.1.forward", "Torch.b.1", "forward", "error", "=one,\ntwo"),
        (0, 0, "Torch.b.1.backward", "Torch.b.1", "backward", "SKIP", "=one,\ntwo"),
        (0, 0, "Torch.c.0.forward", "Torch.c.0", "forward", "warning", None),
    ]


def test_mindspores_details_and_cells_without_a_column(db, run):
    line = 'Mint.add.2.backward.output.1,Float32,Float16,"(5, 4)",nan,inf,unsupported,error,far,7'
    compress(write_details(run, line, header=MINDSPORE + ",New"))
    load(db, run)
    query = "SELECT op, dtype, golden_dtype, shape, cosine, max_abs_err, max_rel_err, status"
    assert rows(db, query + " FROM api_check_outputs") == [
        ("Mint.add.2.backward", "Float16", "Float32", "[5,4]", None, math.inf, None, "error")
    ]
    extra = json.loads(value(db, "SELECT extra FROM api_check_outputs"))
    assert extra == {"New": 7, "Cosine": "nan", "MaxRelativeErr": "unsupported"}
    assert (only_warning(db)["kind"], only_warning(db)["count"]) == ("not_a_number", 1)


@pytest.mark.parametrize("header", [FREE, FREE.replace("pert_mode", "pert_type")])
def test_the_free_benchmark_tells_its_own_places(db, run, header):
    lines = [
        '1,add_noise,backward,5,Torch.mul.0.forward,0.25,torch.float16,"torch.Size([2, 3])",1',
        ",no_change,forward,,Mint.add.3,,,,",
        "0,,,0,,-1,,,",
    ]
    write_free(run / "step9", *lines, header=header)
    load(db, run, as_rank=4)
    assert [row[:10] for row in rows(db, "SELECT * FROM free_benchmark")] == [
        (1, 5, "Torch.mul.0.backward", "Torch.mul.0", "backward", "add_noise", 1)
        + ("torch.float16", "[2,3]", 0.25),
        (4, 9, "Mint.add.3.forward", "Mint.add.3", "forward", "no_change", None, None, None, None),
        (0, 0, None, None, None, None, None, None, None, -1),
    ]


def test_folders_or_options_place_a_result_beside_its_dump(db, run):
    for rank in (1, 2):
        write_dump(run / "dump", entries("Torch.a.0.forward"), step=5, process=f"rank{rank}")
    write_result(run / "dump" / "step5" / "rank1" / "out", "Torch.a.0,pass")
    load(db, run / "dump")
    load(db, write_result(run / "elsewhere", "Torch.a.0,error"), as_rank=2, step_offset=5)
    query = "SELECT rank, step, status FROM ops JOIN api_checks USING (rank, step, op) ORDER BY 1"
    assert rows(db, query) == [(1, 5, "pass"), (2, 5, "error")]


def test_checks_leave_the_trend_analyzers_extent_alone(db, run):
    write_dump(run, entries("Torch.a.0.forward"), step=5)
    write_result(run, "Torch.a.0,pass")
    load(db, run)
    assert rows(db, "SELECT min_step, max_step FROM global_stats") == [(5, 5)]


def test_filters_choose_rows(db, run):
    places = [(0, 1, "a"), (1, 1, "a"), (1, 2, "a"), (1, 2, "b")]
    write_free(run, *(f"{rank},,forward,{step},Torch.{api}.0,1,,," for rank, step, api in places))
    load(db, run, ranks="1", steps="2", list=["Torch.b"])
    assert rows(db, "SELECT rank, step, api FROM free_benchmark") == [(1, 2, "Torch.b.0")]


@pytest.mark.parametrize(
    ("write", "table", "line"),
    [
        (write_result, "api_checks", "{},pass"),
        (write_details, "api_check_outputs", "{}.forward.output.0,,,,1,0,0,pass,"),
        (write_free, "free_benchmark", "0,,forward,0,{},1,,,"),
    ],
)
def test_a_file_is_skipped_replaced_and_kept_apart_from_a_rival(db, run, write, table, line):
    query = f"SELECT api FROM {table}"
    first = write(run / "a", line.format("old"))
    load(db, run)
    assert load(db, run)["unchanged"] == 1
    write(run / "a", line.format("new"))
    load(db, run)
    assert column(db, query) == ["new"]

    second = write(run / "b", line.format("rival"))
    message = load_error(db, run / "b")
    assert str(first) in message and str(second) in message
    load(db, run / "b", replace=True)
    assert column(db, query) == ["rival"]
    assert rows(db, "PRAGMA foreign_key_check") == []


def test_a_cut_file_gives_its_complete_rows(db, run):
    cut(write_result(run, "Torch.a.0,pass", 'Torch.b.0,error,pass,"long story"'), "story")
    assert "strict" in load_error(db, run, strict=True)
    load(db, run)
    assert column(db, "SELECT api FROM api_checks") == ["Torch.a.0"]
    assert only_warning(db)["kind"] == "cut"


def test_a_file_damaged_after_many_batches_keeps_its_old_rows(db, run):
    load(db, write_free(run, "0,,forward,0,old,1,,,"))
    lines = [f"0,,forward,0,Torch.a.{i},1,,," for i in range(30_000)]
    write_free(run, *lines, "first,,forward,0,Torch.b.0,1,,,")
    write_result(run, "Torch.a.0,pass")
    assert load(db, run)["refused"] == 1
    assert 'line 30002: column "rank" holds "first"' in only_warning(db)["message"]
    assert column(db, "SELECT api FROM free_benchmark") == ["old"]


def test_the_command_knows_a_renamed_file_by_its_header(db_path, run):
    path = write_result(run, "Torch.a.0,pass,pass").rename(run / "mine.csv")
    with untouched(path):
        assert trenddb("load", db_path, path).stdout == "Loaded 0 rows and 2 checks from 1 file.\n"
