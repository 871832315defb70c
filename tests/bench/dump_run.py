"""An msprobe dump, at level mix, of a Megatron GPT."""

import collections
import itertools
import json
import math
import random

from series import jittered, typical_statistics

MICRO_BATCHES = 4
HIDDEN, QKV, HEADS, FFN = [4096, 1, 4096], [4096, 1, 1536], [4096, 1, 8, 128], [4096, 1, 3584]
SCORES = [8, 4096, 4096]

# An API call is its name and its arguments, of which the lists are the shapes of tensors.
NORM_CALLS = [
    ("Tensor.pow", HIDDEN, 2),
    ("Tensor.mean", HIDDEN, -1, True),
    ("Torch.rsqrt", [4096, 1, 1]),
    ("Tensor.__mul__", HIDDEN, [4096]),
]
ATTENTION_CALLS = [
    ("Tensor.__mul__", HEADS, [4096, 1, 1, 128]),
    ("Torch.baddbmm", SCORES, HEADS, HEADS, 0.0, 0.08838834764831843),
    ("Functional.softmax", SCORES, -1),
    ("Functional.dropout", SCORES, 0.1, True, False),
    ("Torch.bmm", SCORES, HEADS),
]
RESIDUAL_CALLS = [("Functional.dropout", HIDDEN, 0.1, True, None), ("Torch.add", HIDDEN, HIDDEN)]

Module = collections.namedtuple("Module", "name shape weight calls children", defaults=[()])


def linear(name, shape, weight, *more_calls):
    return Module(name, shape, weight, [("Torch.matmul", shape, weight), *more_calls])


def layer(number):
    reduce = ("Distributed.all_reduce", HIDDEN)
    attention = [
        linear("linear_qkv.ColumnParallelLinear", QKV, [1536, 4096]),
        Module("core_attention.DotProductAttention", HEADS, None, ATTENTION_CALLS),
        linear("linear_proj.RowParallelLinear", HIDDEN, [4096, 1024], reduce),
    ]
    mlp = [
        linear("linear_fc1.ColumnParallelLinear", FFN, [7168, 4096]),
        linear("linear_fc2.RowParallelLinear", HIDDEN, [4096, 3584], reduce),
    ]
    blocks = [
        Module("input_layernorm.RMSNorm", HIDDEN, [4096], NORM_CALLS),
        Module("self_attention.SelfAttention", HIDDEN, None, RESIDUAL_CALLS, attention),
        Module("pre_mlp_layernorm.RMSNorm", HIDDEN, [4096], NORM_CALLS),
        Module("mlp.MLP", HIDDEN, None, [("Functional.silu", FFN), *RESIDUAL_CALLS], mlp),
    ]
    return Module(f"layers.{number}.TransformerLayer", HIDDEN, None, [], blocks)


class Step:
    """The files of one step, with "%r" where each statistic of dump.json goes."""

    def __init__(self, layers):
        self.data, self.construct = {}, {"megatron_micro_step_number": MICRO_BATCHES}
        self.calls = collections.Counter()
        for self.micro_batch in range(MICRO_BATCHES):
            self.backward = []
            for number in range(layers):
                self.add_module(layer(number), "Module.0.module.module.decoder", None)
            for key, parent, entry in reversed(self.backward):
                self.add(key, parent, entry)

        self.typical = []
        self.rng = random.Random(0)
        header = {"task": "statistics", "level": "mix", "framework": "pytorch"}
        whole = header | {"dump_data_dir": None, "data": self.data}
        self.template = json.dumps(whole, indent=1, default=self.describe).replace('"%r"', "%r")
        self.construct_text = json.dumps(self.construct, indent=1)
        self.tensors = len(self.typical) // 4

    def write(self, place, values):
        place.mkdir(parents=True)
        (place / "dump.json").write_text(self.template % tuple(values))
        (place / "construct.json").write_text(self.construct_text)

    def add(self, key, parent, entry):
        self.data[key] = entry
        self.construct[key] = [parent, self.micro_batch]

    def add_pair(self, key, parent, forward):
        """Adds a forward entry now, and its backward entry when the micro-batch turns round."""
        self.add(key, parent, forward | {"is_recompute": False})
        if key.startswith("Distributed"):
            return
        inputs = [value for value in forward["input_args"] if isinstance(value, Tensor)]
        backward = {"input": gradients(forward["output"]), "output": gradients(inputs)}
        key, parent = (name and name.replace("forward", "backward") for name in (key, parent))
        self.backward.append((key, parent, backward))

    def add_call(self, name, arguments, parent):
        values = [argument(value) for value in arguments]
        entry = {"input_args": values, "input_kwargs": {}, "output": values[:1]}
        self.add_pair(f"{name}.{self.calls[name]}.forward", parent, entry)
        self.calls[name] += 1

    def add_module(self, module, path, parent):
        stem = f"{path}.{module.name}"
        key = f"{stem}.forward.{self.micro_batch}"
        for child in module.children:
            self.add_module(child, stem.rpartition(".")[0], key)
        for name, *arguments in module.calls:
            self.add_call(name, arguments, key)
        tensor = Tensor(module.shape)
        entry = {"input_args": [tensor], "input_kwargs": {}, "output": [tensor]}
        if module.weight:
            entry["parameters"] = {"weight": Tensor(module.weight, spread=0.02)}
            gradient = {"weight": gradients([Tensor(module.weight)])}
            self.backward.append((f"{stem}.parameters_grad.{self.micro_batch}", None, gradient))
        self.add_pair(key, parent, entry)

    def describe(self, tensor):
        self.typical += typical_statistics(
            self.rng, tensor.spread, math.prod(tensor.shape)
        ).values()
        return {
            "type": "torch.Tensor",
            "dtype": "torch.bfloat16",
            "shape": tensor.shape,
            **dict.fromkeys(["Max", "Min", "Mean", "Norm"], "%r"),
            "requires_grad": tensor.requires_grad,
        }


class Tensor:
    def __init__(self, shape, spread=0.5, requires_grad=True):
        self.shape, self.spread, self.requires_grad = shape, spread, requires_grad


def gradients(tensors):
    return [Tensor(tensor.shape, spread=1e-4, requires_grad=False) for tensor in tensors]


def argument(value):
    if isinstance(value, list):
        return Tensor(value)
    return None if value is None else {"type": type(value).__name__, "value": value}


def write(folder, ranks, steps, layers):
    """Returns the number of tensors."""
    files = Step(layers)
    for step, rank in itertools.product(steps, ranks):
        files.write(folder / f"step{step}" / f"rank{rank}", jittered(files.typical, rank, step))
    return len(ranks) * len(steps) * files.tensors
