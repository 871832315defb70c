"""The rows that a load must give, worked out from the input files alone."""

import csv
import gzip
import json
import math
import re
from collections import defaultdict

# In the order of the bits of nan_mask.
STATISTICS = (
    *("norm", "max", "min", "mean", "zeros", "nans", "entropy", "softmax_max", "sr"),
    *("kernel_norm", "std_x", "jacobian", "proxy", "token_similarity"),
    *("router_weight_similarity", "per_token_expert_entropy"),
)
MEMBERS = {
    "input_args": ("input", "input"),
    "input_kwargs": ("input", "input"),
    "input": ("input", "input"),
    "output": ("output", "output"),
    "parameters": ("parameters", "parameter"),
}
V2_METRICS = {
    "forward": "actv",
    "backward": "actv_grad",
    "reduced": "grad_reduced",
    "unreduced": "grad_unreduced",
    "comm": "other",
}


def read_json(folder, name):
    """The document in a plain or gzipped file, or {} if there is neither."""
    if (archive := folder / f"{name}.gz").exists():
        return json.loads(gzip.decompress(archive.read_bytes()))
    return json.loads((folder / name).read_text()) if (folder / name).exists() else {}


def measures(found, is_tensor=True):
    """The statistic columns and flags for some named numbers."""
    numbers = {name: float(number) for name, number in found.items() if number is not None}
    nan = {name for name, number in numbers.items() if math.isnan(number)}
    return {name: None if name in nan else numbers.get(name) for name in STATISTICS} | {
        "nan_mask": sum(1 << STATISTICS.index(name) for name in nan),
        "has_nan": is_tensor and (bool(nan & {"max", "min"}) or numbers.get("nans", 0) > 0),
        "has_inf": any(math.isinf(numbers.get(name, 0)) for name in ("max", "min")),
    }


def layer_in(path):
    match = re.search(r"(?:^|\.)(\d*[^.\d][^.]*\.\d+)(?:\.|$)", path)
    return match and match[1]


def without_collisions(rows):
    """The first row for a key keeps it; the others take the next micro_step that is unused."""
    used = defaultdict(set)
    displaced = []
    for row in rows:
        steps = used[row["rank"], row["step"], row["metric"], row["target"], row["vpp_stage"]]
        if row["micro_step"] in steps:
            displaced.append((row, steps))
        steps.add(row["micro_step"])
    for row, steps in displaced:
        while row["micro_step"] in steps:
            row["micro_step"] += 1
        steps.add(row["micro_step"])
    return rows


def process_folders(root):
    """Yields rank, step and folder."""
    for step in root.glob("step*"):
        ranks = {int(folder.name[4:]): folder for folder in step.glob("rank*")}
        procs = sorted(step.glob("proc*"), key=lambda folder: int(folder.name[4:]))
        ranks |= dict(enumerate(procs, max(ranks, default=-1) + 1))
        for rank, folder in ranks.items():
            yield rank, int(step.name[4:]), folder


def read_construct(folder):
    """Maps each key to its parent and its micro-batch."""
    construct = read_json(folder, "construct.json")
    default = 0 if construct.pop("megatron_micro_step_number", None) is not None else None
    pairs = {k: v if isinstance(v, list) else (v, default) for k, v in construct.items()}
    return {key: (parent or None, batch) for key, (parent, batch) in pairs.items()}


def read_stacks(folder):
    stacks = {}
    for key, content in read_json(folder, "stack.json").items():
        is_group = bool(content) and isinstance(content[0], list)
        stacks |= dict.fromkeys(content[0], content[1]) if is_group else {key: content}
    return stacks


def read_entries(folder):
    return (read_json(folder, "dump.json") or read_json(folder, "debug.json"))["data"]


def ops(root):
    """Yields rank, step, seq, op, parent, micro_batch and stack."""
    for rank, step, folder in process_folders(root):
        construct, stacks = read_construct(folder), read_stacks(folder)
        for seq, key in enumerate(read_entries(folder)):
            yield rank, step, seq, key, *construct.get(key, (None, None)), stacks.get(key)


def tensors_in(content, path=()):
    """Yields the path to each tensor within a value, and the tensor."""
    if isinstance(content, dict):
        kinds = [type(content.get(member)) for member in ("type", "dtype", "shape")]
        if kinds == [str, str, list]:
            yield path, content
            return
    if isinstance(content, dict | list):
        for name, item in content.items() if isinstance(content, dict) else enumerate(content):
            yield from tensors_in(item, (*path, str(name)))


def split_key(key):
    """The name, the direction and the call number in the key of an entry."""
    if match := re.fullmatch(r"(.*)\.parameters_grad(\.\d+)?", key):
        return match[1], "parameters_grad", 0
    if match := re.fullmatch(r"(.*)\.(\d+)\.(forward|backward|debug)", key):
        return match[1], match[3], int(match[2])
    name, direction, call = key.rsplit(".", 2)
    return name, direction, int(call)


