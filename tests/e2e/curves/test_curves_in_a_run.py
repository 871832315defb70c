"""Curves beside other data, in a merge, and while their files grow."""

import json
import re
from pathlib import Path

import pytest
from builders import write, write_monitor
from contents import assert_sound
from curve_builders import all_curves, latest, write_events
from curve_records import VERSION, bar, losses, megatron, megatron_log, scalar, start, trainer_line
from support import column, connect, load, load_error, loaded, rows, trenddb, value

NO_CURVES = {
    "notes.txt": "step: 1 went well\n",
    "empty.log": "",
    "nccl.log": "NCCL INFO Bootstrap\n" * 100,
    "plan.csv": "step,owner,hours\n1,ann,2\n",
    "other.csv": 'a,"b\n',
    "samples.jsonl": '{"step": 1, "prompt": "2+2", "score": 1}\n',
    "trainer_state.json": "[]",
    "train.py": f'print("{megatron(1)}")',
    "events.out.tfevents.1.host": VERSION,
}


def test_files_that_are_no_curves_stay_ignored(db, run):
    write_monitor(run, "0,w,0,1.5")
    for name, content in NO_CURVES.items():
        write(run / name, content)
    summary = load(db, run, strict=True)
    assert (summary["loaded"], summary["ignored"], summary["warnings"]) == (1, len(NO_CURVES), [])
    assert column(db, "SELECT metric_name FROM monitoring_metrics") == ["grad_reduced"]


def bytes_read():
    return int(re.search(r"rchar: (\d+)", Path("/proc/self/io").read_text())[1])


def test_only_the_start_of_a_log_is_probed_unless_it_is_named(db, run):
    write_monitor(run, "0,w,0,1.5")
    write(run / "late.log", ("." * 1023 + "\n") * 40_000 + megatron(1))
    before = bytes_read()
    assert load(db, run)["ignored"] == 1
    assert bytes_read() - before < 20 << 20
    load(db, run / "late.log")
    assert latest(db, "lm loss") == {1: 2.5}


def test_damaged_curves_do_not_fail_a_load_of_other_data(db_path, run):
    write_monitor(run, "0,w,0,1.5")
    before = rows(loaded(run), "SELECT * FROM trends")
    write(run / "a.csv", "step,loss\n1,1\n2,2,2\n")
    write(run / "a.log", megatron(1)[:-9])
    write(run / "a.tfevents", b"not an event file")
    write(run / "trainer_state.json", '{"log_history": [{"step": 1, "lr": 1}, {"step": 2,} ]]')
    write_events(run, *losses([1]), b"\x05")
    result = trenddb("load", db_path, run, "--strict")
    assert "a.csv" in result.stderr and "a.tfevents" in result.stderr
    assert rows(connect(db_path), "SELECT * FROM trends WHERE metric <> 'curve'") == before


def test_a_folder_of_other_files_is_still_refused(db, run):
    write(run / "nccl.log", "NCCL INFO\n")
    assert "no file of a known format" in load_error(db, run)
    assert "its format is not known" in load_error(db, run / "nccl.log")


def test_the_analyses_of_tensors_leave_curves_alone(db, run):
    for rank in range(4):
        write_monitor(run, *(f"0,w,{step},1.5" for step in range(40)), rank=rank)
    for rank, level in ((0, 1), (1, 1), (3, 1000)):
        lines = [f"{step},{1e6 if step == 25 else level * 1.2**step}\n" for step in range(30)]
        write(run / f"rank{rank}.csv", "step,tokens\n" + "".join(lines) + "35,nan\n90,1\n")
    load(db, run)
    assert value(db, "SELECT count(*) FROM trends WHERE metric = 'curve'") == 96
    for analysis in ("spikes", "drift", "rank_outliers", "gaps", "first_nonfinite"):
        assert rows(db, f"SELECT * FROM trend_{analysis}()") == [], analysis


