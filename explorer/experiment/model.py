"""Settings of the network: the layer, and how layers are stacked."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import model_validator

from explorer.experiment.fields import Need, Settings, Shown, setting

LAYERS = {
    "gcn": "GCN",
    "sage": "SAGE",
    "gat": "GAT",
    "gin": "GIN",
    "gatv2": "GATv2",
    "dot-attention": "Dot-product attention",
    "gcn-mean": "GCN (mean)",
    "rgcn": "R-GCN",
    "custom": "Custom",
    "mlp": "MLP (no graph)",
}
ATTENTION = {"gat", "gatv2", "dot-attention"}
AGGREGATES = {"sum": "Sum", "mean": "Mean", "max": "Max", "pool": "Pool", "lstm": "LSTM"}
# The aggregates that each layer can take, its default first, and why it takes no others.
TAKES: dict[str, tuple[tuple[str, ...], str]] = {
    "gcn": (("sum",), "sums with weights fixed by the degrees"),
    "gcn-mean": (("mean",), "always takes the mean"),
    "sage": (("mean", "sum", "max", "pool", "lstm"), ""),
    "gin": (("sum",), "always sums, so that it can count neighbours"),
    "rgcn": (("mean",), "takes the mean within each relation"),
    "custom": (("mean", "sum", "max"), "takes sum, mean or max"),
    "mlp": (("sum",), "passes no messages"),
    **dict.fromkeys(ATTENTION, (("sum",), "sums with weights that it learns")),
}
JOINS = {"concat": "Concatenate", "sum": "Sum", "mean": "Mean"}
SELF_MESSAGES = {"sum": "Add", "concat": "Concatenate", "none": "Leave out"}
SKIPS = {
    "none": "Plain",
    "residual": "Residual",
    "gated": "Gated",
    "initial": "Initial residual",
    "jumping": "Jumping knowledge",
}
NORMS = {"none": "None", "batch": "BatchNorm", "layer": "LayerNorm", "pair": "PairNorm"}
ACTIVATIONS = {"relu": "ReLU", "elu": "ELU", "leaky-relu": "Leaky ReLU", "gelu": "GELU", "tanh": "tanh", "none": "None"}

MODEL = Shown("model")
ATTENDS = Need("an attention layer", lambda e: e.attends)
CHOOSES_AGGREGATE = Need("layer=sage or layer=custom", lambda e: len(TAKES[e.layer][0]) > 1)


def _has_one_matrix(settings: "ModelSettings") -> bool:
    return settings.layer in ("gcn", "gcn-mean")


class ModelSettings(Settings):
    layer: Literal["gcn", "sage", "gat", "gin", "gatv2", "dot-attention", "gcn-mean", "rgcn", "custom", "mlp"] = (
        setting("gcn", "Layer", "How a node combines what its neighbours send.", Shown("main", labels=LAYERS))
    )
    depth: int = setting(2, "Depth", "Message-passing layers; each reaches one hop further.", Shown("main"), 1, 64)
    heads: int = setting(4, "Heads", "Attention heads in each layer.", Shown("main", ATTENDS), 1, 16)
    hidden: int = setting(16, "Width", "Numbers in each embedding, per head.", MODEL, 1, 1024)
    aggregate: Literal["sum", "mean", "max", "pool", "lstm"] = setting(
        "sum", "Aggregate", "How messages are combined.", Shown("main", CHOOSES_AGGREGATE, AGGREGATES)
    )
    pool_by: Literal["max", "mean"] = setting(
        "max",
        "Pool by",
        "How the pool aggregator combines its transformed neighbours.",
        Shown("model", Need("aggregate=pool", lambda e: e.aggregate == "pool"), AGGREGATES),
    )
    l2: bool = setting(
        False,
        "ℓ2 normalise",
        "Scale each new vector to length 1.",
        Shown("model", Need("layer=sage", lambda e: e.layer == "sage")),
    )
    self_message: Literal["sum", "concat", "none"] = setting(
        "sum",
        "Self message",
        "How a node's own vector joins its neighbours' aggregate.",
        Shown("model", Need("layer=custom", lambda e: e.layer == "custom"), SELF_MESSAGES),
    )
    join: Literal["concat", "sum", "mean"] = setting(
        "concat", "Join heads", "How the heads' results become one vector.", Shown("model", ATTENDS, JOINS)
    )
    bases: int = setting(
        0,
        "Bases",
        "Make each relation's matrix a mix of this many shared ones. With 0 each has its own.",
        Shown("model", Need("layer=rgcn", lambda e: e.layer == "rgcn")),
        0,
        64,
    )
    self_loops: bool = setting(
        True,
        "Self-loops",
        "Count a node among its own neighbours.",
        Shown("model", Need("layer=gcn-mean", lambda e: e.layer == "gcn-mean")),
    )
    activation: Literal["relu", "elu", "leaky-relu", "gelu", "tanh", "none"] = setting(
        "relu", "Activation", "The non-linearity after each layer.", Shown("model", labels=ACTIVATIONS)
    )
    norm: Literal["none", "batch", "layer", "pair"] = setting(
        "none", "Norm", "Rescales embeddings before the activation.", Shown("model", labels=NORMS)
    )
    skip: Literal["none", "residual", "gated", "initial", "jumping"] = setting(
        "none", "Skips", "Short cuts that carry earlier embeddings past a layer.", Shown("model", labels=SKIPS)
    )
    initial_share: float = setting(
        0.1,
        "Initial share",
        "The share of the first embedding that each layer mixes back in.",
        Shown("model", Need("skip=initial", lambda e: e.skip == "initial")),
        0,
        1,
    )
    identity: float = setting(
        0.0,
        "Identity mapping",
        "GCNII's λ: layer l uses (1 − β)I + βW with β = ln(1 + λ/l). 0 is off.",
        Shown("model", Need("layer=gcn or layer=gcn-mean", _has_one_matrix)),
        0,
        1.5,
    )
    before: int = setting(0, "Layers before", "Per-node layers before message passing.", MODEL, 0, 4)
    after: int = setting(
        1, "Layers after", "Per-node layers after it. With 0 the last graph layer gives the scores.", MODEL, 0, 4
    )
    dropout: float = setting(0.0, "Dropout", "Share of each layer's inputs zeroed in training.", MODEL, 0, 0.95)
    attention_dropout: float = setting(
        0.0, "Attention dropout", "Share of attention weights zeroed in training.", Shown("model", ATTENDS), 0, 0.95
    )
    drop_edge: float = setting(0.0, "DropEdge", "Share of messages left out, anew each epoch.", MODEL, 0, 0.95)

    @property
    def attends(self) -> bool:
        return self.layer in ATTENTION

    @property
    def needs_one_width(self) -> bool:
        """Whether every layer must read as many numbers as it gives."""
        return self.skip in ("residual", "gated", "initial") or self.identity > 0

    @property
    def layers_before(self) -> int:
        """`before`, or one layer where the features must first be brought to the layers' width."""
        return max(self.before, int(self.needs_one_width))

    @property
    def reduce(self) -> str:
        """What finally combines the messages: sum, mean, max or lstm."""
        return self.pool_by if self.aggregate == "pool" else self.aggregate

    @property
    def uses_weights(self) -> bool:
        """Whether the layer reads the edges' weights."""
        return self.layer != "mlp" and not self.attends and self.reduce in ("sum", "mean")

    @property
    def sums(self) -> bool:
        """Whether messages are added up unscaled, so that embeddings grow with the degrees."""
        return self.layer in ("gin", "sage", "custom") and self.aggregate == "sum"

    @model_validator(mode="before")
    @classmethod
    def _own_aggregate(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and (takes := TAKES.get(str(given.get("layer")))):
            return {"aggregate": takes[0][0], **given}
        return given

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.aggregate not in TAKES[self.layer][0]:
            able = [f"layer={name}" for name in ("sage", "custom") if self.aggregate in TAKES[name][0]]
            raise ValueError(
                f"aggregate={self.aggregate} does not fit layer={self.layer}, which {TAKES[self.layer][1]}. "
                f"Leave it out, or use {' or '.join(able)}."
            )
        if self.identity and not _has_one_matrix(self):
            raise ValueError("identity needs layer=gcn or layer=gcn-mean, whose layers have one square matrix.")
        if self.skip == "jumping" and not self.after:
            raise ValueError("skip=jumping needs after=1 or more, to read all the layers together.")
        return self


def model_defaults(chosen: dict[str, Any]) -> dict[str, Any]:
    """Defaults that suit the chosen layer."""
    layer = chosen.get("layer")
    own = {"aggregate": TAKES[layer][0][0]} if layer in TAKES else {}
    if layer in ATTENTION:
        return {"activation": "elu", "hidden": 8}
    if layer == "gin":
        return {"hidden": 32, "norm": "layer"}
    return own | ({"hidden": 32} if layer in ("sage", "custom", "rgcn") else {})
