"""Trains a small transformer in NumPy and dumps it as msprobe would, with real statistics.

Every result is rounded to the run's dtype, so two runs differ by true rounding noise, which grows
through the layers and the steps. A test plants a bug by changing what one call takes or gives.
"""

import collections
import contextlib
import dataclasses
import functools
import itertools
import zlib

import numpy as np
from builders import write_dump

VOCABULARY = 32


def rounded(array, dtype):
    if dtype != "bfloat16":
        return np.asarray(array).astype(dtype)
    bits = np.asarray(array, np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).astype(np.uint32).view(np.float32)


@dataclasses.dataclass(eq=False)
class Tensor:
    data: np.ndarray
    dtype: str
    requires_grad: bool = False
    grad: "Tensor | None" = None


@dataclasses.dataclass
class Run:
    """`arithmetic` is the type within one call. `bug(rank, step, key, phase, values)` returns the
    values to use instead, where `phase` is "input" or "output"."""

    seed: int = 0
    dtype: str = "float32"
    arithmetic: str = "float64"
    task: str = "statistics"  # or md5, or tensor
    level: str = "mix"
    ranks: int = 1
    steps: int = 1
    layers: int = 2
    width: int = 16
    tokens: int = 12
    activation: str = "gelu"
    bug: object = lambda rank, step, key, phase, values: values
    detour: object = lambda process, layer, x: x  # runs before each block

    def write(self, root):
        weights = {}
        for step in range(self.steps):
            processes = [Process(self, root, rank, step, weights) for rank in range(self.ranks)]
            for process in processes:
                process.train()
            for name in weights:
                total = sum(p.parameters[name].grad.data.astype("float64") for p in processes)
                for process in processes:
                    process.all_reduce(process.parameters[name].grad, total)
                weights[name] = weights[name] - 0.05 * total / self.ranks
            for process in processes:
                process.write()
        return root


def softmax(x, axis=-1):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


# Each operator returns its result, and a function from its gradient to those of its inputs.


def linear(x, weight, bias):
    return x @ weight.T + bias, lambda g: (g @ weight, g.T @ x, g.sum(0))


def embedding(ids, weight):
    return weight[ids], lambda g: (None, np.eye(len(weight), dtype=g.dtype)[ids].T @ g)


def layer_norm(x, weight, bias, eps):
    scale = 1 / np.sqrt(x.var(-1, keepdims=True) + eps)
    unit = (x - x.mean(-1, keepdims=True)) * scale

    def backward(g):
        h = g * weight
        centred = h - h.mean(-1, keepdims=True) - unit * (h * unit).mean(-1, keepdims=True)
        return centred * scale, (g * unit).sum(0), g.sum(0)

    return unit * weight + bias, backward


def attention_weights(x, axis):
    y = softmax(x, axis)
    return y, lambda g: (y * (g - (g * y).sum(axis, keepdims=True)),)


def gelu(x):
    gate = 1 / (1 + np.exp(-1.702 * x))
    return x * gate, lambda g: (g * gate * (1 + 1.702 * x * (1 - gate)),)


def cross_entropy(logits, labels):
    chances, truth = softmax(logits), np.eye(VOCABULARY, dtype=logits.dtype)[labels]
    loss = -np.log((chances * truth).sum(-1)).mean()
    return loss, lambda g: (g * (chances - truth) / len(labels),)


OPERATORS = {
    "Functional.linear": linear,
    "Functional.embedding": embedding,
    "Functional.layer_norm": layer_norm,
    "Functional.gelu": gelu,
    "Functional.relu": lambda x: (x * (x > 0), lambda g: (g * (x > 0),)),
    "Functional.cross_entropy": cross_entropy,
    "Torch.softmax": attention_weights,
    "Torch.matmul": lambda a, b: (a @ b, lambda g: (g @ b.T, a.T @ g)),
    "Torch.mul": lambda x, factor: (x * factor, lambda g: (g * factor,)),
    "Torch.sum": lambda x: (x.sum(), lambda g: (g * np.ones_like(x),)),
    "Torch.argmax": lambda x: (x.argmax(-1), None),
    "Tensor.t": lambda x: (x.T, lambda g: (g.T,)),
    "Tensor.__add__": lambda a, b: (a + b, lambda g: (g, g)),
}


