"""One layer of a built-in network, run again on its readable route, for one node or for all."""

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
from explorer.inspection.inside import Replay, Steps
from explorer.inspection.seam import Matrix
from explorer.nn.models import NodeModel
from explorer.nn.probe import Edits, Probe
from explorer.nn.sparse import Rows, SparseMatrix
from explorer.nn.wiring import Batch, Groups, Wiring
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
    edits = {} if order is None else _reordering(node, order)
    return replay_all(network, batch, number, trace, node, edits).at(node)


def replay_all(
    network: Any,
    batch: Batch,
    number: int,
    trace: Mapping[str, Tensor],
    listener: int | None = None,
    edits: Edits | None = None,
) -> Replay:
    """Given a `listener`, the result holds for that node alone."""
    block = network.stack.blocks[number - 1]
    experiment = block.experiment
    first = trace.get("before", batch.x)
    h = trace.get(f"layers.{number - 1}.output", first)
    wiring = batch.wiring
    if listener is not None:
        wiring = _leading_to(wiring, listener, experiment.layer_spec.reads_degrees)
    probe = Probe(edits=edits or {}, keep=lambda name: True)
    probe("combined", block.layer(h, wiring, probe, Groups(batch.graph_of, listener)))
    inner = {name: value.numpy() for name, value in probe.trace.items()}
    whole = _sorted(experiment, number, block.gives_scores, _matrix(h), inner)

    recorded = dict(whole.recorded)
    for name in ("norm", "activation", "gate", "output"):
        if (value := trace.get(f"layers.{number}.{name}")) is not None:
            recorded[name] = value.numpy()
    if experiment.skip in ("residual", "gated", "initial") and not block.gives_scores:
        recorded["carried"] = _matrix(first) if experiment.skip == "initial" else whole.inputs
    local = _local(experiment, number, whole.inputs, inner) if experiment.layer_spec.local else None
    return replace(whole, recorded=recorded, local=local)


def _leading_to(wiring: Wiring, node: int, with_senders: bool) -> Wiring:
    """The messages that this node hears, and perhaps those that its senders hear. Both are runs of the sorted list."""

    def heard_by(nodes: Tensor) -> Tensor:
        first, last = (torch.searchsorted(wiring.target, nodes, right=right) for right in (False, True))
        counts = last - first
        owner = torch.repeat_interleave(counts)
        return torch.arange(len(owner), device=CPU) + (last - counts.cumsum(0))[owner]

    nodes = wiring.target.new_tensor([node])
    if with_senders:
        nodes = torch.cat([nodes, wiring.source[heard_by(nodes)]]).unique()
    return wiring.select(heard_by(nodes))


def _local(experiment: Experiment, number: int, h: Matrix, inner: Mapping[str, np.ndarray]) -> Replay:
    values = {name.removeprefix("local."): value for name, value in inner.items() if name.startswith("local.")}
    settings = experiment.model_copy(update={"layer": experiment.layer_spec.local})
    local = _sorted(settings, number, False, h, values | {"combined": values["output"]})
    return replace(local, recorded={**local.recorded, "output": values["output"]}, is_local=True)


def _sorted(
    experiment: Experiment, number: int, gives_scores: bool, h: Matrix, inner: Mapping[str, np.ndarray]
) -> Replay:
    """What a layer recorded, with its messages sorted by the node that hears them."""
    source, target = inner.get("edges", np.zeros((2, 0), dtype=np.int64))
    order = slice(None) if (target[1:] >= target[:-1]).all() else np.argsort(target, kind="stable")
    of_nodes = ("gathered", "aggregate", "self", "summed", "combined")
    recorded: dict[str, Matrix] = {name: inner[name] for name in of_nodes if name in inner}
    if "gathered.cells" in inner:
        recorded["gathered"] = sparse.csr_array((inner["gathered.values"], tuple(inner["gathered.cells"])), h.shape)

    def of_messages(name: str) -> np.ndarray | None:
        return inner[name][order] if name in inner else None

    return Replay(
        experiment,
        number,
        gives_scores,
        inputs=h,
        starts=np.append(0, np.bincount(target, minlength=h.shape[0]).cumsum()),
        sources=source[order],
        messages=of_messages("messages"),
        weights=inner.get("weights", np.zeros((0, 1)))[order],
        scores=of_messages("scores"),
        relation=of_messages("relation"),
        edge_features=of_messages("edge_features"),
        recorded=recorded,
        bias=inner["bias"],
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


def _matrix(h: Rows) -> Matrix:
    if not isinstance(h, SparseMatrix):
        return h.numpy()
    return sparse.csr_array((h.values.numpy(), h.pattern.col.numpy(), h.pattern.starts.numpy()), shape=h.shape)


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
