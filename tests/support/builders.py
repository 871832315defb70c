"""Writers of small dumps, monitor files and msprobe databases."""

import gzip
import itertools
import json
import os
import subprocess

from support import plain

ADD = "Torch.add.0.forward"
V1_HEADER = "vpp_stage,name,step,norm"
GRAPH_HEADER = "Op Type,Op Name,Task ID,Stream ID,Timestamp,IO,Slot,Data Size,Data Type,Shape"

_seconds = itertools.count(1_700_000_000)


def write(path, content):
    """Writes text or bytes. Each write has a later time, however coarse the file system's clock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    os.utime(path, (next(_seconds),) * 2)
    return path


def compress(path):
    """Replaces a file by its gzipped form."""
    archive = write(path.with_name(path.name + ".gz"), gzip.compress(path.read_bytes()))
    path.unlink()
    return archive


def zstd(content, *flags):
    """Packs bytes as a stream, so that the frame does not tell their size."""
    return subprocess.run(["zstd", *flags], input=content, capture_output=True, check=True).stdout


def write_single_save(root, name, data, step=0, rank=0, micro_step=0):
    folder = root / "data" / name / f"step{step}" / f"rank{rank}"
    if micro_step is not None:
        folder /= f"micro_step{micro_step}"
    return write(folder / f"{name}.json", json.dumps({"data": data}))


def cut(path, before):
    """Ends a file just before the last occurrence of a text."""
    content = path.read_bytes()
    return write(path, content[: content.rindex(before.encode())])


def damage(path):
    """Puts something that no JSON writer leaves into the last tensor of a dump."""
    head, member, tail = path.read_bytes().rpartition(b'"Norm"')
    return write(path, head + b"]]{{" + member + tail)


def tensor(norm=1.0, **members):
    return {
        "type": "torch.Tensor",
        "dtype": "torch.float32",
        "shape": [2, 4],
        "Max": 0.5,
        "Min": -0.25,
        "Mean": 0.125,
        "Norm": norm,
        "requires_grad": True,
    } | members


def forward(*outputs, **members):
    """A forward entry. An output given as a number is a tensor with that norm."""
    output = [tensor(o) if isinstance(o, int | float) else o for o in outputs]
    return {"input_args": [], "input_kwargs": {}, "output": output} | members


def entries(*keys):
    """One tensor for each key, with the norms 1, 2, 3 and so on."""
    return {
        key: {"weight": [tensor(norm)]} if "parameters_grad" in key else {"output": [tensor(norm)]}
        for norm, key in enumerate(keys, 1)
    }


def write_dump(
    root, data=None, step=0, process="rank0", construct=None, stack=None, file="dump.json", **top
):
    """Writes the files of one process and step, and returns the path of the dump."""
    folder = root / f"step{step}" / process
    for name, content in (("construct.json", construct), ("stack.json", stack)):
        if content is not None:
            write(folder / name, json.dumps(content, indent=1))
    head = {"task": "statistics", "level": "mix", "framework": "pytorch", "dump_data_dir": None}
    document = head | top | {"data": entries(ADD) if data is None else data}
    return write(folder / file, json.dumps(document))


def write_debug(root, data, **place):
    return write_dump(root, data, file="debug.json", level="debug", **place)


def write_grid(root, ranks, steps):
    """Writes one tensor for each rank and step; its norm is 100 * rank + step."""
    for rank, step in itertools.product(ranks, steps):
        write_dump(root, {ADD: forward(100 * rank + step)}, step, f"rank{rank}")
    return root


def write_lines(path, *lines, end="\n"):
    return write(path, "".join(line + end for line in lines))


def write_monitor(
    root, *lines, header=V1_HEADER, file="grad_reduced_0-9.csv", rank=0, start="Mar05_10-00-00"
):
    """Writes a file of monitor v1."""
    return write_lines(root / f"{start}-rank{rank}-0a1b2c3d" / file, header, *lines)


def write_monitor_v2(root, monitor, *lines, columns="norm", rank=0):
    header = f"vpp_stage,step,module_name,scope,{columns}"
    path = root / f"rank_{rank}" / f"{monitor}_step0-1.csv"
    return write_lines(path, header, *lines, end="\r\n")


def write_graph(root, columns, *lines, rank=0, graph=1, step=0):
    """Writes the statistic.csv of a static graph."""
    path = root / f"rank_{rank}" / "Net" / str(graph) / str(step) / "statistic.csv"
    return write_lines(path, f"{GRAPH_HEADER},{columns}", *lines)


def write_msprobe_db(path, *rows):
    """Writes msprobe's tables from rows of rank, step, metric, target, micro_step, norm, max."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with plain(path) as db:
        db.executescript("""
            PRAGMA synchronous = OFF;
            CREATE TABLE monitoring_targets (target_id INTEGER PRIMARY KEY AUTOINCREMENT,
                target_name TEXT, vpp_stage INTEGER, micro_step INTEGER,
                UNIQUE (target_name, vpp_stage, micro_step));
            CREATE TABLE monitoring_metrics (metric_id INTEGER PRIMARY KEY AUTOINCREMENT,
                metric_name TEXT UNIQUE);
            CREATE TABLE monitoring_tags (tag_id INTEGER PRIMARY KEY AUTOINCREMENT,
                tag_name TEXT, category TEXT, metric_id INTEGER);
            CREATE TABLE tag_target_mapping (tag_id INTEGER, target_id INTEGER);
            CREATE TABLE trend_data (rank INTEGER, step INTEGER, target_id INTEGER,
                metric_id INTEGER, norm REAL, max REAL,
                PRIMARY KEY (rank, step, target_id, metric_id)) WITHOUT ROWID;
            CREATE TABLE global_stats (max_rank INTEGER, min_step INTEGER, max_step INTEGER);
        """)
        for row in rows:
            db.execute("INSERT OR IGNORE INTO monitoring_metrics VALUES (NULL, ?)", row[2:3])
            db.execute("INSERT OR IGNORE INTO monitoring_targets VALUES (NULL, ?, 0, ?)", row[3:5])
            db.execute(
                """INSERT INTO trend_data SELECT ?1, ?2, target_id, metric_id, ?6, ?7
                   FROM monitoring_metrics, monitoring_targets
                   WHERE (metric_name, target_name, micro_step) = (?3, ?4, ?5)""",
                row,
            )
    return path
