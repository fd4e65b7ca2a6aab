"""Settings of what goes into the model."""

from typing import Any, Literal

from pydantic import field_validator

from explorer.experiment.fields import Settings, Shown, setting

FEATURES = {
    "raw": "As given",
    "normalised": "Rows sum to 1",
    "one-hot": "Node identity only",
    "constant": "The same for every node",
}
AUGMENTS = {
    "constant": "Constant",
    "one-hot": "One-hot",
    "degree": "Degree",
    "cycles": "Cycle counts",
    "clustering": "Clustering",
    "pagerank": "PageRank",
    "laplacian": "Laplacian positions",
    "random-walk": "Random-walk positions",
    "virtual-node": "Virtual node",
    "virtual-edges": "Virtual edges",
}
Augment = Literal[
    "constant",
    "one-hot",
    "degree",
    "cycles",
    "clustering",
    "pagerank",
    "laplacian",
    "random-walk",
    "virtual-node",
    "virtual-edges",
]


class InputSettings(Settings):
    features: Literal["raw", "normalised", "one-hot", "constant"] = setting(
        "raw", "Features", "What each node starts from.", Shown("model", labels=FEATURES)
    )
    augment: tuple[Augment, ...] = setting(
        (),
        "Augment",
        "Features and virtual links added before the model sees the graph.",
        Shown("graph", labels=AUGMENTS),
    )
    inverse: bool = setting(
        True,
        "Inverse relations",
        "In a directed graph with relation types, also send messages backwards, each under a relation of its own.",
        Shown("model"),
    )

    @field_validator("augment", mode="before")
    @classmethod
    def _in_order(cls, value: Any) -> Any:
        """The same choices make the same experiment, in whatever order and form they were given."""
        if isinstance(value, str):
            value = [part.strip().lower() for part in value.split(",")]
        if not isinstance(value, list | tuple | set | frozenset):
            return value
        unknown = [item for item in value if item not in ("", "none", *AUGMENTS)]
        return (*(name for name in AUGMENTS if name in value), *unknown)
