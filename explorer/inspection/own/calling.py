"""Call a model's `forward` by the names of its arguments."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch, HeteroData
from torch_geometric.nn import Sequential
from torch_geometric.utils import to_dense_adj, to_dense_batch, to_torch_csr_tensor

from explorer.errors import Refusal

Forward = Callable[[Any, Any], Any]  # (model, data) -> output
WHOLE_DATA = ("data", "graph", "g", "batched_data", "batch_data")
ALIASES = {
    "x": ("h", "feat", "feats", "features", "node_features", "node_feats", "input", "inputs", "x_0"),
    "edge_index": ("edges", "edge_idx"),
    "edge_weight": ("edge_weights",),
    "edge_attr": ("edge_features", "edge_feats"),
    "batch": ("batch_index",),
    "adj": ("a", "adjacency", "adj_mat", "adj_matrix"),
}
USE_FORWARD = (
    "Say how to call it, as in explore(model, data, forward=lambda model, data: model(data.x, data.edge_index))."
)


@dataclass(frozen=True)
class ByNames:
    """`model(**arguments)`, each argument taken from the data under the name in `sources`."""

    sources: dict[str, str]
    by_position: bool
    padded_to: int | None = None

    def __call__(self, model: nn.Module, data: Any) -> Any:
        values = {name: self._value(data, source) for name, source in self.sources.items()}
        function = model if has_forward(model) else model.encode
        assert callable(function)
        return function(*values.values()) if self.by_position else function(**values)

    def __str__(self) -> str:
        arguments = (name if name == source else f"{name}={source}" for name, source in self.sources.items())
        return f"model({', '.join(arguments)})"

    def _value(self, data: Any, source: str) -> Any:
        if source == "data":
            return data
        if source.endswith("_dict"):
            return getattr(data, source)
        padded = isinstance(data, Batch) and "adj" in self.sources.values()
        if padded and source in ("x", "mask"):
            return to_dense_batch(data.x, data.batch, max_num_nodes=self.padded_to)[source == "mask"]
        if source in data:
            return data[source]
        if source == "adj":
            most = self.padded_to if padded else data.num_nodes
            adj = to_dense_adj(data.edge_index, data.get("batch"), data.get("edge_weight"), most)
            return adj if padded else adj[0]
        if source == "adj_t":
            return to_torch_csr_tensor(data.edge_index.flip(0), data.get("edge_weight"), data.num_nodes)
        return torch.zeros(data.num_nodes, dtype=torch.long, device=data.edge_index.device)  # one graph's `batch`


def has_forward(model: nn.Module) -> bool:
    """A link predictor often has `encode` and `decode` instead."""
    return type(model).forward is not nn.Module.forward or not hasattr(model, "encode")


def ways_to_call(model: nn.Module, data: Any, padded_to: int | None) -> Iterator[ByNames]:
    """The likeliest first: an argument called `adj` may be a matrix or an edge_index."""
    required, optional, by_position = _arguments(model, data)
    if len(required) == 1 and (required[0] in (*WHOLE_DATA, "batch") or not _source(required[0], data)):
        yield ByNames({required[0]: "data"}, by_position=True)
        return
    sources = {}
    for name in required:
        if not (source := _source(name, data)):
            raise Refusal(
                f"{type(model).__name__}.forward takes “{name}”, and the data has only {', '.join(data.keys())}. "
                + USE_FORWARD
            )
        sources[name] = source
    padded = isinstance(data, Batch) and "adj" in sources.values()
    for name in optional:
        source = _source(name, data)
        if (source.removesuffix("_dict") in data and source != "y") or (padded and source == "mask"):
            sources[name] = source
    yield ByNames(sources, by_position, padded_to)
    if {"adj", "adj_t"} & set(sources.values()):
        yield ByNames({name: "edge_index" if s in ("adj", "adj_t") else s for name, s in sources.items()}, by_position)


def _arguments(model: Any, data: Any) -> tuple[list[str], list[str], bool]:
    """The required names, the optional ones, and whether they can only be given by position."""
    if isinstance(model, Sequential):
        return list(model.signature.param_dict), [], True
    parameters = inspect.signature(model.forward if has_forward(model) else model.encode).parameters.values()
    named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    if named:
        required = [each.name for each in named if each.default is each.empty]
        return required, [each.name for each in named if each.name not in required], False
    if isinstance(getattr(model, "encoder", None), nn.Module):  # PyG's auto-encoders pass their arguments on
        return _arguments(model.encoder, data)
    return ["x", "edge_index"], [], True


def _source(name: str, data: Any) -> str:
    """Where in the data an argument of this name comes from; empty if nowhere."""
    if name in WHOLE_DATA:
        return "data"
    key = name.removesuffix("_dict")
    if key not in data:
        key = next((known for known, others in ALIASES.items() if key.lower() in (known, *others)), key)
    if isinstance(data, HeteroData):
        return f"{key}_dict" if key in data else ""
    can_be_made = key in ("adj", "adj_t", "batch") or (key == "mask" and isinstance(data, Batch))
    return key if key in data or can_be_made else ""


def main_tensor(output: Any) -> Tensor | dict[str, Tensor] | None:
    """Of what a module returns, the part that holds its result: the first, if there are several."""
    if isinstance(output, tuple | list):
        return next((found for each in output if (found := main_tensor(each)) is not None), None)
    if isinstance(output, dict):
        return {key: value for key, value in output.items() if isinstance(value, Tensor)} or None
    return output if isinstance(output, Tensor) else None
