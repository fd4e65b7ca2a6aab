"""Settings of what is predicted, and of what the model may see."""

from typing import Any, Literal, Self

from pydantic import model_validator

from explorer.experiment.fields import Need, Settings, Shown, setting

TASKS = {
    "node": "Label nodes",
    "edge": "Label edges",
    "link": "Predict links",
    "graph": "Label graphs",
    "cluster": "Find clusters",
}
TARGETS = {"class": "A class", "number": "A number"}
EDGE_HEADS = {"dot": "Dot product", "concat": "Concatenation + linear", "bilinear": "Bilinear, k-way"}
SPLITS = {"transductive": "Transductive", "inductive": "Inductive"}
POOLS = {"mean": "Mean", "max": "Max", "sum": "Sum", "diffpool": "DiffPool"}

CLUSTERS = Need("task=cluster, or task=graph with pool=diffpool", lambda e: e.has_clusters)
PAIRS = Need("task=edge or task=link", lambda e: e.level == "edge")
LABELLED = Need("a task with labels", lambda e: e.task in ("node", "edge", "graph"))
GRAPHS = Need("task=graph", lambda e: e.level == "graph")
HOLDS_OUT = Need("a task that holds something out for scoring", lambda e: e.task != "cluster")
HELD_OUT = Shown("task", HOLDS_OUT)


class TaskSettings(Settings):
    task: Literal["node", "edge", "link", "graph", "cluster"] = setting(
        "node", "Task", "What the model is trained to predict.", Shown("main", labels=TASKS)
    )
    target: Literal["class", "number"] = setting(
        "class", "Target", "Classification or regression.", Shown("task", LABELLED, TARGETS)
    )
    edge_head: Literal["dot", "concat", "bilinear"] = setting(
        "dot", "Edge head", "How the embeddings of two nodes become a score.", Shown("task", PAIRS, EDGE_HEADS)
    )
    embedding: int = setting(
        16, "Embedding", "Numbers that each node gives to the edge head.", Shown("task", PAIRS), 1, 256
    )
    pool: Literal["mean", "max", "sum", "diffpool"] = setting(
        "mean", "Pooling", "How a graph's nodes become one vector.", Shown("main", GRAPHS, POOLS)
    )
    clusters: int = setting(4, "Clusters", "DiffPool's clusters at the first level.", Shown("main", CLUSTERS), 2, 64)
    levels: int = setting(
        1,
        "Levels",
        "DiffPool levels; each has half the clusters of the one before.",
        Shown("task", Need("task=graph with pool=diffpool", lambda e: e.level == "graph" and e.has_clusters)),
        1,
        3,
    )
    link_loss: float = setting(
        1.0, "Link loss", "Weight of the loss that keeps clusters connected.", Shown("task", CLUSTERS), 0, 10
    )
    entropy_loss: float = setting(
        0.1,
        "Entropy loss",
        "Weight of the loss that makes clusters crisp. It starts half way through training.",
        Shown("task", CLUSTERS),
        0,
        10,
    )
    split: Literal["transductive", "inductive"] = setting(
        "transductive",
        "Split",
        "Transductive hides labels only; inductive cuts the graph into three separate ones.",
        Shown("task", Need("task=node, edge or link", lambda e: e.task in ("node", "edge", "link")), SPLITS),
    )
    own_split: bool = setting(
        True,
        "Own split",
        "Use the graph's own split, where it has one.",
        Shown("task", Need("task=node and folds=0", lambda e: e.task == "node" and not e.folds)),
    )
    val_share: float = setting(0.2, "Validation share", "The share kept for choosing the epoch.", HELD_OUT, 0, 0.9)
    test_share: float = setting(
        0.2,
        "Test share",
        "The share kept for the final score.",
        Shown("task", Need(f"folds=0 and {HOLDS_OUT.text}", lambda e: HOLDS_OUT.holds(e) and not e.folds)),
        0,
        0.9,
    )
    supervision_share: float = setting(
        0.0,
        "Supervision only",
        "Training edges that are targets but carry no messages. At 0 every training edge does both.",
        Shown("task", Need("task=link", lambda e: e.task == "link")),
        0,
        0.9,
    )
    folds: int = setting(
        0, "Folds", "Cross-validation: one of this many parts is the test set. 0 is off.", HELD_OUT, 0, 20
    )
    fold: int = setting(
        1,
        "Test fold",
        "Which part that is.",
        Shown("task", Need(f"folds and {HOLDS_OUT.text}", lambda e: HOLDS_OUT.holds(e) and e.folds > 0)),
        1,
        20,
    )
    split_seed: int = setting(0, "Split seed", "Decides who falls on which side.", HELD_OUT, 0, 2**31 - 1)

    @property
    def level(self) -> Literal["node", "edge", "graph"]:
        """What gets a score. A link's candidates count as edges."""
        return "graph" if self.task == "graph" else "edge" if self.task in ("edge", "link") else "node"

    @property
    def has_clusters(self) -> bool:
        return self.task == "cluster" or (self.task == "graph" and self.pool == "diffpool")

    @model_validator(mode="after")
    def _task_fits(self) -> Self:
        if self.folds == 1:
            raise ValueError("folds=1 leaves nothing to train on. Use 2 or more, or 0 for a single split.")
        if self.folds and self.fold > self.folds:
            raise ValueError(f"There is no fold {self.fold} among {self.folds} folds.")
        if self.val_share + (1 / self.folds if self.folds else self.test_share) >= 1:
            raise ValueError("val_share and the test share leave nothing to train on. Lower one of them.")
        if self.pool == "diffpool" and self.task not in ("graph", "cluster"):
            raise ValueError("pool=diffpool needs a collection and task=graph. On one graph, use task=cluster.")
        if self.task == "graph" and self.split == "transductive":
            raise ValueError("task=graph needs split=inductive: held-out graphs are always separate graphs.")
        if self.target == "number" and not LABELLED.holds(self):
            raise ValueError(f"target=number needs task=node, edge or graph; task={self.task} has no labels.")
        return self

    @model_validator(mode="before")
    @classmethod
    def _graphs_are_separate(cls, settings: Any) -> Any:
        return {"split": "inductive", **settings} if settings.get("task") == "graph" else settings


def task_defaults(chosen: dict[str, Any]) -> dict[str, Any]:
    """Defaults that suit the chosen task."""
    task, cut = chosen.get("task"), chosen.get("split") == "inductive"
    if task == "cluster":
        return {"features": "one-hot", "hidden": 32, "norm": "batch", "weight_decay": 0.0, "epochs": 100}
    if task == "graph":
        return {"hidden": 32, "weight_decay": 0.0, "split": "inductive"}
    if task in ("edge", "link"):
        share = 0.3 if cut else 0.2 if task == "edge" else 0.1  # a share s of the nodes keeps s² of the edges
        pairs = {"hidden": 32, "after": 0, "weight_decay": 0.0, "val_share": share, "test_share": share}
        return pairs | ({"layer": "sage"} if task == "edge" else {})  # SAGE keeps the two ends of an edge apart
    return {}
