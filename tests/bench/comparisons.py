"""The part of the benchmark that compares two runs."""

import json
import random
from array import array

import dump_run
from measure import (
    MOST_MEMORY,
    against,
    duration,
    megabytes,
    print_table,
    remove,
    require_equal,
    tell,
)
from workloads import generate

TIMES_JSON_LOAD = 3
BLOCK_ELEMENTS = 2**18
SIDES = ("target", "golden")


def write_statistics(folder, layers):
    """One step twice, differing by rounding noise. Returns the number of tensors in each."""
    step = dump_run.Step(layers)
    for side, factor in zip(SIDES, (1.0001, 1), strict=True):
        values = array("f", [value * factor for value in step.typical])
        step.write(folder / side / "step0" / "rank0", values)
    return step.tensors


def write_npy(path, block, blocks):
    header = {"descr": "<f4", "fortran_order": False, "shape": (blocks * len(block),)}
    with path.open("wb") as file:
        file.write(b"\x93NUMPY\x01\x00\x76\x00" + f"{header!r:117}\n".encode())
        for _ in range(blocks):
            block.tofile(file)


def write_tensors(folder, blocks):
    """Two dumps of one float32 tensor each. Returns the bytes of either."""
    rng = random.Random(0)
    elements = [rng.gauss(0, 1) for _ in range(BLOCK_ELEMENTS)]
    key = "Torch.randn.0.forward"
    tensor = {"type": "torch.Tensor", "dtype": "torch.float32", "shape": [blocks * BLOCK_ELEMENTS]}
    tensor["data_name"] = f"{key}.output.0.npy"
    dump = {"task": "tensor", "level": "L1", "framework": "pytorch"}
    dump["data"] = {key: {"input_args": [], "input_kwargs": {}, "output": [tensor]}}
    for side, factor in zip(SIDES, (1.000001, 1), strict=True):
        files = folder / side / "step0" / "rank0" / "dump_tensor_data"
        files.mkdir(parents=True)
        block = array("f", [element * factor for element in elements])
        write_npy(files / tensor["data_name"], block, blocks)
        files.with_name("dump.json").write_text(json.dumps(dump, indent=1))
    return 4 * blocks * BLOCK_ELEMENTS


def compare(tools, data, *flags):
    tell(f"comparing {data.folder}")
    return tools.time([tools.trenddb, "compare", *(data.folder / side for side in SIDES), *flags])


def row(name, cost, ratio="", most_memory=None):
    return [name, duration(cost.seconds), megabytes(cost.peak_bytes, most_memory), ratio]


def statistics_rows(tools, layers):
    data = generate(tools.options.data / "compare-statistics", write_statistics, layers)
    csv = tools.options.data / "comparison.csv"
    baseline = tools.json_load(data.folder.rglob("dump.json"))
    costs = {
        f"Two dumps of {data.rows:,} tensors": compare(tools, data),
        "The same, with `-o` to write a CSV": compare(tools, data, "-o", csv),
    }
    with csv.open() as lines:
        require_equal(f"rows of {csv}", sum("torch.bfloat16" in line for line in lines), data.rows)
    remove(csv)
    return [
        row("Python `json.load` of both `dump.json`", baseline),
        *(
            row(name, cost, against(cost.seconds / baseline.seconds, TIMES_JSON_LOAD))
            for name, cost in costs.items()
        ),
    ]


def tensor_row(tools, blocks):
    data = generate(tools.options.data / "compare-tensors", write_tensors, blocks)
    cost = compare(tools, data)
    return row(f"Two tensors of {megabytes(data.rows)}", cost, most_memory=MOST_MEMORY)


def comparisons(tools, sizes):
    layers, blocks = sizes
    print_table(
        "Comparisons",
        ["Input of `trenddb compare`", "Time", "Peak memory", "Time over `json.load`"],
        [*statistics_rows(tools, layers), tensor_row(tools, blocks)],
    )
