"""Ascend's files after pandas or a spreadsheet has saved them, and folders that lack some."""

import json

import pytest
from builders import write
from profile_builders import (
    EPOCH,
    at,
    collective,
    group,
    npu,
    timed,
    write_ascend,
    write_csv,
)
from support import column, load, only_warning, rows, value

HEADER = (
    "Step Id,Task ID,Stream ID,Name,Type,Accelerator Core,Start Time(us),Duration(us),Input Shapes"
)
HCOM = "hcom_allReduce__1_0_1"
# A graph runs the same task again and again. 65536 ns later, npu() gives the same task id.
KERNELS = [("Add", 333, 20_250), ("Cast", 30_788, 8000), ("Add", 333 + 65536, 1500)]
SAVERS = {
    "pandas": lambda text: repr(float(text)),
    "15 digits": lambda text: text[:15] + "0",
    "scientific": lambda text: f"{float(text):.14E}",
    "3 digits": lambda text: f"{float(text):.2E}",
}


def write_table(output, save=str, *more, has_ids=True):
    lines = []
    for name, start, dur in KERNELS:
        ids = [float(start % 65536), 2.0] if has_ids else ["", ""]
        lines.append(["", *ids, name, name + "V2", "AI_CORE", save(at(start)), dur / 1000, dur])
    lines.append(["", "", "", HCOM, "hcom_allReduce_", "HCCL", save(at(90_123)), 5, ""])
    write_csv(output / "kernel_details.csv", HEADER, *lines, *more)


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("saver", SAVERS)
def test_beside_a_timeline_each_kernel_counts_once(db, run, saver, has_ids):
    events = [*(npu(*kernel) for kernel in KERNELS), *group("g"), collective(HCOM, 90_123, 5000)]
    write_table(write_ascend(run, events), SAVERS[saver], has_ids=has_ids)
    load(db, run)
    assert timed(db, "kernels", "op_type") == [(n + "V2", s, d) for n, s, d in KERNELS]
    assert rows(db, "SELECT computing_ns, communication_ns FROM step_breakdown") == [(29_750, 5000)]
    assert column(db, "SELECT kind FROM load_warnings") == (
        [] if saver == "pandas" else ["rounded"]
    )
    if saver != "3 digits":
        assert value(db, "SELECT count(*) FROM kernels WHERE shapes = CAST(dur_ns AS TEXT)") == 3


def test_a_rounded_row_that_the_timeline_lacks_is_kept(db, run):
    write_table(write_ascend(run, [npu(*kernel) for kernel in KERNELS[:2]]), SAVERS["pandas"])
    load(db, run)
    assert column(db, "SELECT dur_ns FROM kernels ORDER BY start_ns") == [20_250, 8000, 1500]


def test_starts_that_tell_no_order_give_durations_but_no_breakdown(db, run):
    write_table(write_ascend(run), SAVERS["3 digits"])
    load(db, run)
    assert value(db, "SELECT sum(total_ns) FROM op_stats") == 29_750
    assert rows(db, "SELECT * FROM step_breakdown") == []
    assert only_warning(db)["kind"] == "rounded"


@pytest.mark.parametrize(
    "line",
    [
        "Total,,,,,,,34.75,",
        ",,,合计,,,,34.75,",
        ",,,Sum,,,,34.75,",
        ",,,,,,,34.75,",
        "TOTAL,31454,6,AddCastAdd,,,7.04E+15,34.75,",
    ],
)
def test_a_totals_row_is_no_kernel(db, run, line):
    write_table(write_ascend(run), str, line.split(","))
    load(db, run)
    assert rows(db, "SELECT count(*), sum(dur_ns) FROM kernels") == [(3, 29_750)]
    assert "line 6 holds totals" in only_warning(db)["message"]


@pytest.mark.parametrize("source", ["timeline", "report"])
def test_communication_without_kernels_is_no_idle_device(db, run, source):
    if source == "timeline":
        write_ascend(run, [*group("g"), collective(HCOM, 0, 1000), collective(HCOM, 90_000, 1000)])
    else:
        ops = {
            f"hcom_allReduce__1_{n}_1@7": {
                "Communication Time Info": {
                    "Start Timestamp(us)": EPOCH // 1000 + 90 * n,
                    "Elapse Time(ms)": 0.001,
                }
            }
            for n in range(2)
        }
        write(write_ascend(run) / "communication.json", json.dumps({"step1": {"collective": ops}}))
    load(db, run)
    sql = "SELECT communication_ns, computing_ns, overlapped_ns, free_ns FROM step_breakdown"
    assert rows(db, sql) == [(2000, None, None, None)]
    assert only_warning(db)["kind"] == "no_kernels"
    assert column(db, "SELECT kind FROM trend_diagnose()") == ["file"]
