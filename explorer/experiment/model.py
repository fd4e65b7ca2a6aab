"""Settings of the network: the layer, and how layers are stacked."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import model_validator

from explorer.experiment.fields import Need, Settings, Shown, one_of, setting
from explorer.experiment.layers import LAYER_SPECS, LayerSpec

if TYPE_CHECKING:
    LayerName = str
else:
    LayerName = Literal[*LAYER_SPECS]

DEFAULT_LAYER = next(iter(LAYER_SPECS))
LAYERS = {name: spec.title for name, spec in LAYER_SPECS.items()}
ATTENTION = {name for name, spec in LAYER_SPECS.items() if spec.attends}
AGGREGATES = {"sum": "Sum", "mean": "Mean", "max": "Max", "pool": "Pool", "lstm": "LSTM"}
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
CHOOSING = [name for name, spec in LAYER_SPECS.items() if len(spec.aggregates) > 1]
CHOOSES_AGGREGATE = Need(one_of("layer", CHOOSING), lambda e: e.layer in CHOOSING)


def _read(key: str) -> Need:
    """A setting that only some layers read."""
    readers = [name for name, spec in LAYER_SPECS.items() if key in spec.settings]
    return Need(one_of("layer", readers), lambda e: e.layer in readers)


class ModelSettings(Settings):
    layer: LayerName = setting(
        DEFAULT_LAYER, "Layer", "How a node combines what its neighbours send.", Shown("main", labels=LAYERS)
    )
    depth: int = setting(2, "Depth", "Message-passing layers; each reaches one hop further.", Shown("main"), 1, 64)
    heads: int = setting(4, "Heads", "Attention heads in each layer.", Shown("main", _read("heads")), 1, 16)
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
        Shown("model", _read("l2")),
    )
    self_message: Literal["sum", "concat", "none"] = setting(
        "sum",
        "Self message",
        "How a node's own vector joins its neighbours' aggregate. Attention with self-loops adds it through the loop.",
        Shown("model", _read("self_message"), SELF_MESSAGES),
    )
    join: Literal["concat", "sum", "mean"] = setting(
        "concat", "Join heads", "How the heads' results become one vector.", Shown("model", _read("join"), JOINS)
    )
    bases: int = setting(
        0,
        "Bases",
        "Make each relation's matrix a mix of this many shared ones. With 0 each has its own.",
        Shown("model", _read("bases")),
        0,
        64,
    )
    self_loops: bool = setting(
        True,
        "Self-loops",
        "Count a node among its own neighbours.",
        Shown("model", _read("self_loops")),
    )
    edge_features: bool = setting(
        True,
        "Edge features",
        "Let the layer read the edges' features, where the graph has any.",
        Shown("model", _read("edge_features")),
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
        Shown("model", _read("identity")),
        0,
        1.5,
    )
    before: int = setting(0, "Layers before", "Per-node layers before message passing.", MODEL, 0, 4)
    after: int = setting(
        1, "Layers after", "Per-node layers after it. With 0 the last graph layer gives the scores.", MODEL, 0, 4
    )
    dropout: float = setting(0.0, "Dropout", "Share of each layer's inputs zeroed in training.", MODEL, 0, 0.95)
    attention_dropout: float = setting(
        0.0,
        "Attention dropout",
        "Share of attention weights zeroed in training.",
        Shown("model", _read("attention_dropout")),
        0,
        0.95,
    )
    drop_edge: float = setting(0.0, "DropEdge", "Share of messages left out, anew each epoch.", MODEL, 0, 0.95)

    @property
    def layer_spec(self) -> LayerSpec:
        return LAYER_SPECS[self.layer]

    @property
    def attends(self) -> bool:
        return self.layer_spec.attends

    @property
    def loops(self) -> bool:
        """Whether every node is given a loop, and so is among its own neighbours."""
        return self.layer_spec.loops(self)

    @property
    def own_message(self) -> bool:
        """Whether a node's own vector has a term of its own, apart from the aggregate."""
        return self.layer_spec.own_message(self)

    @property
    def concatenates(self) -> bool:
        """Whether that term stands beside the aggregate. A layer that gives the scores has no room, and adds it."""
        return self.self_message == "concat" and "self_message" in self.layer_spec.settings

    @property
    def unit_length(self) -> bool:
        """Whether each new vector is scaled to length 1."""
        return self.l2 and "l2" in self.layer_spec.settings

    @property
    def joining(self) -> str:
        """How the heads are joined. A layer that offers no choice concatenates them."""
        return self.join if "join" in self.layer_spec.settings else "concat"

    @property
    def width(self) -> int:
        """How many numbers a hidden layer gives each node."""
        heads = self.heads if self.attends and self.joining == "concat" else 1
        return self.hidden * heads * (2 if self.concatenates else 1)

    @property
    def needs_one_width(self) -> bool:
        """Whether every layer must read as many numbers as it gives."""
        return self.skip in ("residual", "gated", "initial") or self.identity > 0 or self.layer_spec.keeps_width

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
        return self.layer_spec.reads_weights(self)

    @property
    def uses_edge_features(self) -> bool:
        """Whether the layer reads the edges' features, where there are any."""
        return self.edge_features and self.layer_spec.reads_edge_features

    @property
    def sums(self) -> bool:
        """Whether messages are added up unscaled, so that embeddings grow with the degrees."""
        return self.layer_spec.adds_unscaled and self.aggregate == "sum"

    @model_validator(mode="before")
    @classmethod
    def _own_aggregate(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and (spec := LAYER_SPECS.get(str(given.get("layer")))):
            return {"aggregate": spec.aggregates[0], **given}
        return given

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.aggregate not in self.layer_spec.aggregates:
            able = [f"layer={name}" for name in CHOOSING if self.aggregate in LAYER_SPECS[name].aggregates]
            raise ValueError(
                f"aggregate={self.aggregate} does not fit layer={self.layer}, which {self.layer_spec.aggregate_rule}. "
                f"Leave it out, or use {' or '.join(able)}."
            )
        if self.identity and "identity" not in self.layer_spec.settings:
            able = [f"layer={name}" for name, spec in LAYER_SPECS.items() if "identity" in spec.settings]
            raise ValueError(f"identity needs {' or '.join(able)}, whose layers have one square matrix.")
        if self.skip == "jumping" and not self.after:
            raise ValueError("skip=jumping needs after=1 or more, to read all the layers together.")
        return self


def model_defaults(chosen: dict[str, Any]) -> dict[str, Any]:
    """Defaults that suit the chosen layer."""
    spec = LAYER_SPECS.get(str(chosen.get("layer")))
    return {"aggregate": spec.aggregates[0], **spec.defaults(chosen)} if spec else {}