def items_of(direction, entry):
    """Yields the parts of the suffix, the role and the tensor."""
    for path, tensor in tensors_in(entry):
        if direction == "debug":
            yield path, "debug", tensor
        elif direction == "parameters_grad":
            yield path[:1], "grad", tensor
        else:
            word, role = MEMBERS[path[0]]
            yield (word, *path[1:]), role, tensor


def layer_of(key, construct):
    while key and not key.startswith(("Module.", "Cell.")):
        key = construct.get(key, (None,))[0]
    return key and layer_in(split_key(key)[0].split(".", 1)[1])


def entry_rows(key, entry, construct):
    name, direction, call = split_key(key)
    is_recompute = direction == "forward" and entry.get("is_recompute")
    for suffix, role, tensor in items_of(direction, entry):
        yield measures({s.lower(): tensor.get(s) for s in ("Max", "Min", "Mean", "Norm")}) | {
            "op": key,
            "name": ".".join((key, *suffix)),
            "metric": "recompute" if is_recompute else direction,
            "target": ".".join((name, *suffix)),
            "argument": ".".join((name, *suffix[:2])),
            "vpp_stage": 0,
            "micro_step": call,
            "layer": layer_of(key, construct),
            "role": role,
            "dtype": tensor["dtype"],
            "shape": tensor["shape"],
            "checksum": tensor.get("md5"),
            "requires_grad": tensor.get("requires_grad"),
        }


def dump_rows(root):
    found = []
    for rank, step, folder in process_folders(root):
        construct = read_construct(folder)
        for seq, (key, entry) in enumerate(read_entries(folder).items()):
            place = {"rank": rank, "step": step, "seq": seq}
            found += [row | place for row in entry_rows(key, entry, construct)]
    return without_collisions(found)


def straightened(cells):
    """Puts the cells of a collective's row where they belong."""
    if re.fullmatch(r"-?\d*", cells["vpp_stage"]):
        return cells
    shifted = [name for name in cells if name != "step"]
    values = ["0", *(cells[name] for name in shifted[:-1])]
    return dict(zip(shifted, values, strict=True)) | {"step": cells["step"]}


def monitor_row(path, cells):
    cells = straightened(cells)
    scope = cells.get("scope")
    name = cells["module_name" if scope else "name"]
    numbers = {
        s: {"True": 1, "False": 0}.get(cells[s], cells[s]) for s in cells.keys() & STATISTICS
    }
    shape, dtype = (None if cells.get(c) in (None, "nan") else cells[c] for c in ("shape", "dtype"))
    is_tensor = bool(shape) or set(numbers.values()) != {"nan"}
    return measures(numbers, is_tensor) | {
        "rank": int(re.search(r"rank_?(\d+)", path.parent.name)[1]),
        "step": int(cells["step"]),
        "metric": V2_METRICS.get(scope, scope) or path.name.rsplit("_", 1)[0],
        "target": name,
        "vpp_stage": max(0, int(cells["vpp_stage"] or 0)),
        "micro_step": 0 if scope == "reduced" else int(cells.get("micro_step", 0)),
        "layer": layer_in(re.sub(r"\.(grad_)?(input|output)\.\d+$", "", name)),
        "dtype": dtype,
        "shape": shape and json.loads(shape),
    }


def monitor_rows(root):
    found = []
    for path in sorted(root.glob("*/*[0-9].csv")):
        with path.open(newline="") as file:
            found += [monitor_row(path, cells) for cells in csv.DictReader(file)]
    return without_collisions(found)


def dump_tags(target):
    """The pairs of tag and category under the rule `dump`."""
    parts = target.split(".")
    rest = [part for part in parts[:-2] if part not in ("Module", "Cell")]
    if not rest:
        return set()
    tags = {(".".join(parts[-2:]), "index")}
    tags |= {(part, "default") for part in parts[:-2] if part in ("Module", "Cell")}
    run = []
    for part in rest:
        if not part.isdigit():
            run.append(part)
        elif run:
            tags |= {(f"{run[-1]}.{part}", "layer"), (".".join(run[:-1]), "module")}
            run = []
    tags.add((".".join(run), "module"))
    if run == rest:
        tags.add((".".join(run), "function"))
    return tags - {("", "module")}


def monitor_tags(target):
    parts = target.split(".")
    return {(part, "module") for part in parts if not part.isdigit()} | {
        (f"{before}.{part}", "layer")
        for before, part in zip(parts, parts[1:], strict=False)
        if part.isdigit() and not before.isdigit()
    }
