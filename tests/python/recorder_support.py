"""A small job in the test's own process."""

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
