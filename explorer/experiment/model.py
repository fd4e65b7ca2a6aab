"""Settings of the network: the layer, and how layers are stacked."""

from typing import Any, Literal, Self

from pydantic import model_validator

from explorer.experiment.fields import Settings, Shown, setting

LAYERS = {"gcn": "GCN", "sage": "SAGE", "gat": "GAT", "gcn-mean": "GCN (mean)", "mlp": "MLP (no graph)"}
ATTENTION = {"gat"}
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


def _attends(settings: "ModelSettings") -> bool:
    return settings.layer in ATTENTION


def _has_one_matrix(settings: "ModelSettings") -> bool:
    return settings.layer in ("gcn", "gcn-mean")


class ModelSettings(Settings):
    layer: Literal["gcn", "sage", "gat", "gcn-mean", "mlp"] = setting(
        "gcn", "Layer", "How a node combines what its neighbours send.", Shown("main", labels=LAYERS)
    )
    depth: int = setting(2, "Depth", "Message-passing layers; each reaches one hop further.", Shown("main"), 1, 64)
    heads: int = setting(4, "Heads", "Attention heads in each layer.", Shown("main", _attends), 1, 16)
    hidden: int = setting(16, "Width", "Numbers in each embedding, per head.", MODEL, 1, 1024)
    aggregate: Literal["mean"] = setting(
        "mean", "Aggregate", "How messages are combined.", Shown("model", lambda e: e.layer == "sage")
    )
    self_loops: bool = setting(
        True, "Self-loops", "Count a node among its own neighbours.", Shown("model", lambda e: e.layer == "gcn-mean")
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
        Shown("model", lambda e: e.skip == "initial"),
        0,
        1,
    )
    identity: float = setting(
        0.0,
        "Identity mapping",
        "GCNII's λ: layer l uses (1 − β)I + βW with β = ln(1 + λ/l). 0 is off.",
        Shown("model", _has_one_matrix),
        0,
        1.5,
    )
    before: int = setting(0, "Layers before", "Per-node layers before message passing.", MODEL, 0, 4)
    after: int = setting(
        1, "Layers after", "Per-node layers after it. With 0 the last graph layer gives the scores.", MODEL, 0, 4
    )
    dropout: float = setting(0.0, "Dropout", "Share of each layer's inputs zeroed in training.", MODEL, 0, 0.95)
    attention_dropout: float = setting(
        0.0, "Attention dropout", "Share of attention weights zeroed in training.", Shown("model", _attends), 0, 0.95
    )
    drop_edge: float = setting(0.0, "DropEdge", "Share of messages left out, anew each epoch.", MODEL, 0, 0.95)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.identity and not _has_one_matrix(self):
            raise ValueError("identity needs layer=gcn or layer=gcn-mean, whose layers have one square matrix.")
        if self.skip == "jumping" and not self.after:
            raise ValueError("skip=jumping needs after=1 or more, to read all the layers together.")
        return self


def model_defaults(chosen: dict[str, Any]) -> dict[str, Any]:
    """Defaults that suit the chosen layer."""
    return {"activation": "elu", "hidden": 8} if chosen.get("layer") in ATTENTION else {}
