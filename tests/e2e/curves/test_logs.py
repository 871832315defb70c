"""The text logs of trainers. The lines are constructed after their writers' format strings."""

import pytest
from builders import write
from curve_builders import latest, points
from curve_records import bar, megatron, megatron_log, trainer_line
from support import column, load, only_warning, rows

MINDFORMERS = "2024-01-05 09:03:00,000 - mindformers[callback.py:316] - INFO - "
LINES = {
    " iteration 7/ 10 | eta: 1d 2h | left: 0:00:52 | lm loss: 1.5E+00 | grad norm: nan | x |": [
        (7, "lm loss", 1.5),
        (7, "grad norm", None),
    ],
    " iteration 1/ 9 | lm loss: 2.0 |[Rank 0] (after 1 iterations) memory (MB) | allocated: 5": [
        (1, "lm loss", 2.0)
    ],
    "[rank0]: iteration 3/ 9 | lm loss: 2.0 |[rank1]: iteration 3/ 9 | lm loss: 2.5 |": [
        (3, "lm loss", 2.0),
        (3, "lm loss", 2.5),
    ],
    " validation loss at iteration 20 on test set | lm loss value: 3.0E+00 | ": [
        (20, "test/lm loss value", 3.0)
    ],
    " validation loss at iteration 20 on 512-sample draw from validation set | a value: 3 | ": [
        (20, "validation/a value", 3.0)
    ],
    MINDFORMERS + "Epoch:[  2/  3], step:[    4/  100], loss:[2.500/2.700], time:500.0 ms, "
    "lr:[1.e-05], overflow cond: [False], loss_scale: unavailable, global_norm: None": [
        (104, "loss", 2.5),
        (104, "time", 500.0),
        (104, "step_time", 0.5),
        (104, "lr", 1e-05),
        (104, "overflow cond", 0.0),
    ],
    "[titan] - INFO - step: 10  loss: 12.0000  grad_norm:     inf  tps: 1,234,567  mfu: N/A": [
        (10, "loss", 12.0),
        (10, "grad_norm", float("inf")),
        (10, "tps", 1234567.0),
    ],
    "INFO - \x1b[33mvalidate step: 10  \x1b[32mloss:  7.5000  \x1b[39m": [
        (10, "validation/loss", 7.5)
    ],
    "Training: 2%|▏ | 1/60 [00:40<39:20, 40.94s/it](Runner pid=42, ip=10.0.0.1) step:2 - "
    "a/b:tensor(-0.5, device='cuda:0') - val-aux/c:d/mean@1:np.float32(1e-06) - e/f:nan": [
        (2, "a/b", -0.5),
        (2, "val-aux/c:d/mean@1", 1e-06),
        (2, "e/f", None),
    ],
    "{'loss': 1.5, 'epoch': 0.1, 'global_step/max_steps': '5/100', 'elapsed_time': '1m 2s'}": [
        (5, "loss", 1.5),
        (5, "epoch", 0.1),
        (5, "global_step/max_steps", 5.0),
    ],
}


@pytest.mark.parametrize("line", LINES, ids=range(len(LINES)))
def test_a_line_gives_its_values(db, run, line):
    write(run / "train.log", b"\xff\x00 noise\n" + f"{line}\r\n".encode())
    assert load(db, run)["warnings"] == []
    assert rows(db, "SELECT step, name, value FROM curves ORDER BY position") == LINES[line]


NOISE = """\
loading checkpoint at iteration 500 | rank: 3
saving checkpoint at iteration     500 to /ckpt
Running step: 3 of the pipeline, loss: unknown
global_step: 5  loss: 3.0
{'lr': 0.1, 'epoch': 3}
step:1 - done
"""


def test_lines_that_only_resemble_a_trainers_are_passed_over(db, run):
    write(run / "train.log", NOISE + "x" * 3_000_000 + "\n" + megatron(1))
    load(db, run)
    assert column(db, "SELECT DISTINCT step FROM curves") == [1]


def test_no_line_is_lost_between_windows(db, run):
    write(run / "train.log", "".join("." * (step % 97) + megatron(step) for step in range(1, 3000)))
    load(db, run)
    assert latest(db, "grad norm") == dict.fromkeys(range(1, 3000), 0.5)