def test_the_options_of_a_load_apply(db, run):
    write(run / "a.log", megatron_log([1, 2, 3]))
    load(db, run, as_rank=2, step_offset=10, steps="12-20", list=["lm loss"])
    assert rows(db, "SELECT rank, step, name FROM curves") == [(2, s, "lm loss") for s in (12, 13)]
    assert column(db, "SELECT tag_name FROM monitoring_tags") == ["lm loss"]


def test_a_merge_of_attempts_equals_one_load(db, run, tmp_path):
    paths = [
        write_events(run, start(3), *losses([3, 4], 6), seconds=2),
        write_events(run, *losses(range(1, 9), 5), seconds=1),
    ]
    for number, path in enumerate(paths):
        shard = tmp_path / f"{number}.trend.db"
        trenddb("load", shard, path)
        value(db, "SELECT trend_merge(?)", str(shard))
    assert latest(db, "loss") == {1: 5, 2: 5, 3: 6, 4: 6}
    assert all_curves(db) == all_curves(loaded(run))
    assert rows(db, "SELECT target_name, micro_step FROM monitoring_targets") == [("loss", 0)]
    assert_sound(db)


STEPS = [1, 2, 3, 2, 3, 4]
MONITOR = "Dec27_18-57-42-rank0-308ac6e0/events.out.tfevents.1.host"
TAGS = [f"0:w:0/rank0/actv_{statistic}" for statistic in ("norm", "max") * 2]
GROWING = {
    "a.log": megatron_log(STEPS).encode(),
    "trainer.log": "".join(trainer_line(step) + bar(step) for step in STEPS).encode(),
    "a.csv": ("step,loss\r\n" + "".join(f"{step},1{step}.25\r\n" for step in STEPS)).encode(),
    "a.jsonl": "".join(json.dumps({"step": step, "loss": 1.25}) + "\n" for step in STEPS).encode(),
    "events.out.tfevents.1.host": VERSION + b"".join([*losses(STEPS), start(2), *losses([2])]),
    MONITOR: VERSION + b"".join(scalar(step, tag, step) for step in (1, 2, 3) for tag in TAGS),
}


@pytest.mark.parametrize("name", GROWING)
def test_following_a_file_ends_as_one_load_does(run, name):
    db = connect()
    content = GROWING[name]
    for size in [*range(0, len(content), len(content) // 23), len(content)]:
        write(run / name, content[:size])
        load(db, run, follow=True, allow_empty=True)
    whole = loaded(run)
    assert all_curves(db) == all_curves(whole)
    trends = "SELECT step, metric, target, micro_step, norm, max FROM trends ORDER BY 1, 2, 3"
    assert rows(db, trends) == rows(whole, trends) != []
    assert rows(db, "SELECT * FROM load_warnings") == []


NOISE = "." * 1000
LARGE = {
    "a.log": lambda step: f"{NOISE}\n{megatron(step, step)}".encode(),
    "a.csv": lambda step: b"step,lm loss,a\n" * (step == 1) + f"{step},{step},{NOISE}\n".encode(),
    "a.jsonl": lambda step: f'{{"step": {step}, "lm loss": {step}, "a": "{NOISE}"}}\n'.encode(),
    "a.tfevents": lambda step: scalar(step, "lm loss", step) * (step < 2 or step > 1999) + PADDING,
}
PADDING = scalar(0, NOISE[:900], 0)


@pytest.mark.parametrize("name", LARGE)
def test_following_reads_only_what_was_appended(run, name):
    db = connect()
    write(run / name, b"".join(map(LARGE[name], range(1, 2001))))
    load(db, run, follow=True)
    with (run / name).open("ab") as file:
        file.write(LARGE[name](2001))
    before = bytes_read()
    load(db, run, follow=True)
    assert bytes_read() - before < (run / name).stat().st_size / 4
    assert latest(db, "lm loss")[2001] == 2001
    assert all_curves(db) == all_curves(loaded(run))


def test_a_followed_file_that_was_written_anew_is_read_anew(db, run):
    for steps, loss in (([1, 2], 5), ([7, 8, 9], 6)):
        write(run / "a.log", megatron_log(steps, loss))
        load(db, run, follow=True)
    assert latest(db, "lm loss") == {7: 6, 8: 6, 9: 6}
