"""A small job in the test's own process, and the launch of larger ones."""

import subprocess
import sys
from pathlib import Path

import torch
import trenddb
from torch import nn


def small_model():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 2))


def small_job(folder, **options):
    model = small_model()
    optimizer = torch.optim.Adam(model.parameters())
    return model, optimizer, trenddb.Recorder(folder, model, optimizer, **options)


def backward(model):
    loss = model(torch.randn(32, 4)).square().mean()
    loss.backward()
    return loss


def train(model, optimizer, recorder, steps):
    for _ in range(steps):
        with recorder.range("backward"):
            recorder.log(loss=backward(model))
        optimizer.step()
        optimizer.zero_grad()
        recorder.step()


def loaded(folder):
    db = trenddb.connect(":memory:")
    db.load(folder, strict=True)
    return db


def loaded_cleanly(folder, **options):
    db = trenddb.connect(":memory:")
    assert db.load(folder, strict=True, **options)["warnings"] == []
    return db


def run_job(script, folder):
    """Runs a script of this folder, which records into `folder` without a warning."""
    command = [sys.executable, "-B", Path(__file__).with_name(script), folder]
    job = subprocess.run(command, capture_output=True, text=True, cwd=folder, timeout=900)
    assert job.returncode == 0, job.stderr
    assert "trenddb:" not in job.stderr
    return folder
