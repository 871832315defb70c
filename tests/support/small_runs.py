"""A small constructed run of each family of input, with one of most things that it can hold."""

import json
import shutil

import profile_builders as p
import raw_builder
from builders import (
    ADD,
    compress,
    forward,
    tensor,
    write,
    write_debug,
    write_dump,
    write_graph,
    write_monitor,
    write_monitor_v2,
    write_msprobe_db,
    write_single_save,
    zstd,
)
from curve_builders import curves
from flight_builders import Job
from support import ROOT

LINEAR = "Module.layers.0.Linear"


def dump(root, step=0, norm=2.0):
    data = {
        ADD: forward(norm, input_args=[[tensor()], {"type": "int", "value": 3}]),
        f"{LINEAR}.forward.0": forward(
            tensor(float("inf"), md5="0a1b"), input_kwargs={"é": tensor()}
        ),
        f"{LINEAR}.backward.0": {"input": [tensor(Max=float("nan"))], "output": [None]},
        f"{LINEAR}.parameters_grad": {"weight": [tensor(), tensor()]},
    }
    construct, stack = {ADD: f"{LINEAR}.forward.0"}, {"0": [[ADD], ["File a.py, line 1"]]}
    compress(write_dump(root, data, step, construct=construct, stack=stack))
    write_debug(root, {"loss.0.debug": tensor()}, step=step)


def monitor(root):
    write_monitor(root, "0,layers.0.w,0,1.5", '0,"a,""b""",1,nan', "0,layers.0.w,1,2e3")
    write_monitor_v2(root, "module", "0,3,layers.0.input,forward,True", rank=1)


def trace(root):
    events = [
        *p.training(1),
        p.named("thread", p.PYTHON, 1, "main"),
        p.gpu("ncclKernel_AllReduce", 12_000, 50, **{"Collective name": "allreduce"}),
        p.event("B", "open", 10_400),
        p.event("E", "open", 10_500),
        p.event("C", "power", 10_600, args={"watts": 3.5}),
        p.event("i", "[memory]", 10_700, args={"Bytes": 8, "Total Allocated": 8, "Device Id": 0}),
    ]
    p.write_kineto(root / "a.pt.trace.json", events, rank=0, baseTimeNanoseconds=1000)


def ascend(root):
    host, kernel = p.op("aten::add", 10, 50), p.npu("Add1", 200, 100, connection=1)
    events = [p.step(4, 0, 1000, "cpu_op"), host, kernel, *p.flow("async_npu", 1, host, kernel)]
    events += [p.cann("launch", 20, 10, 1), *p.group("0"), p.task("Memcpy", 410, 30, 64)]
    events += [p.collective("hcom_allReduce__1_0_1", 400, 50)]
    groups = {"parallel_group_info": {"0": {"group_name": "dp", "global_ranks": [0, 1]}}}
    output = p.write_ascend(root, events, metadata=groups)
    line = (4, "Add1", "Add", "AI_VECTOR_CORE", p.at(200), "0.1", '"2,3;;4"')
    p.write_csv(output / "kernel_details.csv", p.KERNEL_DETAILS, line)
    memory = "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device Type"
    p.write_csv(output / "memory_record.csv", memory, ("PTA", p.at(5), 1, 2, "NPU:0"))


def raw(root):
    raw_builder.training(steps=1).write(root, "PROF_1")


def awkward(root):
    """A trace that needs repairs and is cut short, and a CSV that a spreadsheet has saved."""
    write(root / "trace.json", '[{"ph": "X", "name": "f("a")", "ts": 1, "dur": 2,5}, {"ph": "X"')
    path = write_monitor(root, "0;w;0;1,5", header="vpp_stage;Name;step;norm")
    write(path, path.read_text().encode("utf-16"))


def others(root):
    """A static graph, a checker's results, a file that is refused and one that is ignored."""
    write_graph(root, "Max Value,L2Norm Value", 'Add,Add-op1,0,0,7,output,0,8,float32,"(2,)",1,2')
    shutil.copytree(ROOT / "tests/data/examples/checks", root / "checks")
    write(root / "step5/rank3/dump.json", json.dumps({"data": 3}))
    write(root / "notes.txt", "nothing")


def dialects(root):
    """A stage of verl's, SingleSave, a file packed with zstd, and two that are not read."""
    write_dump(root / "step_3/actor_update", process="pid7")
    write_single_save(root, "loss", [{"max": 1.0, "mean": 0.5, "shape": [2]}])
    path = write_monitor(root, "0,w,0,1.5", "Total,,,1.5")
    write(path.with_name("grad_reduced_10-19.csv.zst"), zstd(b"name,step,norm\nw,10,2\n"))
    write(path.with_name("grad_reduced_0-9 (1).csv"), path.read_bytes())
    write(root / "rank1.zip", "PK")


def flight(root):
    """A hang with sizes that differ and a rank that left no dump. Rank 1's dump is JSON,
    and rank 0 has both forms."""
    job = Job(4, tp=[0, 1]).warm_up(rounds=1).transfer(2, ("send", 3), ("recv", 3))
    job.call([0], group="tp", sizes=(2, 4)).call([1], group="tp").call([0, 1])
    job.write(root, dead=[1, 3])
    job.write(root, dead=[2, 3], as_json=True)


def msprobe_db(root):
    return write_msprobe_db(root / "a.trend.db", (0, 1, "forward", "Torch.add.output.0", 0, 1, 2))


FAMILIES = (dump, monitor, trace, ascend, raw, awkward, others, dialects, curves, flight)
