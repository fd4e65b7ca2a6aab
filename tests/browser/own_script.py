"""Somebody's training script. It trains the same model twice: alone, and then with the app open.

Each line on standard input is a number of epochs. At the end it reports what has changed in its process.
"""

import copy
import gc
import json
import logging
import os
import pickle
import random
import signal
import sys
import time
import types

import numpy as np
import plotly.io
import psutil
import torch
import torch.nn.functional as F

import explorer
from tests.inspection import own_models as models


class Net(models.TwoLayers):
    """Pickle finds it only for as long as this script stays `__main__`."""


def begin():
    for seed in (torch.manual_seed, np.random.seed, random.seed):
        seed(0)
    stock = models.gat()
    model = Net(stock.conv1, stock.conv2)
    model.conv1.bias.data[:10] = -50
    return model, torch.optim.Adam(model.parameters(), 0.01)


def step(model, optimiser):
    optimiser.zero_grad()
    x = data.x + 0.1 * random.random() + 0.1 * np.random.rand()
    loss = F.cross_entropy(model(x, data.edge_index), data.y)
    loss.backward()
    optimiser.step()
    return loss


def next_draws():
    return {"torch": torch.rand(1).item(), "numpy": np.random.rand(), "random": random.random()}


def surroundings():
    return {
        "environment": dict(os.environ),
        "threads": torch.get_num_threads(),
        "signals": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        "logging": (logging.root.level, list(logging.root.handlers), handler.stream is None),
        "main": sys.modules["__main__"],
        "path": list(sys.path),
        "arguments": list(sys.argv),
        "plotly": plotly.io.templates.default,
        "figures": list(closed_figures),
        "children": [child for child in psutil.Process().children() if child.name() != "true"],
        "frozen": gc.get_freeze_count(),
    }


logging.root.addHandler(handler := logging.FileHandler(os.devnull))
closed_figures = []
sys.modules["matplotlib.pyplot"] = types.ModuleType("matplotlib.pyplot")
sys.modules["matplotlib.pyplot"].close = closed_figures.append
data = models.karate()
model, optimiser = begin()
before = surroundings()
run = explorer.explore(model, data)
other = explorer.explore(copy.deepcopy(model).conv1, data)
for line in sys.stdin:
    for _ in range(int(line)):
        run.log(loss=step(model, optimiser))
        time.sleep(0.02)
after = surroundings()
draws = next_draws()

twin, optimiser = begin()
for _ in range(run.epoch):
    step(twin, optimiser)
before |= next_draws()
after |= draws
same = all(map(torch.equal, pickle.loads(pickle.dumps(model)).parameters(), twin.parameters()))
print(json.dumps({"same weights": same, "changed": [name for name in before if before[name] != after[name]]}))
