"""Trains with DDP on two gloo ranks, and dumps a step of each scenario into the given folder."""

import contextlib
import os
import sys
from pathlib import Path

import torch
import torch.distributed as dist
import torch.nn.functional as F
import trenddb
from dump_models import MODELS
from torch.nn.parallel import DistributedDataParallel

RANKS, STEPS, FAULTY_RANK, DUMPED_STEP = 2, 3, 1, 1
ALL_CHECKS = {"replay": True, "perturb": ["add_noise", "bit_noise", "improve_precision"]}


@contextlib.contextmanager
def replaced_kernel(name, kernel):
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl(name, kernel, "CPU")
        yield


def wrong_gelu(model):
    """Only float32 takes the rough formula, as a device's kernel might."""

    def gelu(x, approximate="none"):
        if x.dtype == torch.float32:
            return x * torch.sigmoid(1.702 * x)
        return torch.ops.aten.gelu.out(x, out=torch.empty_like(x))

    return replaced_kernel("gelu", gelu)


def wrong_gelu_backward(model):
    def gelu_backward(gradient, x, approximate="none"):
        result = torch.empty_like(x)
        torch.ops.aten.gelu_backward.grad_input(gradient, x, grad_input=result)
        return result if x.dtype == torch.float64 else result * 1.25

    return replaced_kernel("gelu_backward", gelu_backward)


def forward_nan(model):
    def spoil(module, args, output):
        return torch.log(output - 100)  # makes the forward NaN

    return model.blocks[1].norm2.register_forward_hook(spoil)


def backward_nan(model):
    def spoil(module, args, output):
        root = torch.sqrt(output * 0)  # makes the backward NaN
        return output + root * 0

    return model.blocks[1].norm2.register_forward_hook(spoil)


def other_epsilon(model):
    model.blocks[1].norm1.eps = 0.1
    return contextlib.nullcontext()


def other_order(model):
    return model.register_forward_pre_hook(lambda module, args: (reversed_rows(args[0]),))


def reversed_rows(tokens):
    with torch._C.DisableTorchFunction():  # as a data loader's work is not dumped
        return tokens.flip(0)


def train(folder, model="transformer", autocast=False, plant=None, dumps=True, **options):
    """Returns all that the recorder must leave as it is."""
    rank = dist.get_rank()
    torch.manual_seed(0)
    inner = MODELS[model]()
    wrapped = DistributedDataParallel(inner, find_unused_parameters=model == "experts")
    optimizer = torch.optim.AdamW(inner.parameters(), lr=0.01)
    state = []
    with trenddb.Recorder(folder, wrapped, optimizer) as recorder:
        for step in range(STEPS):
            inputs, targets = inner.batch(step * RANKS + rank)
            is_faulty = plant and (rank, step) == (FAULTY_RANK, DUMPED_STEP)
            with (
                plant(inner) if is_faulty else contextlib.nullcontext(),
                recorder.dump(dumps and step == DUMPED_STEP, **options),
            ):
                with torch.autocast("cpu", enabled=autocast):
                    loss = F.cross_entropy(wrapped(inputs), targets)
                loss.backward()
                torch.nn.utils.clip_grad_norm_(inner.parameters(), 1.0)
                optimizer.step()
            recorder.log(loss=loss)
            state += [loss.detach(), torch.get_rng_state()]
            state += [each.grad for each in inner.parameters() if each.grad is not None]
            optimizer.zero_grad()
            recorder.step()
    return state + list(inner.state_dict().values())


def communicate(folder, is_asynchronous):
    """The NaN of one rank reaches the other in an all-reduce."""
    with trenddb.Recorder(folder, torch.nn.Identity()) as recorder, recorder.dump(replay=True):
        shares = torch.zeros(4) / (0.0 if dist.get_rank() == FAULTY_RANK else 1.0)
        gathered = torch.empty(8)
        dist.all_gather_into_tensor(gathered, torch.ones(4))
        work = dist.all_reduce(shares, async_op=is_asynchronous)
        if is_asynchronous:
            work.wait()
        return shares.sum() + gathered.sum()


def accumulate(folder):
    """Of four backward passes, DDP reduces the second and the fourth."""
    model = DistributedDataParallel(torch.nn.Linear(2, 1), gradient_as_bucket_view=True)
    with trenddb.Recorder(folder, model) as recorder, recorder.dump():
        for number in range(4):
            with contextlib.nullcontext() if number % 2 else model.no_sync():
                model(torch.full((2,), float(dist.get_rank()))).backward()


def overflow(folder):
    """The loss scale begins too high, so the scaler skips the first step."""
    torch.manual_seed(0)
    model = DistributedDataParallel(MODELS["transformer"]())
    optimizer = torch.optim.AdamW(model.parameters())
    scaler = torch.amp.GradScaler("cpu", init_scale=2.0**22, backoff_factor=2.0**-12)
    with trenddb.Recorder(folder, model, optimizer, scaler=scaler) as recorder:
        for step in range(STEPS):
            inputs, targets = model.module.batch(step * RANKS + dist.get_rank())
            with recorder.dump(step < 2, replay=True):
                with torch.autocast("cpu", torch.float16):
                    loss = F.cross_entropy(model(inputs), targets)
                scaler.scale(loss).backward()
                scaler.unscale_(optimizer)
                torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
                scaler.step(optimizer)
                scaler.update()
            optimizer.zero_grad()
            recorder.step()


def shard(folder):
    from torch.distributed.tensor import DTensor, Shard, init_device_mesh

    local = torch.full((2, 3), 1.0 + dist.get_rank())
    whole = DTensor.from_local(local, init_device_mesh("cpu", (RANKS,)), [Shard(0)])
    with trenddb.Recorder(folder, torch.nn.Identity()) as recorder, recorder.dump(replay=True):
        return whole * 3


HEALTHY = {
    "transformer": {},
    "checkpointed-bfloat16": {"model": "checkpointed", "autocast": True},
    "reentrant": {"model": "reentrant"},
    "experts": {"model": "experts"},
    "experts-bfloat16": {"model": "experts", "autocast": True},
    "convolutions-bfloat16": {"model": "convolutions", "autocast": True},
}
TRAININGS = {
    **{name: settings | ALL_CHECKS for name, settings in HEALTHY.items()},
    **{f"{name}-undumped": settings | {"dumps": False} for name, settings in HEALTHY.items()},
    "wrong-forward": {"plant": wrong_gelu, "replay": True},
    "wrong-backward": {"plant": wrong_gelu_backward, "replay": True, "autocast": True},
    "forward-nan": {"plant": forward_nan},
    "backward-nan": {"plant": backward_nan},
    "other-epsilon": {"plant": other_epsilon},
    "other-order": {"plant": other_order},
}


def run_rank(rank, folder):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    store = dist.FileStore(str(folder / "store"), RANKS)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=RANKS)
    for name, settings in TRAININGS.items():
        torch.save(train(folder / name, **settings), folder / f"{name}-{rank}.pt")
    communicate(folder / "synchronous", is_asynchronous=False)
    communicate(folder / "asynchronous", is_asynchronous=True)
    accumulate(folder / "accumulated")
    overflow(folder / "overflow")
    shard(folder / "sharded")
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    import torch._dynamo  # noqa: F401 (optimizers import it, and both ranks can share that)

    torch.multiprocessing.start_processes(run_rank, [Path(sys.argv[1])], RANKS, start_method="fork")
