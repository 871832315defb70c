"""A run of four ranks that fills every table, and a view of any database without its ids."""

import json
import math
import re

from builders import cut, damage, entries, forward, tensor, write, write_dump, write_lines
from builders import write_monitor as monitor
from contents import assert_same_tables, assert_sound, column_names, global_stats
from curve_records import megatron_log
from flight_builders import Job
from profile_builders import (
    at,
    collective,
    event,
    flow,
    group,
    npu,
    op,
    span,
    step,
    task,
    training,
    write_ascend,
    write_csv,
    write_kineto,
)
from support import column, rows

RANKS = range(4)
REDUCE = "hcom_allReduce__123_0_1"
DETAILS = "API Name,Bench Dtype,Tested Dtype,Shape,Cosine,MaxAbsErr,MaxRelativeErr,Status,Message"
FREE = "rank,pert_mode,stage,step,api_name,max_rel,dtype,shape,output_index"


def write_dumps(run, rank):
    """Each rank is a stage of a pipeline, with layers of its own and some names in common."""
    layer = f"Module.layers.{9 - rank}.Block.forward.0"
    odd = tensor(math.nan, Max=math.inf, Min=-math.inf, shape=[rank], md5=f"c{rank}")
    scalar = {"type": "int", "value": rank}
    for number in (0, 1):
        data = entries(layer, f"Torch.op{rank % 2}.0.forward", layer.replace("forward", "backward"))
        data["Torch.exp.0.forward"] = forward(odd, input_args=[scalar])
        links = {"construct": {"Torch.exp.0.forward": layer}, "stack": {layer: [f"{rank}.py"]}}
        folder = write_dump(run / "dump", data, number, f"rank{rank}", **links).parent
    result = "API name,Forward Test Success,Backward Test Success,Message"
    write_lines(folder / "accuracy_checking_result_1.csv", result, "Torch.exp.0,pass,error,")
    output = "Torch.exp.0.forward.output.0,Float32,Float16,[2],0.5,1,2,pass,"
    write_lines(folder / "accuracy_checking_details_1.csv", DETAILS, output)
    write_lines(folder / "free_benchmark.csv", FREE, f"{rank},add_noise,forward,1,T.exp.0,1,,,0")


def write_monitors(run, rank):
    names = [f"layers.{9 - rank}.b", f"layers.{9 - rank}.a", "shared"]
    for file, order in (("actv_0-9.csv", names), ("actv_grad_0-9.csv", names[::-1])):
        lines = [f"0,{name},{n},{rank + n / 3}" for n in (0, 1) for name in order]
        monitor(run / "monitor", *lines, file=file, rank=rank)
    for start, steps in (("Mar04_10-00-00", (0, 1)), ("Mar05_10-00-00", (1,))):
        lines = [f"0,shared,{n},{len(steps)}" for n in steps]
        monitor(run / "monitor", *lines, file="exp_avg_0-9.csv", rank=rank, start=start)


def write_profile(run, rank):
    """The groups are ranks 0 and 2, and 1 and 3. Only rank 1 lists the members of its own."""
    name, position = f"tp{rank % 2}", rank // 2
    host, kernel = op("aten::add", 10, 20), npu(f"Add{rank}", 100, 50 + rank)
    events = [step(1, 0, 5000, "cpu_op"), host, kernel, *flow("async_npu", 1, host, kernel)]
    events += [span("phase", 5, 50, args={"event_type": "push/pop"})] * (rank + 1)
    events += [event("C", "power", 7, args={"watts": rank}), *group(name)]
    events += [collective(REDUCE, 1000, 100), task("Memcpy", 1020, 5, 8, (position, 1 - position))]
    members = {"tp": {"group_name": name, "group_rank": 0, "global_ranks": [1, 3]}}
    metadata = {"parallel_group_info": members} if rank == 1 else None
    output = write_ascend(run / "npu", events[: 3 if rank == 3 else None], rank, metadata=metadata)

    header = "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device"
    write_csv(output / "memory_record.csv", header, ("PTA", at(5), 1.5, 4 + rank, "NPU:1"))
    header = "Name,Size(KB),Allocation Time(us),Release Time(us),Duration(us)"
    write_csv(output / "operator_memory.csv", header, ("a", rank, at(1), at(9), 0.008))
    if rank == 3:
        link = {"1-0": {"Transport Type": "HCCS", "Transit Size(MB)": 1, "Transit Time(ms)": 2}}
        links = {"step1": {"p2p": {}, "collective": {"allreduce-total@7": link}}}
        write(output / "communication_matrix.json", json.dumps(links))


