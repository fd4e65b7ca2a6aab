"""Get to know somebody's model, once: how to call it, its layers, its task, and what it offers."""

from collections import deque
from collections.abc import Mapping
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import HeteroData

from explorer.errors import Refusal
from explorer.inspection.own import hops
from explorer.inspection.own.calling import USE_FORWARD, Forward, main_tensor, ways_to_call
from explorer.inspection.own.data import OwnData, Part, has_float_features, label_store
from explorer.inspection.own.discovery import EVERYTHING, MOST_GLOBAL_NODES, layers_in
from explorer.inspection.own.layers import GlobalLayer, Layer
from explorer.inspection.own.model import OwnModel
from explorer.inspection.own.passes import Runner, ending_of
from explorer.inspection.own.places import node_rows
from explorer.inspection.own.recorder import Recorder, Recording
from explorer.inspection.own.replica import PrivateRandomness, Weights, replica_of, shared_streams
from explorer.inspection.own.task import masks_of, problem_of
from explorer.inspection.seam import LayerInfo, ModelInfo, Offer, names
from explorer.training.tasks import TASKS

SAMPLED = 4  # graphs of a collection that the model is studied on
OFFERS_HELD = 4
DRAWS_SHARED = (
    "It draws from `random` or `numpy.random` even in eval mode. So its pictures vary, "
    "and looking at it changes the numbers that your training draws next."
)
LACKS = {
    Offer.MESSAGES: "None of this model's layers is a MessagePassing module, so its messages cannot be seen.",
    Offer.VECTORS: "This model's layers never make their messages one by one, so their numbers cannot be seen.",
    Offer.ATTENTION: "No layer of this model has attention: learnt weights that share out what a node hears.",
    Offer.CLUSTERS: "This model calls neither dense_diff_pool nor dense_mincut_pool, so it has no clusters.",
    Offer.GRADIENTS: "This model's output has no gradient by `data.x`: it reads no float features from there.",
    Offer.CUTS: "This model gives the same output without the data's edges, so cutting one changes nothing.",
    Offer.PAIRS: "This model does not score any pair of nodes that it is asked about.",
    Offer.RETRAINING: "Your own code trains this model, so the explorer cannot train it again with other settings.",
}


