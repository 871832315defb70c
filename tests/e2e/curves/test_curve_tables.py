"""Curves in CSV, JSON Lines and trainer_state.json."""

import json

import pytest
from builders import write
from curve_builders import latest, points
from support import load, load_error, only_warning, rows

VALUES = "SELECT rank, step, name, value FROM curves WHERE name <> 'rank' ORDER BY 1, 2, 3"
EXPECTED = [(0, 1, "loss", 2.5), (0, 2, "loss", None)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "phase,loss,step\ntrain,2.5,1\ntrain,nan,2\ntrain,,3\n"),
        ("a.csv", "\ufeffStep;loss\r\n1;2,5\r\n2;NaN\r\n"),
        ("a.tsv", "global_step\tloss\n1\t2.5\n2\tnan\n"),
        ("a.csv", "step,tag,value\n1,loss,2.5\n2,loss,nan\n"),
        ("a.jsonl", '{"step": 1, "loss": 2.5, "id": "7", "all": [1]}\n\n{"step": 2, "loss": NaN}'),
        ("log.txt", '{"_step": 1, "loss": 2.5}\r\n{"_step": 2, "loss": "NaN", "lr": null}\r\n'),
    ],
)
def test_the_forms_of_a_table(db, run, name, text):
    write(run / name, text)
    assert load(db, run)["warnings"] == []
    assert rows(db, VALUES) == EXPECTED


def test_a_rank_comes_from_the_row_or_else_the_path(db, run):
    write(run / "rank3/a.jsonl", '{"step": 1, "loss": 3}\n{"step": 1, "rank": 4, "loss": 4}\n')
    write(run / "loss_rank_5.csv", "step,loss\n1,5\n")
    write(run / "lora_rank8.csv", "step,loss,rank\n1,0,\n1,6,6\n")
    load(db, run)
    assert rows(db, VALUES) == [(rank, 1, "loss", rank) for rank in (0, 3, 4, 5, 6)]


def test_a_row_that_goes_back_begins_an_attempt_for_all_its_columns(db, run):
    write(run / "a.csv", "step,new,loss\n1,,1\n2,,2\n1,9,3\n")
    load(db, run)
    assert points(db, "loss") == [(1, 1, 1, 0), (2, 2, 1, 1), (1, 3, 2, 1)]
    assert points(db, "new") == [(1, 9, 2, 1)]


def test_a_broken_line_is_named_and_the_others_are_kept(db, run):
    first = '{"step": 1, "loss": 1}\n'
    write(run / "a.jsonl", first + '{"step": 2, "lo{"step": 2}\n{"step": 3, "loss": 3}\n')
    load(db, run)
    warning = only_warning(db)
    assert (warning["kind"], warning["byte_offset"]) == ("damaged_record", len(first))
    assert latest(db, "loss") == {1: 1, 3: 3}


def test_a_bad_cell_is_named(db, run):
    write(run / "a.csv", "step,loss\n1,1\n2,oops\n")
    load(db, run)
    assert 'line 3: "loss" is "oops"' in only_warning(db)["message"]
    write(run / "b.csv", "step,loss\n1,1\nlast,2\n")
    assert 'line 3: column "step" holds "last"' in load_error(db, run / "b.csv")


def test_the_copies_in_checkpoints_are_one_attempt(db, run):
    for end in (500, 1000):
        history = [{"step": step, "loss": end} for step in range(500, end + 1, 500)]
        write(run / f"checkpoint-{end}/trainer_state.json", json.dumps({"log_history": history}))
    load(db, run)
    assert points(db, "loss") == [(500, 500, 1, 0), (500, 1000, 1, 1), (1000, 1000, 1, 1)]


def table(name, steps, loss):
    if name.endswith(".jsonl"):
        return "".join(json.dumps({"step": step, "loss": loss}) + "\n" for step in steps)
    return "step,loss\n" + "".join(f"{step},{loss}\n" for step in steps)


@pytest.mark.parametrize(
    ("training", "other", "name"),
    [
        ("train.csv", "val.csv", "val|loss"),
        ("train/metrics.csv", "val/metrics.csv", "val|loss"),
        ("log.jsonl", "eval_log.jsonl", "eval|loss"),
        ("metrics.csv", "test/metrics.csv", "test|loss"),
    ],
)
def test_a_table_of_validation_is_no_restart(db, run, training, other, name):
    write(run / training, table(training, [1, 2, 3], 2))
    write(run / other, table(other, [1, 3], 5))
    assert load(db, run)["warnings"] == []
    assert latest(db, "loss") == {1: 2, 2: 2, 3: 2}
    assert latest(db, name) == {1: 5, 3: 5}
    series = rows(db, "SELECT DISTINCT name, meaning, attempt FROM curves")
    assert set(series) == {("loss", "loss", 1), (name, "validation_loss", 1)}


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("test_lr3.csv", "loss"),
        ("test/version_0/metrics.csv", "loss"),
        ("test/a.csv", "train_loss"),
    ],
)
def test_a_run_that_is_called_test_keeps_its_loss(db, run, path, name):
    write(run / path, f"step,{name}\n1,2\n")
    load(db, run)
    assert rows(db, "SELECT name, quantity FROM curves") == [(name, "loss")]


@pytest.mark.parametrize(
    ("second", "steps", "loss", "warns"),
    [
        ("version_1/a.csv", [1, 2, 3], 5, True),
        ("version_1/a.csv", [2, 3, 4], 5, False),
        ("version_1/a.csv", [1, 2, 3], 2, False),
        ("version_0/b.csv", [1, 2, 3], 5, False),
    ],
    ids=["another run", "from a checkpoint", "a copy", "the same folder"],
)
def test_a_fresh_start_in_another_folder_may_be_another_run(db, run, second, steps, loss, warns):
    write(run / "version_0/a.csv", table("a.csv", [1, 2, 3], 2))
    write(run / second, table(second, steps, loss))
    warnings = load(db, run)["warnings"]
    assert [(each["path"], each["kind"]) for each in warnings] == warns * [
        (str(run / second), "restart")
    ]
    assert all(str(run / "version_0/a.csv") in each["message"] for each in warnings)
    assert latest(db, "loss") == {1: 2} | dict.fromkeys(steps, loss)
