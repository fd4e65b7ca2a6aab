"""`explore` on Cora with a stock GCN: the share of an epoch that `log` takes, and the time to the first picture."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

import torch
import torch.nn.functional as F
from torch_geometric.data import Data
from torch_geometric.nn import GCN

import explorer

EPOCHS = 700  # past the 500 snapshots that are kept, so that thinning them is timed too
ROUNDS = 3


def stock_gcn(data: Any) -> GCN:
    return GCN(data.num_features, 16, num_layers=2, out_channels=int(data.y.max()) + 1, dropout=0.5)


def cora() -> Data:
    graph = explorer.load_graph("cora")
    assert graph.node_labels and graph.node_roles is not None
    x = torch.from_numpy(graph.x.toarray())  # type: ignore[union-attr]
    data = Data(x, torch.from_numpy(graph.arcs[0]), y=torch.from_numpy(graph.node_labels.values))
    for role, name in enumerate(("train_mask", "val_mask", "test_mask"), start=1):
        data[name] = torch.from_numpy(graph.node_roles == role)
    return data


def log_share(data: Data) -> None:
    """An epoch here is the training step alone, without an evaluation. The server is up, and nobody looks."""
    model = stock_gcn(data)
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    run = explorer.explore(model, data)
    training = 0.0
    logging = 0.0
    for _ in range(EPOCHS):
        start = time.perf_counter()
        optimiser.zero_grad()
        loss = F.cross_entropy(model(data.x, data.edge_index)[data.train_mask], data.y[data.train_mask])
        loss.backward()
        optimiser.step()
        middle = time.perf_counter()
        run.log(loss=loss)
        training += middle - start
        logging += time.perf_counter() - middle
    print(f"An epoch takes {1000 * training / EPOCHS:.1f} ms, and log adds {logging / training:.1%} (target: 10%).")


def somebodys_script(path: str) -> None:
    """In a process that has imported torch and PyG, and nothing of the explorer's but its name."""
    data = Data.from_dict(torch.load(path, weights_only=True))
    model = stock_gcn(data)
    called = time.time()
    run = explorer.explore(model, data)
    print("called", called, time.time(), run.url, flush=True)
    sys.stdin.read()


def first_picture(path: str) -> tuple[float, float, float]:
    """Seconds from the call until it returns, until the graph is drawn, and until the findings are there."""
    from benchmarks.latency import SETTLED, chromium

    command = [sys.executable, "-m", "benchmarks.own_model", path]
    with (
        chromium() as page,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as user,
    ):
        assert user.stdout
        _, called, returned, url = next(line for line in user.stdout if line.startswith("called")).split()
        page.goto(url, wait_until="commit")
        page.wait_for_selector(".stage[data-frame] .plot .main-svg")
        drawn = time.time()
        page.wait_for_selector(SETTLED)
        return float(returned) - float(called), drawn - float(called), time.time() - float(called)


def main() -> None:
    data = cora()
    os.environ["BROWSER"] = "true"  # a command that does nothing, in place of the desktop's browser
    with tempfile.TemporaryDirectory() as folder:
        torch.save(data.to_dict(), path := f"{folder}/cora.pt")
        rounds = [first_picture(path) for _ in range(ROUNDS)]
    returned, drawn, checked = map(statistics.median, zip(*rounds, strict=True))
    print(f"explore returns after {returned:.1f} s. The first picture comes after {drawn:.1f} s (target: 5 s),")
    print(f"and the findings after {checked:.1f} s.")
    log_share(data)


if __name__ == "__main__":
    if sys.argv[1:]:
        somebodys_script(sys.argv[1])
    else:
        main()