def attempts(db):
    return [(step, attempt) for step, _, attempt, _ in points(db, "lm loss")]


START = "[before the start of training step] datetime: 2026-01-01 00:00:00\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (megatron_log([1, 2, 3, 2]), [(1, 1), (2, 1), (3, 1), (2, 2)]),
        (START + megatron(1) + START + megatron(2), [(1, 1), (2, 2)]),
        (
            megatron_log([1, 2], prefix="[rank0]:") + megatron_log([1, 2], prefix="[rank1]:"),
            [(1, 1), (2, 1), (1, 1), (2, 1)],
        ),
        (
            megatron_log([1, 2, 3], prefix="55: ") + megatron(2, prefix="31: "),
            [(1, 1), (2, 1), (3, 1), (2, 2)],
        ),
    ],
    ids=["goes back", "resumes", "late echo", "other size"],
)
def test_launches_in_one_file(db, run, text, expected):
    write(run / "train.log", text)
    load(db, run)
    assert attempts(db) == expected


@pytest.mark.parametrize(
    ("files", "attempt"),
    [
        ({"job-9.out": "", "job-10.out": ""}, 2),
        ({"z.log": "[2026-01-01 10:00:00]", "a.log": "[2026-01-02 09:00:00]"}, 2),
        ({"a.log": "[2026-01-01 10:00:00]", "b.log": "[2026-01-01 10:00:00]"}, 1),
    ],
)
def test_files_are_ordered_by_their_time_or_else_their_name(db, run, files, attempt):
    for loss, (name, time) in enumerate(files.items(), 1):
        write(run / name, megatron(5, loss, time=time))
    load(db, run)
    assert points(db, "lm loss") == [(5, 1, 1, 0), (5, 2, attempt, 1)]


def test_a_closing_validation_has_the_last_step(db, run):
    closing = " validation loss at the end of training for val data | lm loss value: 3.0 |\n"
    write(run / "train.log", megatron(8) + closing)
    load(db, run)
    assert latest(db, "validation/lm loss value") == {8: 3}


def test_a_loss_that_is_not_printed_shows_as_a_step_without_one(db, run):
    write(run / "train.log", megatron(1) + megatron(2, None))
    load(db, run)
    query = "SELECT step FROM curves WHERE meaning = '{}'"
    assert column(db, f"{query} EXCEPT {query}".format("skipped_steps", "loss")) == [2]


def test_the_zero_of_an_early_pipeline_stage_is_no_loss(db, run):
    for rank, loss in ((0, 0), (7, 2.5)):
        write(run / f"worker_{rank}.log", f"{{ Epoch:[ 1/ 1], step:[ 2/ 9], loss: {loss:.3f}\n")
    load(db, run)
    query = "SELECT rank, value, quantity FROM curves"
    assert rows(db, query) == [(0, 0, None), (7, 2.5, "loss")]


def test_a_number_that_may_be_cut_short_is_left_out(db, run):
    line = megatron(2, 12.5)
    write(run / "train.log", megatron(1) + line[: line.index("E+01")])
    load(db, run)
    assert latest(db, "lm loss") == {1: 2.5} and list(latest(db, "learning rate")) == [1, 2]
    assert only_warning(db)["byte_offset"] == len(megatron(1))


LINE = trainer_line(1.0)


@pytest.mark.parametrize(
    ("text", "steps", "is_guess"),
    [
        (bar(4) + LINE + bar(5) + LINE + "info\n" + bar(2, 3) + bar(10), [5, 10], False),
        (bar(4) + LINE + "a warning\n" + bar(5), [5], False),
        (LINE + bar(5) + LINE + bar(10) + LINE, [5, 10, 15], True),
        (bar(31) + LINE * 3 + bar(31), [10, 20, 30], True),
        (LINE * 3, [1, 2, 3], True),
    ],
    ids=["other bar", "text between", "killed", "buffered", "no bars"],
)
def test_the_steps_of_hugging_faces_lines(db, run, text, steps, is_guess):
    write(run / "train.log", text)
    warnings = [warning["kind"] for warning in load(db, run)["warnings"]]
    assert list(latest(db, "loss")) == steps
    assert warnings == ["unsure_place"] * is_guess
