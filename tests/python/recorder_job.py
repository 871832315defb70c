"""Real training on two gloo ranks: `python recorder_job.py FOLDER`.

Each scenario records into FOLDER/<scenario>, and leaves its losses and weights in
FOLDER/<scenario>-<rank>.pt. The ranks are forked, so PyTorch is imported once for all.
"""

import contextlib
import multiprocessing
import os
import signal
import sys
from pathlib import Path

import torch
import torch._dynamo  # every optimizer imports it, which takes seconds
import torch.distributed as dist
import trenddb
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard
from torch.distributed.tensor import DTensor
from torch.nn.parallel import DistributedDataParallel

RANKS = 2
VOCABULARY, WIDTH, LENGTH, BATCH = 32, 16, 8, 8
MICRO_BATCHES = 2
FAULT_RANK, FAULT_STEP, FAULT_WEIGHT = 1, 9, "layers.1.up.weight"


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.up = nn.Linear(WIDTH, 2 * WIDTH)
        self.drop = nn.Dropout(0.1)
        self.down = nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, x):
        return x + self.down(self.drop(nn.functional.gelu(self.up(self.norm(x)))))


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(VOCABULARY, WIDTH)
        self.layers = nn.Sequential(Block(), Block())
        self.head = nn.Linear(WIDTH, VOCABULARY)

    def forward(self, tokens):
        return self.head(self.layers(self.embed(tokens)))


def batch_loss(model):
    tokens = torch.randint(VOCABULARY, (BATCH, LENGTH))
    return nn.functional.cross_entropy(model(tokens).mT, (3 * tokens + 1) % VOCABULARY)


def train(
    folder,
    *,
    steps=16,
    records=True,
    dtype=torch.float32,
    autocast=None,
    scaler=None,
    fused=False,
    wrap=lambda model: DistributedDataParallel(model, gradient_as_bucket_view=True),
    before_step=lambda model, step: None,
    watch=lambda model, optimizer: None,
    tells_scaler=False,
    **options,
):
    """With accumulation under no_sync() and clipping, as real jobs have them.

    `watch` may attach another monitor. `options` are the recorder's.
    """
    torch.manual_seed(0)
    model = Model().to(dtype)
    wrapped = wrap(model)
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3, fused=fused)
    watch(model, optimizer)
    scaling = scaler or torch.amp.GradScaler("cpu", enabled=False)
    if tells_scaler:
        options["scaler"] = scaler
    recorder = trenddb.Recorder(folder, wrapped, optimizer, **options) if records else None

    torch.manual_seed(1 + dist.get_rank())
    losses = []
    for step in range(steps):
        before_step(model, step)
        for micro_batch in range(MICRO_BATCHES):
            is_ddp = isinstance(wrapped, DistributedDataParallel)
            syncs = not is_ddp or micro_batch == MICRO_BATCHES - 1
            with (
                contextlib.nullcontext() if syncs else wrapped.no_sync(),
                recorder.range("forward and backward") if recorder else contextlib.nullcontext(),
            ):
                with torch.autocast("cpu", autocast, enabled=autocast is not None):
                    loss = batch_loss(wrapped)
                scaling.scale(loss / MICRO_BATCHES).backward()
            losses.append(loss.detach())
            if recorder:
                recorder.log(loss=loss)
        if not fused:
            scaling.unscale_(optimizer)
            nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        scaling.step(optimizer)
        scaling.update()
        optimizer.zero_grad()
        if recorder:
            recorder.step()
    if recorder:
        recorder.close()
    weights = {
        name: (weight.to_local() if isinstance(weight, DTensor) else weight).detach()
        for name, weight in model.named_parameters()
    }
    return {"losses": torch.stack(losses), "weights": weights}


def shard(model):
    mesh = init_device_mesh("cpu", (RANKS,))
    for module in (*model.layers, model):
        fully_shard(module, mesh=mesh)
    return model


def shard_flat(model):
    return FullyShardedDataParallel(model, device_id=torch.device("cpu"), use_orig_params=True)


def is_fault(step):
    return step == FAULT_STEP and dist.get_rank() == FAULT_RANK


def plant_nan(model, step):
    if is_fault(step):
        model.get_parameter(FAULT_WEIGHT).register_hook(
            lambda gradient: gradient.index_fill(0, torch.tensor(3), torch.nan)
        )


def corrupt_replica(model, step):
    if is_fault(step):
        model.get_parameter(FAULT_WEIGHT).data[2, 5] += 0.5


def scaled(**options):
    """The scale doubles after each four good steps, so it overflows again and again."""
    scaler = torch.amp.GradScaler("cpu", init_scale=2.0**19, growth_interval=4)
    return {"steps": 24, "autocast": torch.float16, "scaler": scaler, **options}


# In float64 the statistics are the same on every CPU, to far more digits than are compared.
BESIDE_MSPROBE = {
    "steps": 2,
    "dtype": torch.float64,
    "wrap": DistributedDataParallel,
    "activations": "layers.0.*",
    "counts": True,
}

SCENARIOS = {
    "healthy": lambda: {"steps": 40, "activations": True},
    "unrecorded": lambda: {"steps": 40, "records": False},
    "nan": lambda: {"before_step": plant_nan},
    "replica": lambda: {"before_step": corrupt_replica},
    "scaled": scaled,
    "scaled-told": lambda: scaled(tells_scaler=True, activations=True),
    "scaled-fused": lambda: scaled(tells_scaler=True, fused=True),
    "scaled-unrecorded": lambda: scaled(records=False),
    "sharded": lambda: {"wrap": shard},
    "sharded-unrecorded": lambda: {"wrap": shard, "records": False},
    "sharded-flat": lambda: {"wrap": shard_flat},
    "beside-msprobe": lambda: BESIDE_MSPROBE,
}


def run_rank(rank, folder, names):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    store = dist.FileStore(str(folder / "store"), RANKS)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=RANKS)
    for name in names:
        torch.save(train(folder / name, **SCENARIOS[name]()), folder / f"{name}-{rank}.pt")
    dist.barrier()
    dist.destroy_process_group()


def launch(folder, names):
    torch.multiprocessing.start_processes(run_rank, (folder, names), RANKS, start_method="fork")


def die(folder):
    """One process, which is killed between the backward pass and the update of FAULT_STEP."""
    torch.set_num_threads(1)
    model = Model()
    optimizer = torch.optim.AdamW(model.parameters())
    recorder = trenddb.Recorder(folder / "killed", model, optimizer)
    while True:
        with recorder.range("forward and backward"):
            loss = batch_loss(model)
            loss.backward()
        recorder.log(loss=loss)
        if recorder.current_step == FAULT_STEP:
            os.kill(os.getpid(), signal.SIGKILL)
        optimizer.step()
        optimizer.zero_grad()
        recorder.step()


if __name__ == "__main__":
    launch(Path(sys.argv[1]), list(SCENARIOS))
    killed = multiprocessing.get_context("fork").Process(target=die, args=[Path(sys.argv[1])])
    killed.start()
    killed.join()
    assert killed.exitcode == -signal.SIGKILL
