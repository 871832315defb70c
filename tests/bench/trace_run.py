"""Traces of the PyTorch profiler, laid out as Kineto writes them."""

import gzip
import itertools
import random
import shutil
import tempfile

CALLS_PER_LAYER = 250
HOST, DEVICE = '"pid": 2910249, "tid": 2910249', '"pid": 0, "tid": {}'
COMPUTE_STREAM, NCCL_STREAM = 7, 20

GEMM = "ampere_bf16_s16816gemm_bf16_{}x128_ldg8_f2f_stages_32x5_tn"
ELEMENTWISE = (
    "void at::native::vectorized_elementwise_kernel<{}, at::native::CUDAFunctor_add<c10::BFloat16>"
    ", at::detail::Array<char*, 3> >(int, at::detail::Array<char*, 3>)"
)
SOFTMAX = "void scaled_masked_softmax_warp_forward<c10::BFloat16, float, {}>(c10::BFloat16*, int)"
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)"

# The operators of a call from the outermost in, and the kernel that the innermost launches.
ALLOCATION = ["aten::empty_like", "aten::empty_strided", "aten::empty"]
TRANSPOSITION = ["aten::t", "aten::transpose", "aten::as_strided"]
CALLS = [
    (["aten::linear", "aten::matmul", "aten::mm", *TRANSPOSITION], GEMM),
    (["evaluate_function: MmBackward0", "MmBackward0", "aten::mm", *TRANSPOSITION], GEMM),
    (["aten::to", "aten::_to_copy", "aten::copy_", *ALLOCATION], ELEMENTWISE),
    (["aten::dropout", "aten::native_dropout", "aten::mul", *ALLOCATION], ELEMENTWISE),
    (["aten::contiguous", "aten::clone", "aten::copy_", *ALLOCATION], ELEMENTWISE),
    (["ScaledMaskedSoftmax", "aten::softmax", "aten::_softmax", *ALLOCATION], SOFTMAX),
    (["aten::layer_norm", "aten::native_layer_norm", "aten::add", *ALLOCATION], ELEMENTWISE),
]
COLLECTIVE = (["c10d::allreduce_", "record_param_comms", "aten::view", *ALLOCATION], ALL_REDUCE)
CALLS_PER_COLLECTIVE = 50
MATRICES = '"Input Dims": [[64, 32], [32, 16]], "Input type": ["float", "float"], '
BLOCKS, BLOCK = 500, 4096


def microseconds(ns):
    return f"{ns // 1000}.{ns % 1000:03}"


