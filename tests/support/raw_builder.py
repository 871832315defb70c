"""Constructs raw msprof collections, record by record. No hardware is behind their figures.

Times are given in nanoseconds after BEGIN. The host counts at 100 MHz and a device at 50 MHz, so
they must be multiples of 20. Run as a script, it writes PROF_1 into a folder: the
manual's sample, or with a number as well, a collection of so many kernels.
"""

import hashlib
import json
import struct
import sys
from collections import defaultdict
from pathlib import Path

BEGIN = 1_750_000_000_000_000_000
NONE = 0xFFFFFFFF
ACL, MODEL, NODE, COMMUNICATION, RUNTIME = 20000, 15000, 10000, 5500, 5000
AI_CORE, AI_CPU, AI_VECTOR_CORE, WRITE_BACK, MIX_AIC = range(5)
MONO, HOST_TICK, DEVICE_TICK = 500_000_000_000, 7_000_000_000, 3_000_000_000
PIPES = {
    "ai_core_profiling_events": "0x416,0x417,0x9,0x302,0xc,0x303,0x54,0x55",
    "aiv_profiling_events": "0x8,0xa,0x9,0xb,0xc,0xd,0x54,0x55",
}


def record(size, *fields):
    """Bytes from triples of an offset, a struct format and its values."""
    data = bytearray(size)
    for offset, layout, *values in fields:
        struct.pack_into("<" + layout, data, offset, *values)
    return bytes(data)


def stamp(ns):
    return HOST_TICK + ns // 10


def tick(ns):
    return DEVICE_TICK + ns // 20


