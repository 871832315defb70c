"""Constructed files of curves, and what a database says of them."""

import json

from builders import write
from curve_records import VERSION, bar, losses, megatron, megatron_log, scalar, start, trainer_line
from support import rows


def write_events(folder, *records, seconds=1_700_000_000):
    path = folder / f"events.out.tfevents.{seconds}.host.1.0"
    write(path, VERSION + b"".join(records))
    return path


def curves(root):
    """A small run with a file of each format, and a restart."""
    write_events(root / "tb", *losses([1, 2]), scalar(8, "loss vs samples", 2), seconds=1)
    write_events(root / "tb", start(2), *losses([2], 3), scalar(2, "0:w/rank7/actv_norm", 1))
    log = megatron_log([1, 2]) + megatron(1, None, "\x1b[0m3:", "[2026-01-01 10:00:00]")
    log += " validation loss at iteration 2 | lm loss value: 3.0E+00 |\n"
    write(root / "train.log", log + trainer_line(1.5) + bar(5) + "\n")
    write(root / "metrics.csv", "step,loss,rank\n1,2.5,1\n2,nan,1\n")
    write(root / "retry/metrics.csv", "step,loss,rank\n1,2.25,1\n")
    write(root / "val.csv", "step,loss\n2,3.5\n")
    write(root / "metrics.jsonl", '{"step": 1, "data": {"lr": 0.1}}\n')
    state = {"log_history": [{"step": 5, "loss": 1.5}]}
    write(root / "trainer_state.json", json.dumps(state, indent=2))


def points(db, name):
    """Each step, value, attempt and is_latest of a name, in the order of writing."""
    query = "SELECT step, value, attempt, is_latest FROM curves WHERE name = ?"
    return rows(db, f"{query} ORDER BY attempt, source_id, position", name)


def latest(db, name):
    return dict(rows(db, "SELECT step, value FROM curves WHERE name = ? AND is_latest", name))


def all_curves(db):
    """What a file says of curves, without its ids. Checks that its summaries are in step."""
    values = "SELECT rank, step, name, value FROM curves WHERE is_latest"
    latest_values = rows(db, f"{values} AND name NOT LIKE '% vs samples' ORDER BY 1, 2, 3")
    trends = "SELECT rank, step, target, mean FROM trends WHERE metric = 'curve' ORDER BY 1, 2, 3"
    assert rows(db, trends) == latest_values
    stored = rows(db, "SELECT source_id, count(*) FROM trend_data GROUP BY 1")
    assert rows(db, "SELECT source_id, rows FROM sources WHERE rows <> 0 ORDER BY 1") == stored
    covered = "SELECT source_id, sum(rows) FROM coverage WHERE rows GROUP BY 1"
    assert rows(db, covered) == stored
    columns = "rank, step, name, quantity, value, is_nan, attempt, is_latest, meaning, path"
    query = f"SELECT {columns} FROM curves JOIN (SELECT source_id, path FROM sources)"
    return rows(db, f"{query} USING (source_id) ORDER BY path, position")
