"""Trains copies of one model in turns, each with another watcher, and prints their costs as JSON.

It runs in a Python that has PyTorch. Taking turns exposes all copies to the same noise.
"""

import argparse
import copy
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn

sys.path.insert(0, str(Path(__file__).parents[2] / "python"))
import trenddb  # noqa: E402

VOCABULARY, LENGTH, LAYERS, HEAD_WIDTH = 256, 256, 6, 64
WARM_UP_STEPS = 2
MSPROBE_SETTINGS = {
    "targets": {},
    "format": "csv",
    "ops": ["norm", "min", "max", "mean"],
    "step_count_per_record": 100,
    "wg_distribution": True,
    "mv_distribution": True,
    "param_distribution": True,
}

EndStep = Callable[[torch.Tensor], None]


class Transformer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(VOCABULARY, width)
        self.positions = nn.Parameter(torch.zeros(LENGTH, width))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, width // HEAD_WIDTH, 4 * width, dropout=0, batch_first=True, norm_first=True
            )
            for _ in range(LAYERS)
        )
        self.head = nn.Linear(width, VOCABULARY)
        self.mask = nn.Transformer.generate_square_subsequent_mask(LENGTH)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        x = self.tokens(tokens) + self.positions
        for layer in self.layers:
            x = layer(x, src_mask=self.mask, is_causal=True)
        return self.head(x)


def unwatched(folder: Path, model: nn.Module, optimizer: torch.optim.Optimizer) -> EndStep:
    return lambda loss: None


def recorder(folder: Path, model: nn.Module, optimizer: torch.optim.Optimizer) -> EndStep:
    watcher = trenddb.Recorder(folder, model, optimizer)

    def end_step(loss: torch.Tensor) -> None:
        watcher.log(loss=loss)
        watcher.step()

    return end_step


def msprobe(folder: Path, model: nn.Module, optimizer: torch.optim.Optimizer) -> EndStep:
    from msprobe.pytorch import TrainerMon

    folder.mkdir(parents=True)
    os.environ["MONITOR_OUTPUT_DIR"] = str(folder)
    settings = folder / "settings.json"
    settings.write_text(json.dumps(MSPROBE_SETTINGS))
    TrainerMon(str(settings), params_have_main_grad=False).set_monitor(model, optimizer)
    return lambda loss: None


WATCHERS = {watcher.__name__: watcher for watcher in (unwatched, recorder, msprobe)}


class Job:
    def __init__(self, folder: Path, model: nn.Module, watcher: str) -> None:
        self.model = copy.deepcopy(model)
        self.optimizer = torch.optim.AdamW(self.model.parameters())
        self.end_step = WATCHERS[watcher](folder / watcher, self.model, self.optimizer)
        self.seconds: list[float] = []
        self.losses: list[float] = []

    def step(self, tokens: torch.Tensor) -> None:
        start = time.process_time()
        logits = self.model(tokens[:, :-1])
        loss = nn.functional.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())
        loss.backward()
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.end_step(loss)
        self.seconds.append(time.process_time() - start)
        self.losses.append(loss.item())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    for name in ("width", "batch", "steps"):
        parser.add_argument(name, type=int)
    parser.add_argument("watchers", nargs="+", choices=WATCHERS)
    options = parser.parse_args()

    torch.set_num_threads(1)
    torch.manual_seed(0)
    model = Transformer(options.width)
    jobs = {name: Job(options.folder, model, name) for name in options.watchers}
    turns = list(jobs.values())
    for _ in range(WARM_UP_STEPS + options.steps):
        tokens = torch.randint(VOCABULARY, (options.batch, LENGTH + 1))
        for job in turns:
            job.step(tokens)
        turns.append(turns.pop(0))
    result = {
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "tokens": options.batch * LENGTH,
        "seconds": {name: job.seconds[WARM_UP_STEPS:] for name, job in jobs.items()},
        "losses": {name: job.losses for name, job in jobs.items()},
    }
    print(f"\n{json.dumps(result)}")


if __name__ == "__main__":
    main()