class OwnSource:
    """Call it with the random state saved: a lazy layer draws its first weights here."""

    def __init__(self, model: nn.Module, given: Any, forward: Forward | None) -> None:
        if not isinstance(model, nn.Module) or isinstance(model, torch.jit.ScriptModule):
            raise Refusal(f"explore takes a torch.nn.Module as it was written, and this is a {type(model).__name__}.")
        self.data = OwnData(given, device_of(model))
        self.snapshots: Mapping[int, Weights] = {}
        self._offered: deque[Mapping[int, Weights]] = deque(maxlen=OFFERS_HELD)
        self._in_use: WeakValueDictionary[int, OwnModel] = WeakValueDictionary()
        self.loaded: Weights | None = None
        sizes = np.diff(self.data.graph.starts)
        sample = self.data.part(np.sort(np.argsort(-sizes, kind="stable")[:SAMPLED]).tolist())
        self.runner = _runner(model, forward, sample, self.data)
        with torch.enable_grad():
            sample = sample.with_x(lambda _, x: x.clone().requires_grad_())
            recording = self.runner.record(sample, EVERYTHING)
            self.runner.layers, pooled = layers_in(recording, sample)
            output = self._read_output(recording, sample)
            reads_x = _reads_features(output, sample)
        if pooled:
            self.data.notes.append(f"These layers work on a pooled graph, and are not shown: {', '.join(pooled)}.")
        with torch.no_grad():
            self.info = self._describe(type(self.runner.replica).__name__, recording, sample, reads_x)

    def offer_epochs(self) -> list[int]:
        """The kept epochs. Training may drop one before a page asks for it, so the last few lists stay valid."""
        snapshots = self.snapshots
        if not self._offered or self._offered[-1] is not snapshots:
            self._offered.append(snapshots)
        return list(snapshots)

    def at(self, epoch: int) -> OwnModel:
        if model := self._in_use.get(epoch):
            return model
        for snapshots in (self.snapshots, *self._offered.copy()):
            if epoch in snapshots:
                model = self._in_use[epoch] = OwnModel(self, snapshots[epoch])
                return model
        raise Refusal(f"The weights of epoch {epoch} have made room for later ones. Choose another epoch.")

    def _read_output(self, recording: Recording, sample: Part) -> Tensor:
        """Settle what the output's rows are about, and so the task."""
        runner, data, output = self.runner, self.data, main_tensor(recording.output)
        if output is None or not runner.layers:
            lacks = "returns no tensor" if output is None else "has no layer with a row for each node"
            raise Refusal(f"This model {lacks}, so there is nothing to show. {USE_FORWARD}")
        stores = sorted(sample.data.node_stores, key=lambda store: "y" not in store)
        if isinstance(output, dict):
            runner.node_type = next((store._key for store in stores if store._key in output), None)
            output = output[runner.node_type or next(iter(output))]
        elif isinstance(sample.data, HeteroData):
            runner.node_type = next((store._key for store in stores if store.num_nodes == len(output)), None)
        rows = node_rows(output, sample, runner.node_type)
        pairs = label_store(sample.data)
        self.scores_pairs = pairs is not None and output.shape[:1] == pairs.get("edge_label_index", output).shape[1:]
        runner.per_node = rows is not None and not self.scores_pairs
        width = output.shape[1:].numel() if rows is None or not runner.per_node else rows.shape[1]
        if pairs is not None and not self.scores_pairs:
            width = 1
            if not hasattr(runner.replica, "decode"):
                data.notes.append("The model has no `decode`, so a pair's score is the dot product of its two rows.")
        per_graph = not runner.per_node and pairs is None
        if per_graph and output.numel() % sample.num_graphs:
            raise Refusal(
                f"This model's output has the shape {list(output.shape)}: no row for each node or graph, and the "
                "data has no edge_label_index. Return one of those from `forward=`."
            )
        problem = problem_of(data, output.numel() // sample.num_graphs if per_graph else width, per_graph)
        self.problem, self.ending = problem, ending_of(output)
        self.task = TASKS[problem.experiment.task](
            problem.graph, problem.experiment, torch.device("cpu"), problem.split
        )
        return output

    def _describe(self, name: str, recording: Recording, sample: Part, reads_x: bool) -> ModelInfo:
        runner, sample = self.runner, sample.with_x(lambda _, x: x.detach())
        outputs = self._outputs
        follows_edges = _follows_edges(outputs, sample)
        reaches = hops.measure(outputs, sample, follows_edges)
        if not follows_edges:  # it was measured on its own graphs, which may have no node that is out of reach
            reaches = _with_global_layers(reaches, runner.layers)
        layers = []
        for number, (layer, reach) in enumerate(zip(runner.layers, reaches, strict=False), start=1):
            found, output = layer.messages(recording, sample), layer.output(recording, sample)
            assert output is not None
            has = {Offer.MESSAGES: "edges", Offer.VECTORS: "sent", Offer.ATTENTION: "scores"}
            offers = frozenset(offer for offer, value in has.items() if value in found)
            heads = found["weights"].shape[1] if found else 1
            path = layer.site.path.replace("___", " ").replace("__", " ") or name
            layers.append(LayerInfo(number, path, layer.kind, output.shape[1], heads, *reach, offers))
            if isinstance(layer, GlobalLayer) and not layer.listed:
                self.data.notes.append(f"{path}'s weights are listed for graphs of up to {MOST_GLOBAL_NODES:,} nodes.")
        has_offer = {
            Offer.CLUSTERS: "pool.1.assignment" in runner.run(sample, ["pool.1.assignment"])[0],
            Offer.GRADIENTS: reads_x,
            Offer.CUTS: follows_edges,
            Offer.PAIRS: bool(self.data.link_splits) and not isinstance(sample.data, HeteroData),
        }
        offered = {offer for offer, has in has_offer.items() if has}.union(*(layer.offers for layer in layers))
        lacks = {offer: why for offer, why in LACKS.items() if offer not in offered}
        shared = sum(map(_in_several_masks, self.data.whole.data.node_stores))
        return ModelInfo(name, tuple(layers), *reaches[-1], lacks, tuple(self.data.notes), shared)

    def _outputs(self, part: Part, nodes: Tensor | None) -> list[Tensor]:
        """Each layer's rows, and then the model's."""
        wanted = [*names(range(1, len(self.runner.layers) + 1), "output"), "nodes"]
        with hops.shaken(self.runner.replica, part, nodes) as changed:
            values = self.runner.run(changed, wanted)[0]
        return [values[name] for name in wanted]


def device_of(model: nn.Module) -> torch.device:
    return next((tensor.device for tensor in (*model.parameters(), *model.buffers())), torch.device("cpu"))


def _runner(model: nn.Module, forward: Forward | None, sample: Part, data: OwnData) -> Runner:
    replica = replica_of(model)
    lazy = any(map(nn.parameter.is_lazy, replica.parameters()))
    ways = [forward] if forward else list(ways_to_call(replica, sample.data, data.padded_to))
    errors = []
    for way in ways:
        try:
            with torch.no_grad():
                way(replica, sample.data.clone())
                streams = shared_streams()
                with PrivateRandomness() as randomness:
                    way(replica, sample.data.clone())
        except Exception as error:
            errors.append(error)
            continue
        if not forward:
            data.notes.append(f"It is called as {way}.")
        if lazy:
            data.notes.append("Its lazy layers had no weights yet, so epoch 0 has first weights of our own drawing.")
        if randomness.used:
            data.notes.append("It draws random numbers even in eval mode. They are the same in every picture.")
        if streams != shared_streams():
            data.notes.append(DRAWS_SHARED)
        for parameter in replica.parameters():
            if parameter.is_floating_point() and not nn.parameter.is_lazy(parameter):
                parameter.requires_grad_()  # a frozen layer's attention is learnt too
        return Runner(replica, way, Recorder(replica), randomness.used)
    call = "forward(model, data)" if forward else ways[0]
    raise Refusal(f"{call} fails with {type(errors[0]).__name__}: {errors[0]}\n{USE_FORWARD}") from errors[0]


def _with_global_layers(reaches: list[hops.Reach], layers: list[Layer]) -> list[hops.Reach]:
    """From the first layer of global attention on, every node is in view."""
    first = next((at for at, layer in enumerate(layers) if isinstance(layer, GlobalLayer)), len(reaches))
    return reaches[:first] + [reach._replace(sees_all=True) for reach in reaches[first:]]


def _in_several_masks(store: Any) -> int:
    masks = list(masks_of(store).values())
    return int((np.sum(masks, axis=0) > 1).sum())


def _reads_features(output: Tensor, sample: Part) -> bool:
    leaves = [store.x for store in sample.data.node_stores if has_float_features(store)]
    if not (leaves and output.requires_grad):
        return False
    return any(slope is not None for slope in torch.autograd.grad(output.sum(), leaves, allow_unused=True))


def _half_of_the_edges(store: Any) -> Tensor:
    """With one edge of the last node among them, since `to_dense_adj` counts the nodes by their edges."""
    ends = store.edge_index.cpu()
    kept = torch.arange(ends.shape[1], device="cpu") % 2 == 0
    if len(kept):
        kept[ends.amax(dim=0).argmax()] = True
    return kept.nonzero()[:, 0]


def _follows_edges(outputs: hops.Outputs, sample: Part) -> bool:
    """Whether it reads its edges from the data, rather than from an adjacency that it keeps for itself."""
    fewer = sample.with_edges(_half_of_the_edges)
    try:
        return not all(map(partial(torch.allclose, equal_nan=True), outputs(sample, None), outputs(fewer, None)))
    except (RuntimeError, IndexError):  # it holds a weight of its own for each edge
        return False
