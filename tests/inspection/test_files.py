"""A run of somebody's own model is saved as a recording, which needs neither its class nor pickle."""

import io
import json
import zipfile

import numpy as np
import pytest
import torch
import torch_geometric.nn as gnn
import torch_geometric.transforms as T

from explorer.errors import Refusal
from explorer.inspection import files
from explorer.inspection.own.run import OwnRun
from explorer.inspection.seam import WHOLE, Inputs, Offer, names, pool_names
from explorer.inspection.sources import Finding
from tests.inspection import own_models as models

CASES = {
    "node": lambda: (models.gat(), models.karate()),
    "graph": lambda: (models.Pooling(gnn.dense_diff_pool), models.molecules()),
    "link": lambda: (models.LinkPredictor(), T.RandomLinkSplit(is_undirected=True)(models.karate())),
}


def logged(case, epochs=3):
    torch.manual_seed(0)
    net, data = CASES[case]()
    run = OwnRun.of(net, data)
    for epoch in range(epochs):
        next(net.parameters()).data += 0.1
        run.log(loss=1 / (epoch + 1), odd=float("nan"))
    return run


@pytest.mark.parametrize("case", CASES)
def test_a_recording_gives_what_the_model_gave(case):
    run, findings = logged(case), (Finding("collapsed", 1, "Alike."),)
    content = files.to_bytes(run, "node=3", findings)
    opened, shown = files.read(content)
    assert (shown, opened.findings, opened.stops, opened.graph.digest) == (
        "node=3",
        findings,
        run.stops,
        run.graph.digest,
    )
    np.testing.assert_array_equal(opened.curve("loss"), run.curve("loss"))
    wanted = [*names([1, 2], "output", "edges", "weights", "scores"), *pool_names(), "nodes"]
    for inputs in [WHOLE, Inputs((2, 5))] if case == "graph" else [WHOLE]:
        found, expected = (each.source.at(2).trace(inputs, wanted) for each in (opened, run))
        assert found.keys() == expected.keys()
        for name in found:
            np.testing.assert_allclose(found[name], expected[name], atol=1e-5)
    assert opened.source.at(3).evaluate() == run.source.at(3).evaluate()
    assert "not its code" in opened.source.info.why_not(Offer.GRADIENTS)
    assert all(name.endswith((".json", ".safetensors")) for name in zipfile.ZipFile(io.BytesIO(content)).namelist())
    assert files.read(files.to_bytes(opened))[0].stops == run.stops


def test_a_recording_keeps_to_the_budget(monkeypatch):
    run = logged("node", epochs=100)
    monkeypatch.setenv("GNN_EXPLORER_MAX_SNAPSHOT_MB", "0")
    assert files.read(files.to_bytes(run))[0].stops == [100]


@pytest.mark.parametrize(
    "forge",
    [
        lambda header: header["model"]["layers"][0].update(heads=9),
        lambda header: header["model"]["layers"][0].update(hops=10**9),
        lambda header: header["epochs"]["3"].pop("nodes"),
        lambda header: header["epochs"].pop("3"),
        lambda header: header["task"].update(task="graph"),
    ],
)
def test_a_forged_recording_is_refused(forge):
    archive, forged = zipfile.ZipFile(io.BytesIO(files.to_bytes(logged("node")))), io.BytesIO()
    forge(header := json.loads(archive.read("run.json")))
    with zipfile.ZipFile(forged, "w") as out:
        for name in archive.namelist():
            out.writestr(name, json.dumps(header) if name == "run.json" else archive.read(name))
    with pytest.raises(Refusal, match="damaged"):
        files.read(forged.getvalue())
