"""One layer of a built-in network, run again for one node on its readable route."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from explorer.experiment import Experiment
from explorer.graphs.graph import Graph
from explorer.inspection.anatomy import layer_weights
from explorer.inspection.inside import Steps, flat
from explorer.inspection.seam import Matrix
from explorer.nn.models import NodeModel
from explorer.nn.probe import Edits, Probe
from explorer.nn.sparse import Rows, SparseMatrix
from explorer.nn.wiring import Batch, Groups
from explorer.training.batches import batch_of, tensor
from explorer.training.devices import RandomState

CPU = torch.device("cpu")


def layer_pass(network: Any, batch: Batch, number: int) -> dict[str, Tensor]:
    """The fused pass, with what goes into and comes out of this layer."""
    wanted = ("before", f"layers.{number}.", f"layers.{number - 1}.output")
    probe = Probe(readable=False, keep=lambda name: name.startswith(wanted))
    network.stack(batch, probe)
    return probe.trace


def replay(
    network: Any, batch: Batch, number: int, node: int, trace: Mapping[str, Tensor], order: np.ndarray | None = None
) -> Steps:
    """Run the layer on the edges that matter to this node. The rest comes from `layer_pass`, as `trace`."""
    block = network.stack.blocks[number - 1]
    experiment = block.experiment
    first = trace.get("before", batch.x)
    h = trace.get(f"layers.{number - 1}.output", first)
    wiring = batch.wiring
    kept = wiring.target == node
    if experiment.layer_spec.reads_degrees:
        kept |= torch.isin(wiring.target, wiring.source[kept])
    probe = Probe(edits={} if order is None else _reordering(node, order), keep=lambda name: True)
    probe("combined", block.layer(h, wiring.select(kept), probe, Groups(batch.graph_of, node)))
    inner = {name: value.numpy() for name, value in probe.trace.items()}
    steps = _steps(experiment, number, node, block.gives_scores, h, inner)

    recorded = dict(steps.recorded)
    for name in ("norm", "activation", "gate", "output"):
        if (value := trace.get(f"layers.{number}.{name}")) is not None:
            recorded[name] = value[node].numpy().copy()
    if experiment.skip in ("residual", "gated", "initial") and not block.gives_scores:
        recorded["carried"] = flat(_rows(first, np.array([node]))) if experiment.skip == "initial" else steps.own
    local = _local(experiment, number, node, h, inner) if experiment.layer_spec.local else None
    return replace(steps, recorded=recorded, local=local)


def _local(experiment: Experiment, number: int, node: int, h: Rows, inner: Mapping[str, np.ndarray]) -> Steps:
    values = {name.removeprefix("local."): value for name, value in inner.items() if name.startswith("local.")}
    settings = experiment.model_copy(update={"layer": experiment.layer_spec.local})
    steps = _steps(settings, number, node, False, h, values | {"combined": values["output"]})
    return replace(steps, recorded={**steps.recorded, "output": steps.recorded["combined"]}, is_local=True)


def _steps(
    experiment: Experiment, number: int, node: int, gives_scores: bool, h: Rows, inner: Mapping[str, np.ndarray]
) -> Steps:
    """The node's part of what a layer recorded. Rows are copied, as a view would keep its whole matrix alive."""
    edges = inner.get("edges", np.zeros((2, 0), dtype=np.int64))
    mine = np.flatnonzero(edges[1] == node)
    vectors = _rows(h, edges[0, mine])
    own = flat(_rows(h, np.array([node])))
    of_nodes = ("gathered", "aggregate", "self", "summed", "combined")
    recorded = {name: inner[name][node].copy() for name in of_nodes if name in inner} | {"bias": inner["bias"]}
    if "gathered.cells" in inner:
        row, column = inner["gathered.cells"]
        recorded["gathered"] = np.zeros_like(own)
        recorded["gathered"][column[row == node]] = inner["gathered.values"][row == node]

    def of_messages(name: str) -> np.ndarray | None:
        return inner[name][mine] if name in inner else None

    return Steps(
        experiment,
        number,
        node,
        gives_scores,
        own,
        sources=edges[0, mine],
        vectors=vectors,
        messages=list(inner["messages"][mine].swapaxes(0, 1)) if "messages" in inner else [vectors],
        weights=inner.get("weights", np.zeros((0, 1)))[mine],
        scores=of_messages("scores"),
        relation=of_messages("relation"),
        edge_features=of_messages("edge_features"),
        recorded=recorded,
    )


def _reordering(node: int, order: np.ndarray) -> Edits:
    """A layer names its edges first, and then whatever else it has for each of them."""
    places: list[Tensor] = []

    def edges(index: Tensor) -> Tensor:
        place = torch.arange(index.shape[1], device=CPU)
        mine = index[1] == node
        place[mine] = place[mine][order]
        places.append(place)
        return index[:, place]

    return {"edges": edges} | dict.fromkeys(("weights", "relation", "edge_features"), lambda values: values[places[0]])


def _rows(h: Rows, nodes: np.ndarray) -> Matrix:
    if not isinstance(h, SparseMatrix):
        return h.numpy()[nodes]
    entry, owner = h.pattern.entries_of(torch.as_tensor(nodes, device=h.values.device))
    cells = owner.numpy(), h.pattern.col[entry].numpy()
    return sparse.csr_array((h.values[entry].numpy(), cells), shape=(len(nodes), h.shape[1]))


@torch.no_grad()
def replay_with(
    experiment: Experiment, graph: Graph, node: int, values: Callable[[str, tuple[int, ...]], np.ndarray]
) -> Steps:
    """A new layer on a small graph. `values(name, shape)` gives the features, called "x", and then each weight."""
    relations = graph.relations.classes if graph.relations else ()
    with RandomState(0, CPU).active():
        network: Any = NodeModel(experiment, graph.num_features, 1, len(relations), graph.num_edge_features).eval()
    batch = replace(batch_of(graph, CPU), x=tensor(values("x", graph.x.shape), CPU, torch.float32))
    network.stack.before = None  # the features are as wide as the layer already
    for name, weight in layer_weights(network.stack.blocks[0], relations).items():
        weight.copy_(tensor(values(name, tuple(weight.shape)), CPU).view(weight.shape))
    return replay(network, batch, 1, node, layer_pass(network, batch, 1))
