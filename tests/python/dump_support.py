"""Dumps a piece of code in the test's own process."""

import contextlib
import json

import torch
import trenddb


@contextlib.contextmanager
def dumping(folder, model=None, **options):
    """Gives a dict, which has the entries of the dump once the block has ended."""
    entries = {}
    with trenddb.Recorder(folder, model or torch.nn.Identity()) as recorder:
        with recorder.dump(**options):
            yield entries
        recorder.step()
    assert not (step_folder(folder) / "dump_error_info.log").exists()
    entries.update(read(folder, "dump.json")["data"])


def step_folder(folder):
    return folder / "dump" / "step0" / "rank0"


def read(folder, name):
    return json.loads((step_folder(folder) / name).read_text())