def write_cluster_run(run):
    """Besides the sound files, one is cut, one damaged and one of no known format."""
    for rank in RANKS:
        write_dumps(run, rank)
        write_monitors(run, rank)
        write_profile(run, rank)
        write(run / f"logs/rank{rank}.log", megatron_log([0, 1, 0], 2 + rank))

        write_kineto(run / "gpu" / f"trace{rank}.json", training(5, 6, dur=300 + rank), rank)
    Job(len(RANKS), tp0=[0, 2], tp1=[1, 3]).warm_up(rounds=1).call([0, 1, 2]).write(run / "flight")
    cut(write_dump(run / "dump", entries("A.a.0.forward", "A.b.0.forward"), 2, "rank1"), "Norm")
    damage(write_dump(run / "dump", step=2, process="rank2"))
    write(run / "notes.txt", "no input")
    return run


# The table that each id refers to, and the ids that are the profiler's own.
DICTIONARIES = {
    "metric_id": "monitoring_metrics",
    "target_id": "monitoring_targets",
    "tag_id": "monitoring_tags",
    "origin_id": "origins",
    "item_id": "items",
    "form_id": "forms",
    "type_id": "event_types",
    "lane_id": "lanes",
} | dict.fromkeys(
    ("text_id", "key_id", "parent_id", "stack_id", "arguments_id", "members_id"), "texts"
)
EVENT_IDS = ("id", "first_id", "last_id", "launcher_id", "collective_id")
PLAIN_IDS = ("task_id", "record_id", "pg_id")
# Results, which are not merged; and what is compared in a way of its own, or not at all.
RESULTS = {"findings", "comparison"}
APART = {"sqlite_sequence", "global_stats"}
UNCOMPARED = {("monitor_order", "position"), ("sources", "ranks"), ("sources", "steps")}
UNCOMPARED |= {("sources", "selection")}
# A span also covers the rows that have been replaced.
SPANS = {"first_target", "last_target", "first_seq", "last_seq"}
UNCOMPARED |= {(table, name) for table in ("items", "texts") for name in SPANS}
# These depend on the order of the sum in their last digits; assert_sound checks them.
UNCOMPARED |= {(f"{name}_summary", "norm") for name in ("step", "layer", "target")}


def tables_and_views(db):
    names = column(db, "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')")
    return set(names) - {"sqlite_stat4"}  # which only some builds of SQLite make


def meanings(db):
    """For each column of ids, what each id stands for."""
    paths = dict(rows(db, "SELECT source_id, path FROM sources"))
    events = {
        number: (paths[source], number - first)
        for source, first, last in rows(db, "SELECT source_id, first_id, last_id FROM profiles")
        for number in range(first, last + 1)
    }
    found = {"source_id": paths, "owner_id": paths} | dict.fromkeys(EVENT_IDS, events)
    for name, table in DICTIONARIES.items():
        names = [n for n in column_names(db, table) if n not in SPANS]
        selected = rows(db, f"SELECT {', '.join(names)} FROM {table}")
        found[name] = {row[0]: spell(found, names[1:], row[1:]) for row in selected}
    return found


def spell(known, names, row):
    def meaning(name, cell):
        if cell is None or not re.search(r"(^|_)id$", name) or name in PLAIN_IDS:
            return cell
        assert name in known, f"{name} is a new id: teach it to loaders/merge/ids.c, and to this"
        return known[name][cell]

    return tuple(map(meaning, names, row))


def by_names(db):
    known = meanings(db)
    found = {}
    for table in tables_and_views(db) - APART:
        names = [n for n in column_names(db, table) if (table, n) not in UNCOMPARED]
        selected = rows(db, f"SELECT {', '.join(names)} FROM {table}")
        found[table] = [spell(known, names, row) for row in selected]
    return found


def assert_equal_by_names(db, expected):
    assert_sound(db)
    assert_same_tables(by_names(db), by_names(expected))
    assert global_stats(db) == global_stats(expected)
