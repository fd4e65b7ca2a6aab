"""Settings of what is predicted, and of what the model may see."""

from typing import Any, Literal, Self

from pydantic import model_validator

from explorer.experiment.fields import Settings, Shown, setting

TASKS = {"node": "Classify nodes", "graph": "Classify graphs", "cluster": "Find clusters"}
POOLS = {"mean": "Mean", "max": "Max", "sum": "Sum", "diffpool": "DiffPool"}


def _clusters(settings: "TaskSettings") -> bool:
    return settings.has_clusters


class TaskSettings(Settings):
    task: Literal["node", "graph", "cluster"] = setting(
        "node", "Task", "What the model is trained to predict.", Shown("main", labels=TASKS)
    )
    pool: Literal["mean", "max", "sum", "diffpool"] = setting(
        "mean", "Pooling", "How a graph's nodes become one vector.", Shown("main", lambda e: e.task == "graph", POOLS)
    )
    clusters: int = setting(4, "Clusters", "DiffPool's clusters at the first level.", Shown("main", _clusters), 2, 64)
    levels: int = setting(
        1,
        "Levels",
        "DiffPool levels; each has half the clusters of the one before.",
        Shown("task", lambda e: e.task == "graph" and e.pool == "diffpool"),
        1,
        3,
    )
    link_loss: float = setting(
        1.0, "Link loss", "Weight of the loss that keeps clusters connected.", Shown("task", _clusters), 0, 10
    )
    entropy_loss: float = setting(
        0.1,
        "Entropy loss",
        "Weight of the loss that makes clusters crisp. It starts half way through training.",
        Shown("task", _clusters),
        0,
        10,
    )
    own_split: bool = setting(True, "Own split", "Use the graph's own split, where it has one.", Shown("task"))
    val_share: float = setting(0.2, "Validation share", "Labels kept for choosing the epoch.", Shown("task"), 0, 0.9)
    test_share: float = setting(0.2, "Test share", "Labels kept for the final score.", Shown("task"), 0, 0.9)
    split_seed: int = setting(0, "Split seed", "Decides who falls on which side.", Shown("task"), 0, 2**31 - 1)

    @property
    def has_clusters(self) -> bool:
        return self.task == "cluster" or (self.task == "graph" and self.pool == "diffpool")

    @model_validator(mode="after")
    def _task_fits(self) -> Self:
        if self.val_share + self.test_share >= 1:
            raise ValueError("val_share and test_share leave nothing to train on. Lower one of them.")
        if self.pool == "diffpool" and self.task not in ("graph", "cluster"):
            raise ValueError("pool=diffpool needs a collection and task=graph. On one graph, use task=cluster.")
        return self


def task_defaults(chosen: dict[str, Any]) -> dict[str, Any]:
    """Defaults that suit the chosen task."""
    if chosen.get("task") == "cluster":
        return {"features": "one-hot", "hidden": 32, "weight_decay": 0.0, "epochs": 200}
    if chosen.get("task") == "graph":
        return {"hidden": 32, "weight_decay": 0.0}
    return {}