class Trace:
    """Kineto writes all operators first, and then the launches and kernels."""

    def __init__(self, operators, launches, rank, is_detailed):
        self.is_detailed = is_detailed
        self.operators, self.launches = operators, launches
        self.rng = random.Random(rank)
        self.now = 4458676522690655
        self.free_at = dict.fromkeys([COMPUTE_STREAM, NCCL_STREAM], 0)
        self.events = self.memory_events = self.external_id = self.correlation = 0

    def add_span(self, out, category, name, place, start, duration, arguments):
        self.events += 1
        out.write(
            f'  {{\n    "ph": "X", "cat": "{category}", "name": "{name}", {place},\n'
            f'    "ts": {microseconds(start)}, "dur": {microseconds(duration)},\n'
            f'    "args": {{\n      "External id": {self.external_id},{arguments}\n    }}\n  }},\n'
        )

    def add_flow(self, phase, place, time, binding=""):
        self.launches.write(
            f'  {{\n    "ph": "{phase}", "id": {self.correlation}, {place}, '
            f'"ts": {microseconds(time)},\n    "cat": "ac2g", "name": "ac2g"{binding}\n  }},\n'
        )

    def add_operator(self, category, name, start, end, arguments=""):
        arguments += f'"Ev Idx": {self.external_id}'
        self.external_id += 1
        self.add_span(self.operators, category, name, HOST, start, end - start, arguments)

    def add_kernel(self, name, launch_start, launch_end):
        is_collective = name == ALL_REDUCE
        stream = NCCL_STREAM if is_collective else COMPUTE_STREAM
        place = DEVICE.format(stream)
        variant = self.rng.randrange(1, 9)
        start = max(launch_end, self.free_at[stream]) + self.rng.randrange(1000, 3000)
        duration = self.rng.randrange(2000, 60000) * (20 if is_collective else 1)
        self.free_at[stream] = start + duration
        self.correlation += self.rng.randrange(1, 12)
        arguments = (
            f'      "queued": 0, "device": 0, "context": 1,      "stream": {stream}, '
            f'"correlation": {self.correlation},      "registers per thread": {16 * variant},'
            f'      "shared memory": {4096 * (variant // 2)},'
            f'      "blocks per SM": {64 * variant / 108:f},'
            f'      "grid": [{64 * variant}, 1, 1],      "block": [128, 1, 1]'
        )
        if is_collective:
            arguments += (
                ', "Collective name": "allreduce", "In msg nelems": 16777216, '
                '"Out msg nelems": 16777216, "Group size": 2, "dtype": "BFloat16", '
                '"Process Group Name": "0", "Process Group Ranks": "[0, 1]"'
            )
        out = self.launches
        self.add_span(out, "kernel", name.format(32 * variant), place, start, duration, arguments)
        self.add_flow("f", place, start, ', "bp": "e"')
        arguments = f'      "cbid": 211, "correlation": {self.correlation}'
        duration = launch_end - launch_start
        self.add_span(
            out, "cuda_runtime", "cudaLaunchKernel", HOST, launch_start, duration, arguments
        )
        self.add_flow("s", HOST, launch_start)

    def add_call(self, operators, kernel):
        pauses = [self.rng.randrange(500, 9000) for _ in range(2 * len(operators) + 2)]
        times = list(itertools.accumulate(pauses, initial=self.now))[1:]
        for depth, name in enumerate(operators):
            autograd = f'"Sequence number": {self.correlation}, "Fwd thread id": 1, '
            arguments = autograd if depth == 0 else ""
            if self.is_detailed and name == "aten::mm":
                arguments += MATRICES
            self.add_operator("cpu_op", name, times[depth], times[-1 - depth], arguments)
        self.add_kernel(kernel, *times[len(operators) : len(operators) + 2])
        if self.is_detailed:
            self.add_memory(times[0] + 1)
        self.now = times[-1]

    def add_memory(self, time):
        """Blocks are taken one by one, and then given back in the opposite order."""
        turn = self.memory_events % (2 * BLOCKS)
        held, size = (turn + 1, BLOCK) if turn < BLOCKS else (2 * BLOCKS - turn - 1, -BLOCK)
        self.memory_events += 1
        self.events += 1
        self.operators.write(
            f'  {{"ph": "i", "cat": "cpu_instant_event", "s": "t", "name": "[memory]", {HOST},\n'
            f'   "ts": {microseconds(time)}, "args": {{"Total Allocated": {held * BLOCK}, '
            f'"Bytes": {size}, "Addr": {(held + (size < 0)) * BLOCK}, '
            '"Device Id": 0, "Device Type": 1}},\n'
        )

    def add_step(self, step, layers):
        start = self.now
        for call in range(layers * CALLS_PER_LAYER):
            is_collective = call % CALLS_PER_COLLECTIVE == CALLS_PER_COLLECTIVE - 1
            self.add_call(*(COLLECTIVE if is_collective else CALLS[call % len(CALLS)]))
        self.now = max(self.now, *self.free_at.values()) + 1000
        self.add_operator("user_annotation", f"ProfilerStep#{step}", start, self.now)


def write_rank(path, rank, world_size, steps, layers, is_detailed):
    with path.open("w") as out, tempfile.TemporaryFile("w+", dir=path.parent) as launches:
        out.write(
            '{\n  "schemaVersion": 1,\n  "distributedInfo": {"backend": "nccl", '
            f'"rank": {rank}, "world_size": {world_size}}},\n  "traceEvents": [\n'
        )
        trace = Trace(out, launches, rank, is_detailed)
        for step in steps:
            trace.add_step(step, layers)
        launches.seek(0)
        out.writelines(launches)
        out.write(
            f'  {{\n    "name": "process_name", "ph": "M", "ts": 0, {HOST},\n'
            '    "args": {\n      "name": "python"\n    }\n  }\n  ],\n'
            '  "displayTimeUnit": "ms",\n  "baseTimeNanoseconds": 1711964646000000000\n}\n'
        )
    return trace.events


def write(folder, ranks, steps, layers, is_detailed=False):
    """Returns the number of events that have a duration; the arrows between them are extra."""
    folder.mkdir(parents=True, exist_ok=True)
    return sum(
        write_rank(
            folder / f"rank{rank}.{steps[0]}.pt.trace.json",
            rank,
            len(ranks),
            steps,
            layers,
            is_detailed,
        )
        for rank in ranks
    )


def write_detailed(*arguments):
    """With the shapes of the matrix products, and a memory event in each call."""
    return write(*arguments, is_detailed=True)


def write_gzipped(folder, *arguments):
    """At the level of `gzip.open`, with which PyTorch packs a trace."""
    events = write(folder, *arguments)
    for path in list(folder.iterdir()):
        with path.open("rb") as plain, gzip.open(f"{path}.gz", "wb") as packed:
            shutil.copyfileobj(plain, packed)
        path.unlink()
    return events
