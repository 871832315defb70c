"""Constructed dumps of PyTorch's flight recorder, with the fields that its source writes."""

import collections
import json
import pickle

from builders import write

FRAMES = [
    {"name": "all_reduce", "filename": "/env/torch/distributed/distributed_c10d.py", "line": 3245},
    {"name": "step", "filename": "/job/train.py", "line": 41},
]


class Job:
    """`groups` maps names to ranks. The default group is "0"."""

    def __init__(self, size, backend="nccl", **groups):
        self.backend = backend
        self.groups = {"0": list(range(size)), **groups}
        self.entries = [[] for _ in range(size)]
        self.numbers = collections.Counter()

    def add(self, rank, group, title, done, sizes=(8,)):
        entries = self.entries[rank]
        entries.append(
            {
                "frames": FRAMES,
                "record_id": len(entries),
                "pg_id": list(self.groups).index(group),
                "process_group": (group, ""),
                "collective_seq_id": self.numbers[rank, group, "collective"],
                "p2p_seq_id": self.numbers[rank, group, "p2p"],
                "profiling_name": f"{self.backend}:{title}",
                "time_created_ns": 1_800_000_000_000_000_001 + len(entries),
                "input_sizes": [list(sizes)],
                "input_dtypes": ["Float"],
                "state": "completed" if done and self.backend != "gloo" else "scheduled",
                "time_discovered_started_ns": None,
                "retired": done,
            }
        )

    def call(self, ranks=None, group="0", op="all_reduce", done=False, sizes=(8,)):
        for rank in self.groups[group] if ranks is None else ranks:
            self.numbers[rank, group, "collective"] += 1
            self.add(rank, group, op, done, sizes)
        return self

    def warm_up(self, rounds=3):
        for group in list(self.groups) * rounds:
            self.call(group=group, done=True)
        return self

    def transfer(self, rank, *routes, group="0", done=False):
        """A route is ("send", peer) or ("recv", peer). Several make a coalesced batch."""
        self.numbers[rank, group, "p2p"] += 1
        place = self.groups[group].index
        for op, peer in routes:
            title = f"{op} {place(rank)}{'->' if op == 'send' else '<-'}{place(peer)}"
            self.add(rank, group, title, done and len(routes) == 1)
        if len(routes) > 1:
            self.add(rank, group, "coalesced", done)
        return self

    def dump(self, rank, ring, only_open):
        entries = self.entries[rank]
        config = {n: {"ranks": str(r)} for n, r in self.groups.items() if rank in r}
        if self.backend == "gloo":
            config = {"": config["0"] if len(self.groups) == 1 else {"ranks": "[]"}}
        status = {
            str(entry["pg_id"]): {"last_enqueued_collective": entry["collective_seq_id"]}
            for entry in entries
        }
        kept = [entry for entry in entries[-ring:] if not (only_open and entry["retired"])]
        return {"version": "2.10", "pg_config": config, "pg_status": status, "entries": kept}

    def write(self, folder, dead=(), ring=2000, only_open=False, as_json=False):
        for rank in set(range(len(self.entries))) - set(dead):
            dump = self.dump(rank, ring, only_open)
            if as_json:
                write(folder / f"trace_{rank}.json", json.dumps(dump, sort_keys=True))
            else:
                write(folder / f"trace_{rank}", pickle.dumps(dump, 2))
        return folder