class Process:
    """One rank in one step."""

    def __init__(self, run, root, rank, step, weights):
        self.run, self.root, self.rank, self.step, self.weights = run, root, rank, step, weights
        self.data, self.parents, self.stacks, self.parameters = {}, {}, {}, {}
        self.calls = collections.defaultdict(itertools.count)
        self.tape, self.modules = [], [None]
        self.bug = functools.partial(run.bug, rank, step)

    def tensor(self, array, requires_grad=False, dtype=None):
        dtype = "int64" if np.asarray(array).dtype.kind == "i" else dtype or self.run.dtype
        return Tensor(rounded(array, dtype), dtype, requires_grad and dtype != "int64")

    def describe(self, name, value):
        if not isinstance(value, Tensor):
            return {"type": type(value).__name__, "value": value}
        wide = value.data.astype("float64")
        statistics = wide.max(), wide.min(), wide.mean(), np.linalg.norm(wide)
        numbers = [rounded(number, value.dtype).item() for number in statistics]
        if value.dtype == "int64":
            numbers[2:] = None, None
        result = {"type": "torch.Tensor", "dtype": f"torch.{value.dtype}", "shape": wide.shape}
        result |= dict(zip(("Max", "Min", "Mean", "Norm"), numbers, strict=True))
        if self.run.task == "md5":
            result["md5"] = f"{zlib.crc32(value.data.tobytes()):08x}"
        if self.run.task == "tensor":
            folder = self.root / f"step{self.step}" / f"rank{self.rank}" / "dump_tensor_data"
            folder.mkdir(parents=True, exist_ok=True)
            np.save(folder / f"{name}.npy", value.data)
            result["data_name"] = f"{name}.npy"
        return result | {"requires_grad": value.requires_grad}

    def dump(self, key, inputs, outputs, **parameters):
        if self.run.level == ("L1" if key.startswith("Module") else "L0"):
            return

        def listed(section, values):
            return [self.describe(f"{key}.{section}.{i}", v) for i, v in enumerate(values)]

        self.data[key] = {
            "input_args" if ".forward" in key else "input": listed("input", inputs),
            "output": listed("output", outputs),
            "parameters": {
                name: self.describe(f"{key}.parameters.{name}", value)
                for name, value in parameters.items()
            },
        }
        if self.run.level != "L1" and ".forward" in key:
            self.parents[key] = self.modules[-1]
        if ".forward" in key:
            self.stacks[key] = [f"File /train/model.py, line {len(self.stacks)}, in f, \n {key}"]

    def call(self, api, *arguments, dtype=None):
        stem = f"{api}.{next(self.calls[api])}"
        arguments = self.bug(f"{stem}.forward", "input", arguments)
        result, backward = OPERATORS[api](*map(self.widened, arguments))
        (result,) = self.bug(f"{stem}.forward", "output", [result])
        output = self.tensor(result, True, dtype)
        self.dump(f"{stem}.forward", arguments, [output])
        self.tape.append((f"{stem}.backward", arguments, output, backward))
        return output

    def widened(self, value):
        if not isinstance(value, Tensor):
            return value
        return value.data if value.dtype == "int64" else value.data.astype(self.run.arithmetic)

    def backward(self, loss):
        loss.grad = self.tensor(1.0, dtype=loss.dtype)
        for key, arguments, output, backward in reversed(self.tape):
            if output.grad is None:
                continue
            results = self.bug(key, "output", backward(self.widened(output.grad)))
            pairs = [(a, self.tensor(g)) for a, g in zip(arguments, results) if g is not None]  # noqa: B905
            self.dump(key, [output.grad], [grad for _, grad in pairs])
            for argument, grad in pairs:
                earlier = argument.grad.data if argument.grad else 0
                argument.grad = self.tensor(grad.data + earlier)
        for name, parameter in self.parameters.items():
            module, leaf = name.rsplit(".", 1)
            key = f"Module.{module}.parameters_grad.0"
            if self.run.level != "L1":
                grad = self.describe(f"{key}.{leaf}", parameter.grad)
                self.data.setdefault(key, {})[leaf] = [grad]

    def all_reduce(self, tensor, total):
        if self.run.ranks > 1:
            key = f"Distributed.all_reduce.{next(self.calls['all_reduce'])}.forward"
            self.dump(key, [tensor], [self.tensor(total)])

    @contextlib.contextmanager
    def inside(self, module):
        self.modules.append(f"Module.{module}.forward.0")
        yield self.modules[-1]
        self.modules.pop()

    def layer(self, module, api, x, *scalars, **shapes):
        """A module that calls `api` with its parameters."""
        parameters = {}
        for leaf, shape in shapes.items():
            name = f"{module}.{leaf}"
            random = np.random.default_rng([self.run.seed, zlib.crc32(name.encode())])
            start = random.normal(size=shape) / np.sqrt(shape[-1]) + (name.endswith("Norm.weight"))
            (array,) = self.bug(name, "input", [self.weights.setdefault(name, start)])
            parameters[leaf] = self.parameters[name] = self.tensor(array, True)
        with self.inside(module) as key:
            output = self.call(api, x, *parameters.values(), *scalars)
        self.dump(key, [x], [output], **parameters)
        return output

    def linear(self, path, x, width):
        shapes = {"weight": (width, x.data.shape[1]), "bias": (width,)}
        return self.layer(f"{path}.Linear", "Functional.linear", x, **shapes)

    def norm(self, path, x):
        shapes = dict.fromkeys(("weight", "bias"), (self.run.width,))
        return self.layer(f"{path}.LayerNorm", "Functional.layer_norm", x, 1e-5, **shapes)

    def block(self, path, x):
        width = self.run.width
        normed = self.norm(f"{path}.ln1", x)
        q, k, v = (self.linear(f"{path}.{name}", normed, width) for name in "qkv")
        scores = self.call("Torch.matmul", q, self.call("Tensor.t", k))
        weights = self.call("Torch.softmax", self.call("Torch.mul", scores, width**-0.5), -1)
        x = self.call("Tensor.__add__", x, self.call("Torch.matmul", weights, v))
        hidden = self.linear(f"{path}.up", self.norm(f"{path}.ln2", x), 2 * width)
        hidden = self.call(f"Functional.{self.run.activation}", hidden)
        return self.call("Tensor.__add__", x, self.linear(f"{path}.down", hidden, width))

    def train(self):
        random = np.random.default_rng([self.run.seed, self.rank, self.step])
        ids, labels = map(self.tensor, random.integers(VOCABULARY, size=(2, self.run.tokens)))
        shape = (VOCABULARY, self.run.width)
        x = self.layer("embed.Embedding", "Functional.embedding", ids, weight=shape)
        for layer in range(self.run.layers):
            x = self.run.detour(self, layer, x)
            with self.inside(f"layers.{layer}.Block") as key:
                result = self.block(f"layers.{layer}", x)
            self.dump(key, [x], [result])
            x = result
        logits = self.linear("head", x, VOCABULARY)
        self.call("Torch.argmax", logits)
        self.call("Torch.sum", logits)
        self.backward(self.call("Functional.cross_entropy", logits, labels, dtype="float32"))

    def write(self):
        task = "tensor" if self.run.task == "tensor" else "statistics"
        place = self.step, f"rank{self.rank}", self.parents, self.stacks
        write_dump(self.root, self.data, *place, task=task, level=self.run.level)


def planted(where, phase, change, rank=None, step=None, index=0):
    """A bug that applies `change` to one value of the call or the parameter `where`."""

    def bug(on_rank, in_step, key, in_phase, values):
        if (key, in_phase) != (where, phase) or rank not in (None, on_rank):
            return values
        is_due = step is None or in_step >= step
        return [change(v) if i == index and is_due else v for i, v in enumerate(values)]

    return bug