class Collection:
    def __init__(self, platform=5, driver=467731, rank=-1, info=None, **sample):
        self.info = {"platform_version": str(platform), "drvVersion": driver, "rank_id": rank}
        self.info |= info or {}
        self.sample = {"profLevel": "l1", "ai_core_profiling_mode": "task-based"} | PIPES | sample
        self.has_hwts = platform in (1, 4)
        self.streams = defaultdict(list)
        self.hashes, self.types = {}, {}
        self.device, self.thread, self.prefix = 0, 77, "aging"

    def hash(self, name):
        digest = hashlib.sha256(name.encode()).digest()
        return self.hashes.setdefault(name, int.from_bytes(digest[:8], "little"))

    def type(self, level, name):
        return self.types.setdefault((level, name), 3 << 16 | len(self.types))

    def on_host(self, stem, size, level, at, *fields, kind=0):
        head = (0, "HHIIIQ", 0x5A5A, level, kind, self.thread, 0, stamp(at))
        self.streams["host", f"{self.prefix}.{stem}"].append(record(size, head, *fields))

    def on_device(self, stem, size, *fields):
        self.streams[f"device_{self.device}", f"{stem}.{self.device}"].append(record(size, *fields))

    def call(self, level, name, begin, end, item=0):
        """Without an end, it is one of the two events of a call."""
        rest = (24, "QQ", 2**64 - 1 if end is None else stamp(end), item)
        self.on_host("api_event.data", 40, level, begin, rest, kind=self.type(level, name))

    def track(self, at, stream, task, kind="KERNEL_AICORE", binary=None, flip=0):
        ids = (24, "HHHH", self.device, stream, task, flip)
        names = (32, "QQ", self.type(RUNTIME, kind), self.hash(binary) if binary else 0)
        self.on_host("compact.task_track", 64, RUNTIME, at, ids, names)

    def contexts(self, level, at, ids):
        self.on_host(
            "additional.context_id_info", 256, level, at, (32, f"I{len(ids)}I", len(ids), *ids)
        )

    def operator(self, name, at, core=AI_CORE, blocks=1, tensors=()):
        """Spans 100 ns. A tensor is a direction, a format, a dtype and dims."""
        self.call(NODE, "launch", at, at + 100, self.hash(name))
        fields = (24, "QIQI", self.hash(name), core, self.hash(name.split("_")[0]), blocks)
        self.on_host("compact.node_basic_info", 64, NODE, at + 100, fields)
        for first in range(0, len(tensors), 5):
            part = tensors[first : first + 5]
            entries = [(36 + 44 * i, f"{len(one)}I", *one) for i, one in enumerate(part)]
            self.on_host("additional.tensor_info", 256, NODE, at, (32, "I", len(part)), *entries)

    def launch(self, name, at, stream, task, kind="KERNEL_AICORE", **description):
        self.operator(name, at, **description)
        self.track(at + 20, stream, task, kind, binary=f"{name}_bin")

    def run(self, stream, task, start, end, context=None, entry=0):
        """Either time may be None, for a record that is not there."""
        for is_end, at in enumerate((start, end)):
            if at is None:
                continue
            if self.has_hwts:
                self.on_device(
                    "hwts.data", 64, (0, "B", is_end), (6, "HQI", task, tick(at), stream)
                )
            else:
                kind = is_end + (0 if context is None else 34) | entry << 10
                head = (0, "HHHHQ", kind, 0x6BD3, stream, task, tick(at))
                self.on_device("stars_soc.data", 64, head, (18, "H", context or 0))

    def kernel(self, name, stream, task, start, end, **description):
        """Launched 1 us before it starts."""
        self.launch(name, start - 1000, stream, task, **description)
        self.run(stream, task, start, end)

    def counters(self, stream, task, end, cycles, counts, mode=0, block_core=None, flags=0):
        if self.has_hwts:
            fields = (6, "H", task), (16, "Q", cycles), (32, "8Q", *counts), (96, "I", stream)
            self.on_device("aicore.data", 128, *fields)
            return
        head = (0, "HHHH", 40 if block_core is None else 41, 0x6BD3, stream, task)
        kind = (16, "HHH", flags, 0, mode << 13 | (block_core or 0))
        fields = (32, "Q", cycles), (48, "8Q", *counts), (112, "QQ", tick(end) - 1, tick(end))
        self.on_device("ffts_profile.data", 128, head, kind, *fields)

    def frequency(self, at, mhz):
        self.on_device("lpmFreqConv.data", 888, (0, "IIQI", 1, 0, tick(at), mhz))

    def voltage(self, at, millivolts):
        self.on_device("lpmInfoConv.data", 888, (0, "IIQI", 1, 1, tick(at), millivolts))

    def flip(self, stream, launched, ran, number=1, task=0):
        self.track(launched, stream, task, "FLIP_TASK", flip=number)
        self.on_device(
            "ts_track.data", 40, (1, "B", 14), (8, "QHHHH", tick(ran), stream, number, 0, task)
        )

    def point(self, tag, at, index=0, model=NONE):
        self.on_device(
            "ts_track.data", 40, (1, "B", 10), (8, "QQQHHH", tick(at), index, model, 2, 9, tag)
        )

    def mark(self, message, begin, end, mark_id, domain="default"):
        text = message.encode()
        for segment, first in enumerate(range(0, len(text), 155)):
            who = (36, "IIII", 4100, self.thread, 0, 2 if end > begin else 0)
            when = (64, "QQQQ", stamp(begin), stamp(end), mark_id, self.hash(domain))
            part = (100, "155s", text[first : first + 155])
            self.on_host(
                "additional.msproftx", 256, 20500, begin, (24, "HH", 1, segment), who, when, part
            )

    def old_mark(self, message, at, payload_type, payload, message_type):
        who = (36, "IIIIiQ", 4100, self.thread, 6, 0, payload_type, payload)
        rest = (64, "QQQQi155s", stamp(at), stamp(at), 0, 0, message_type, message.encode())
        self.on_host("additional.msproftx", 256, 20500, at, who, rest)

    def collective(self, at, stream, task, tasks, group="world", src=0, dst=1):
        """An all-reduce of sub-tasks, each a name, a start, an end, bytes, and perhaps the type
        of an RDMA task."""
        name = self.hash("hcom_allReduce_")
        self.call(NODE, "launch", at, at + 100, name)
        info = (25, "BQQQ", 3, self.hash("RING"), 1024, self.hash(group))
        self.on_host("compact.hccl_op_info", 64, NODE, at + 100, info)
        self.call(COMMUNICATION, "master", at + 20, at + 80, name)
        self.track(at + 40, stream, task, "FFTS_PLUS")
        self.contexts(COMMUNICATION, at + 40, [0, len(tasks) - 1])
        self.run(stream, task, tasks[0][1] - 20, tasks[-1][2] + 20)
        for context, (kind, start, end, size, *rdma) in enumerate(tasks):
            who = (24, "QQQIII", self.hash(kind), 0, self.hash(group), src, dst, 2)
            how = (112, "QIIII", size, 0, 3, 1 if size else NONE, 0 if size else 2)
            if rdma:
                how = (112, "QIIIII", size, 0, 3, 3, 1, *rdma)
            fields = who, (64, "II", 0, context), (88, "d", 2.5), how
            self.on_host("additional.hccl_info", 256, COMMUNICATION, at + 60, *fields)
            self.run(stream, task, start, end, context)

    def write_setup(self, folder):
        number = folder.name.partition("_")[2]
        suffix = number and f".{number}"
        chip = {"hwts_frequency": "50", "aic_frequency": "1000", "ai_core_num": 4, "aiv_num": 8}
        info = {"jobInfo": "NA", "pid": "4100", "pid_name": "train", "CPU": [{"Frequency": "100"}]}
        start = {"collectionTimeBegin": str(BEGIN // 1000), "clockMonotonicRaw": str(MONO)}
        start["collectionDateBegin"] = "2025-06-15 15:06:40.000000"
        files = {
            f"info.json{suffix}": json.dumps(info | {"DeviceInfo": [chip]} | self.info),
            f"start_info{suffix}": json.dumps(start),
            f"host_start.log{suffix}": f"[Host]\nclock_monotonic_raw: {MONO - 500}\n"
            f"cntvct: {HOST_TICK}\ncntvct_diff: 50\n",
            "sample.json": json.dumps(self.sample),
        }
        if number:
            files[f"dev_start.log{suffix}"] = f"clock_monotonic_raw: 1\ncntvct: {DEVICE_TICK}\n"
        (folder / "data").mkdir(parents=True)
        for name, text in files.items():
            (folder / name).write_text(text)

    def write(self, parent, name="PROF_000001_20250615150640000_CONSTRUCTED", slice_bytes=1 << 21):
        root = parent / name
        hashes = [f"{value}:{text}\n".encode() for text, value in self.hashes.items()]
        types = [f"{level}_{n}:{text}\n".encode() for (level, text), n in self.types.items()]
        streams = self.streams | {
            ("host", "unaging.additional.hash_dic"): hashes,
            ("host", "unaging.additional.type_info_dic"): types,
        }
        for folder in {folder for folder, _ in streams}:
            self.write_setup(root / folder)
        for (folder, stem), records in streams.items():
            data = b"".join(records)
            for number, first in enumerate(range(0, len(data), slice_bytes)):
                path = root / folder / "data" / f"{stem}.slice_{number}"
                size = path.write_bytes(data[first : first + slice_bytes])
                path.with_name(path.name + ".done").write_text(f"filesize:{size}\n")
        return root


def training(rank=0, steps=3):
    """Step n starts at n ms. It runs a static graph, model 1, then a MatMul and an all-reduce."""
    raw = Collection(rank=rank)
    raw.prefix = "unaging"
    raw.call(MODEL, "ModelLoad", 1000, None, item=1)
    raw.launch("Conv2D_1", 2000, 9, 0, blocks=4)
    raw.call(MODEL, "ModelLoad", 3000, None, item=1)
    raw.prefix = "aging"
    for step in range(1, steps + 1):
        at = step * 1_000_000
        raw.point(60000, at, index=step)
        raw.point(0, at + 10_000, model=1)
        raw.point(2, at + 11_000, model=1)
        raw.run(9, 0, at + 20_000, at + 120_000)
        raw.point(3, at + 121_000, model=1)
        raw.point(1, at + 130_000, model=1)
        raw.call(ACL, "aclnnMatmul", at + 198_000, at + 200_000)
        tensors = [(0, 2, 1, 8, 16), (0, 29, 1, 16, 32), (1, 2, 0, 8, 32)]
        end = at + 400_000 + step % 3 * 20_000
        raw.kernel("MatMul_1", 2, step, at + 200_000, end, blocks=4, tensors=tensors)
        raw.counters(2, step, end, 400_000, [100_000, 100_000, 40_000, 0, 80_000, 0, 10, 1])
        wait = ("Notify_Wait", at + 380_000, at + 500_000, 0)
        copy = ("Memcpy", at + 500_000, at + 600_000, 2_000_000)
        raw.collective(at + 300_000, 5, step, [wait, copy], src=rank, dst=1 - rank)
        raw.mark("forward", at + 5000, at + 250_000, step)
        raw.point(11, at + 15_000, index=step)
        raw.point(11, at + 450_000, index=step)
        raw.point(60001, at + 700_000 + step % 3 * 1000, index=step)
    return raw


def busy(kernels):
    """Kernel n starts at (n + 1) x 10 us and lasts 4 us. Task ids wrap, and a step has 1000."""
    raw = Collection(rank=0)
    tensors = [(0, 2, 1, 8, 16), (0, 29, 1, 16, 32), (1, 2, 0, 8, 32)]
    for n in range(kernels):
        at, task = (n + 1) * 10_000, n % 5000
        if n > 0 and task == 0:
            raw.flip(1, at - 4000, at - 3000)
        if n % 1000 in (0, 999):
            raw.point(60001 if n % 1000 else 60000, at + (6000 if n % 1000 else -2000), n // 1000)
        raw.call(ACL, "aclnnMatmul", at - 1200, at - 700)
        raw.kernel(f"Op{n % 53}_1", 1, task, at, at + 4000, blocks=4, tensors=tensors)
        raw.counters(1, task, at + 4000, 4000 + n, [300, 200, 100, 50, 250, 400, 8, 2])
        if n % 20 == 0:
            tasks = [("Notify_Wait", at + 1000, at + 2000, 0), ("Memcpy", at + 2000, at + 5000, 64)]
            raw.collective(at + 100, 2, n // 20, tasks)
    return raw


if __name__ == "__main__":
    collection = busy(int(sys.argv[2])) if sys.argv[2:] else training()
    collection.write(Path(sys.argv[1]), "PROF_1")
