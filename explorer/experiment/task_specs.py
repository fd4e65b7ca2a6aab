"""One description of each task, free of torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from explorer.experiment.layers.sage import SAGE

HELD_OUT = ("val_share", "test_share", "folds", "fold", "split_seed", "repeats", "patience")
PAIRS = ("edge_head", "embedding")


@dataclass(frozen=True)
class TaskSpec:
    name: str  # as in task=name
    title: str
    goal: str  # ends "Train a network to …"
    runner: str  # the class that trains and scores it, as "package.file:Class"
    level: Literal["node", "edge", "graph"]  # what gets a score; a link's candidates count as edges
    settings: tuple[str, ...]  # which it reads, of those that only some tasks read
    without_labels: str = ""  # where it learns from the graph's labels: what to say of a graph, {}, that has none
    draws_non_edges: bool = False
    finds_clusters: bool = False  # its scores are those of clusters, and nothing is held out
    defaults: Mapping[str, Any] = field(default_factory=dict)
    inductive_defaults: Mapping[str, Any] = field(default_factory=dict)  # in addition, with split=inductive

    @property
    def labelled(self) -> bool:
        return bool(self.without_labels)


_OF_PAIRS = {"hidden": 32, "after": 0, "weight_decay": 0.0}
_CUT = {"val_share": 0.3, "test_share": 0.3}  # a share s of the nodes keeps s² of the edges

NODE = TaskSpec(
    name="node",
    title="Label nodes",
    goal="label nodes",
    runner="explorer.training.tasks.node:NodeTask",
    level="node",
    settings=(*HELD_OUT, "target", "split", "own_split", "given_split", "fanout", "subgraph"),
    without_labels="needs node labels, and {} has none.",
)
EDGE = TaskSpec(
    name="edge",
    title="Label edges",
    goal="label edges",
    runner="explorer.training.tasks.edge:EdgeTask",
    level="edge",
    settings=(*HELD_OUT, *PAIRS, "target", "split"),
    without_labels="needs edges with labels, types or weights, and {} has none. Try friends-and-foes, or task=link.",
    defaults={**_OF_PAIRS, "val_share": 0.2, "test_share": 0.2, "layer": SAGE.name},  # it keeps the two ends apart
    inductive_defaults=_CUT,
)
LINK = TaskSpec(
    name="link",
    title="Predict links",
    goal="predict links",
    runner="explorer.training.tasks.link:LinkTask",
    level="edge",
    settings=(*HELD_OUT, *PAIRS, "split", "supervision_share"),
    draws_non_edges=True,
    defaults={**_OF_PAIRS, "val_share": 0.1, "test_share": 0.1},
    inductive_defaults=_CUT,
)
GRAPH = TaskSpec(
    name="graph",
    title="Label graphs",
    goal="label graphs",
    runner="explorer.training.tasks.graph:GraphTask",
    level="graph",
    settings=(*HELD_OUT, "target", "own_split", "pool", "batch_size"),
    without_labels="needs a collection of labelled graphs, such as mutag. {} is not one.",
    defaults={"hidden": 32, "weight_decay": 0.0, "split": "inductive"},
)
CLUSTER = TaskSpec(
    name="cluster",
    title="Find clusters",
    goal="find clusters with DiffPool's losses",
    runner="explorer.training.tasks.cluster:ClusterTask",
    level="node",
    settings=(),
    finds_clusters=True,
    defaults={"features": "one-hot", "hidden": 32, "norm": "batch", "weight_decay": 0.0, "epochs": 100},
)

# In the sidebar's order.
TASK_SPECS = {spec.name: spec for spec in (NODE, EDGE, LINK, GRAPH, CLUSTER)}
