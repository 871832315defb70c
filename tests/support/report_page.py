"""Reads a report without a browser, and writes the runs that the tests of reports share."""

import json
import re
import sqlite3

import pytest
from builders import forward, write_dump, write_monitor
from profile_builders import gpu, launch, step, write_kineto

LIMIT_BYTES = 5_000_000
MARKUP = "</script><script>alert(1)</script><!--"


class Dataset(list):
    """Its rows, each as a dict."""

    def __init__(self, sql, columns, rows, is_cut=False):
        super().__init__(dict(zip(columns, row, strict=True)) for row in rows)
        self.sql, self.is_cut = sql, is_cut

    def column(self, name):
        return [row[name] for row in self]


def read_page(path):
    """The data of a report, with its metrics by name."""
    (text,) = re.findall(r'<script id="data"[^>]*>(.*?)</script', path.read_text(), re.S)
    page = json.loads(text, object_hook=lambda each: Dataset(**each) if "sql" in each else each)
    return page | {"metrics": {metric["name"]: metric for metric in page["metrics"]}}


def datasets_in(value):
    if isinstance(value, Dataset):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from datasets_in(each)


def write_markup_run(root):
    """A module whose name is markup makes the first infinity."""
    key = f"Module.{MARKUP}.Linear.forward.0"
    write_dump(root, {key: forward(1.0)})
    overflow = forward(1.0)
    overflow["output"][0] |= {"Max": float("inf"), "Norm": float("inf")}
    write_dump(root, {key: overflow}, step=1)
    return root


def write_steady_run(root, ranks, steps, faults):
    """One tensor that hardly changes. `faults` gives some ranks a step and its norm."""
    for rank in range(ranks):
        norms = [1 + (rank + step) % 7 / 100 for step in range(steps)]
        if rank in faults:
            step, norms[step] = faults[rank]
        lines = [f"0,layers.0.weight,{step},{norm},{norm}" for step, norm in enumerate(norms)]
        header = "vpp_stage,name,step,norm,max"
        write_monitor(root, *lines, header=header, file="grad_unreduced_0-999.csv", rank=rank)
    return root


def write_wide_profile(root, ranks, slow_rank):
    """Three steps of a kernel and an all-reduce, in which all wait for one rank."""
    for rank in range(ranks):
        events = []
        for n in range(3):
            start, work = n * 1_000_000, 700_000 if rank == slow_rank else 300_000
            reduce = gpu("ncclKernel_AllReduce_RING_LL", start + 10_000 + work, 800_000 - work)
            events += [step(n, start, 1_000_000), launch(start + 100, n + 1), reduce]
            events.append(gpu("gemm", start + 10_000, work, n + 1))
        write_kineto(root / f"{rank}.json", events, rank)
    return root


def statements_of(sql):
    """Splits copied SQL as the shell does."""
    statement = ""
    for line in sql.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    assert not statement.strip()


def run_as_copied(db, sql):
    """The rows of all its statements, each as a dict."""
    cursors = (db.execute(statement) for statement in statements_of(sql))
    return [
        dict(zip([column[0] for column in cursor.description], row, strict=True))
        for cursor in cursors
        for row in cursor.fetchall()
    ]


def assert_sql_gives_the_rows(db, page):
    """For all but the metrics, whose datasets merge and rearrange the rows of their SQL."""
    losses = [metric["loss"] for metric in page["metrics"].values()]
    for dataset in datasets_in(page | {"metrics": losses}):
        found = run_as_copied(db, dataset.sql)
        assert len(found) > len(dataset) if dataset.is_cut else len(found) == len(dataset)
        for row, shown in zip(found, dataset, strict=False):
            assert shown == pytest.approx(row, rel=1e-4), dataset.sql
