"""One prediction of somebody's own model. Nothing is assumed about it: each short cut is tried against a whole pass."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import MessagePassing

from explorer.inspection.local.base import Local
from explorer.inspection.own.data import Part
from explorer.inspection.own.model import OwnModel
from explorer.inspection.own.places import message_ends
from explorer.inspection.own.recorder import OUTSIDE, Call, Propagation
from explorer.inspection.seam import Offer
from explorer.lazy import cached_property
from explorer.training.tasks.edge import EdgeTask

AT_ONCE = 2**22  # numbers on the nodes and messages of one layer, over all the copies in a pass
MOST_COPIES = 64  # a dense model pads each, or makes one matrix of them all


class OwnLocal(Local):
    model: OwnModel

    def __init__(self, model: OwnModel, item: int) -> None:
        super().__init__(model, model.source, item)
        self.of_graph = self.task.experiment.level == "graph"
        self.whole = model.source.data.read(self.region.inputs, self.task.graph)

    @cached_property
    def reach(self) -> int | None:
        if not self.info.offers(Offer.CUTS):
            return 0
        for hops in (self.hops, self.hops + 1):  # one more where a message's weight depends on the sender's degree
            further = np.flatnonzero(self.region.edge_distance > hops)
            if not len(further):
                return hops
            if not self.info.sees_all and np.allclose(self.whole_without(further), self.scores, rtol=1e-6, atol=1e-6):
                return hops
        return None

    @cached_property
    def together(self) -> int:
        data, graph = self.whole.data, self.region.graph
        plain = isinstance(data, Data) and not {"adj", "adj_t"} & set(data.keys())
        if not plain or self.reach is None or isinstance(self.task, EdgeTask) or (graph.directed and graph.relations):
            return 0
        try:
            exact = self.copies_are_exact([self.edges[:0], self.edges[:1], self.edges[::2], self.edges[-1:]])
        except Exception:  # it may hold something for each node of the whole graph, such as an embedding
            return 0
        width = max(layer.width for layer in self.info.layers)
        size = len(self._nodes) * graph.num_features + (len(self._nodes) + self._field.num_edges) * width
        return int(np.clip(AT_ONCE // size, 1, MOST_COPIES)) if exact else 0

    def with_random_weights(self) -> "OwnLocal":
        """Glorot's draw for each matrix. Vectors, such as biases and a norm's scales, are shuffled."""
        random, weights = torch.Generator().manual_seed(0), dict(self.model.weights)
        for name in self.model.parameters():
            old = weights[name]
            if old.dim() > 1:
                new = nn.init.xavier_uniform_(torch.empty(old.shape, device="cpu"), generator=random)
            else:
                new = old.cpu().flatten()[torch.randperm(old.numel(), generator=random, device="cpu")]
            weights[name] = new.view(old.shape).to(old)
        return OwnLocal(replace(self.model, weights=weights), self.item)

    def loaded(self) -> AbstractContextManager[Any]:
        return self.model.loaded()

    def copies_without(self, cuts: Sequence[np.ndarray]) -> np.ndarray:
        graph, copies = self.region.graph, []
        keys = self._keys(self._nodes[self._field.edge_index.cpu().numpy()])
        for cut in cuts:
            kept = torch.from_numpy(np.flatnonzero(~np.isin(keys, self._keys(graph.edges[:, cut]))))
            copies.append(Part(self._field).with_edges(lambda store, kept=kept: kept).data)  # type: ignore[misc]
        with self.loaded():
            return self._read(Part(Batch.from_data_list(copies)), self._nodes).detach().numpy()

    def masked(self, edges: Tensor, features: Tensor | None) -> Tensor:
        part = Part(Batch.from_data_list([self._field] * len(edges))) if self.together else self.whole
        nodes = self._nodes if self.together else np.arange(part.num_nodes)

        def mask_of(ends: Tensor) -> Tensor:
            which, local = np.divmod(ends.numpy(), len(nodes))
            mask = edges.new_ones(ends.shape[1])
            for index, row in enumerate(edges):
                mine = np.flatnonzero((which == index).all(axis=0))
                mask[mine] = row[self.mask_columns(nodes[local[:, mine]])]
            return mask

        def scaled(node_type: Any, x: Tensor) -> Tensor:
            assert features is not None
            mask = features[:, self.model.source.data.columns[node_type]].to(x)
            return (x.reshape(len(mask), len(x) // len(mask), mask.shape[1]) * mask[:, None]).view_as(x)

        if features is not None:
            part = part.with_x(scaled)
        if not self.info.offers(Offer.VECTORS):
            return self._read(_with_scaled_edges(part, mask_of), nodes)
        with self._messages_scaled(part, mask_of):
            return self._read(part, nodes)

    @contextmanager
    def _messages_scaled(self, part: Part, mask_of: Any) -> Iterator[None]:
        """As PyG's own masks do, but matched by each message's two ends, so a layer may add or reorder edges."""
        runner, calls = self.model.source.runner, {}

        def called(module: nn.Module, args: Any, kwargs: Any) -> None:
            calls[module] = Call(OUTSIDE, module, args, kwargs, 0)

        def propagating(module: nn.Module, inputs: Any) -> None:
            call = calls.setdefault(module, Call(OUTSIDE, module, (), {}, 0))
            call.propagations.append(Propagation(inputs[0], inputs[2]))

        def scale(module: MessagePassing, inputs: Any, messages: Any) -> Any:
            ends = message_ends(calls[module], calls[module].propagations[-1], part)
            if ends is None or not isinstance(messages, Tensor) or messages.size(module.node_dim) != ends.shape[1]:
                return messages
            return (messages.movedim(module.node_dim, -1) * mask_of(ends).to(messages)).movedim(-1, module.node_dim)

        paths = {layer.site.path for layer in runner.layers}
        with ExitStack() as hooks:
            for path, module in runner.replica.named_modules():
                if path in paths and isinstance(module, MessagePassing):
                    hooks.enter_context(module.register_forward_pre_hook(called, with_kwargs=True))
                    hooks.enter_context(module.register_propagate_forward_pre_hook(propagating))
                    hooks.enter_context(module.register_message_forward_hook(scale))
            yield

    def _read(self, part: Part, nodes: np.ndarray) -> Tensor:
        """[B, C]: the item's scores in each copy of these nodes."""
        if isinstance(self.task, EdgeTask):
            return self.model.logits(part, self.task.pairs[:, [self.item]])
        scores = self.model.logits(part)
        return scores if self.of_graph else scores[int(np.searchsorted(nodes, self.region.row)) :: len(nodes)]

    def _keys(self, ends: np.ndarray) -> np.ndarray:
        graph = self.region.graph
        source, target = ends if graph.directed else np.sort(ends, axis=0)
        return source * graph.num_nodes + target

    @cached_property
    def _nodes(self) -> np.ndarray:
        assert self.reach is not None
        return np.flatnonzero(self.region.distance <= self.reach)

    @cached_property
    def _field(self) -> Data:
        """The receptive field, as a graph of its own."""
        members = self.region.inputs.members
        data = self.model.source.data.graphs[members[0] if members else 0]
        if len(self._nodes) == data.num_nodes:
            return data
        return data.subgraph(torch.as_tensor(self._nodes, device=data.edge_index.device))


def _with_scaled_edges(part: Part, mask_of: Any) -> Part:
    """For a model that multiplies by an adjacency matrix: the mask scales that matrix, or the edges' weights."""
    data = copy.copy(part.data)
    if not isinstance(data, Data) or "edge_index" not in data:
        return part
    mask = mask_of(part.ends(None, data.edge_index)).to(data.edge_index.device)
    data.edge_weight = mask if data.edge_weight is None else data.edge_weight * mask
    for key in {"adj", "adj_t"} & set(data.keys()):
        matrix, cells = data[key], data.edge_index.flip(0) if key == "adj_t" else data.edge_index
        if matrix.layout == torch.strided:
            data[key] = matrix * matrix.new_ones(matrix.shape[-2:]).index_put(tuple(cells), mask.to(matrix))
    return Part(data)
