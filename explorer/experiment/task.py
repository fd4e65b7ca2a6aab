"""Settings of what is predicted, and of what the model may see."""

from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import model_validator

from explorer.experiment.fields import Need, Settings, Shown, one_of, setting
from explorer.experiment.metrics import METRIC_SPECS
from explorer.experiment.task_specs import NODE, TASK_SPECS, TaskSpec

if TYPE_CHECKING:
    TaskName = str
else:
    TaskName = Literal[*TASK_SPECS]

TASKS = {name: spec.title for name, spec in TASK_SPECS.items()}
TARGETS = {"class": "A class", "number": "A number"}
METRICS = {name: spec.title for name, spec in METRIC_SPECS.items() if spec.of_classes}
CLASS_WEIGHTS = {"none": "None", "balanced": "Balanced"}
EDGE_HEADS = {"dot": "Dot product", "concat": "Concatenation + linear", "bilinear": "Bilinear, k-way"}
SPLITS = {"transductive": "Transductive", "inductive": "Inductive"}
POOLS = {"mean": "Mean", "max": "Max", "sum": "Sum", "diffpool": "DiffPool"}

CLUSTERS = Need("task=cluster, or task=graph with pool=diffpool", lambda e: e.has_clusters)


def read_by_task(key: str) -> Need:
    """A setting that only some tasks read."""
    readers = [name for name, spec in TASK_SPECS.items() if key in spec.settings]
    return Need(one_of("task", readers), lambda e: e.task in readers)


def _beside_folds(key: str, folded: bool) -> Need:
    """The same, where it also counts only with cross-validation, or only without."""
    task = read_by_task(key)
    text = f"{'folds=2 or more' if folded else 'folds=0'}, and {task.text}"
    return Need(text, lambda e: task.holds(e) and bool(e.folds) == folded)


def _of_classes() -> Need:
    labelled = read_by_task("target")
    return Need(f"target=class, and {labelled.text}", lambda e: labelled.holds(e) and e.target == "class")


class TaskSettings(Settings):
    task: TaskName = setting(NODE.name, "Task", "What the model is trained to predict.", Shown("main", labels=TASKS))
    target: Literal["class", "number"] = setting(
        "class", "Target", "Classification or regression.", Shown("task", read_by_task("target"), TARGETS)
    )
    metric: Literal["accuracy", "balanced-accuracy", "macro-f1", "auc"] = setting(
        "accuracy",
        "Metric",
        "How classes are scored, and the best epoch chosen. Links are always scored by AUC, and numbers by RMSE.",
        Shown("task", _of_classes(), METRICS),
    )
    class_weights: Literal["none", "balanced"] = setting(
        "none",
        "Class weights",
        "Balanced makes each class count alike in the training loss, however rare it is.",
        Shown("task", _of_classes(), CLASS_WEIGHTS),
    )
    edge_head: Literal["dot", "concat", "bilinear"] = setting(
        "dot",
        "Edge head",
        "How the embeddings of two nodes become a score.",
        Shown("task", read_by_task("edge_head"), EDGE_HEADS),
    )
    embedding: int = setting(
        16,
        "Embedding",
        "Numbers that each node gives to the edge head.",
        Shown("task", read_by_task("embedding")),
        1,
        256,
    )
    pool: Literal["mean", "max", "sum", "diffpool"] = setting(
        "mean", "Pooling", "How a graph's nodes become one vector.", Shown("main", read_by_task("pool"), POOLS)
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
        Shown("task", read_by_task("split"), SPLITS),
    )
    own_split: bool = setting(
        True,
        "Own split",
        "Use the graph's own split, where it has one.",
        Shown("task", _beside_folds("own_split", folded=False)),
    )
    given_split: int = setting(
        1,
        "Given split",
        "Which of the graph's own splits to use, where it has several.",
        Shown("task", _beside_folds("given_split", folded=False)),
        1,
        100,
    )
    val_share: float = setting(
        0.2,
        "Validation share",
        "The share kept for choosing the epoch.",
        Shown("task", read_by_task("val_share")),
        0,
        0.9,
    )
    test_share: float = setting(
        0.2,
        "Test share",
        "The share kept for the final score.",
        Shown("task", _beside_folds("test_share", folded=False)),
        0,
        0.9,
    )
    supervision_share: float = setting(
        0.0,
        "Supervision only",
        "Training edges that are targets but carry no messages. At 0 every training edge does both.",
        Shown("task", read_by_task("supervision_share")),
        0,
        0.9,
    )
    folds: int = setting(
        0,
        "Folds",
        "Cross-validation: one of this many parts is the test set. 0 is off.",
        Shown("task", read_by_task("folds")),
        0,
        20,
    )
    fold: int = setting(
        1,
        "Test fold",
        "Which part that is.",
        Shown("task", _beside_folds("fold", folded=True)),
        1,
        20,
    )
    split_seed: int = setting(
        0, "Split seed", "Decides who falls on which side.", Shown("task", read_by_task("split_seed")), 0, 2**31 - 1
    )
    repeats: int = setting(
        1,
        "Repeats",
        "Runs to average. They differ in the graph's own split if it has several, else in fold, else in seed.",
        Shown("task", read_by_task("repeats")),
        1,
        100,
    )

    @property
    def task_spec(self) -> TaskSpec:
        return TASK_SPECS[self.task]

    @property
    def level(self) -> Literal["node", "edge", "graph"]:
        """What gets a score. A link's candidates count as edges."""
        return self.task_spec.level

    @property
    def has_clusters(self) -> bool:
        return self.task_spec.finds_clusters or (self.level == "graph" and self.pool == "diffpool")

    @model_validator(mode="after")
    def _task_fits(self) -> Self:
        if self.folds == 1:
            raise ValueError("folds=1 leaves nothing to train on. Use 2 or more, or 0 for a single split.")
        if self.folds and self.fold > self.folds:
            raise ValueError(f"There is no fold {self.fold} among {self.folds} folds.")
        if self.val_share + (1 / self.folds if self.folds else self.test_share) >= 1:
            raise ValueError("val_share and the test share leave nothing to train on. Lower one of them.")
        if self.pool == "diffpool" and not self.has_clusters:
            raise ValueError("pool=diffpool needs a collection and task=graph. On one graph, use task=cluster.")
        if self.level == "graph" and self.split == "transductive":
            raise ValueError("task=graph needs split=inductive: held-out graphs are always separate graphs.")
        if self.target == "number" and not self.task_spec.labelled:
            raise ValueError(f"target=number needs task=node, edge or graph; task={self.task} has no labels.")
        return self

    @model_validator(mode="before")
    @classmethod
    def _graphs_are_separate(cls, settings: Any) -> Any:
        spec = TASK_SPECS.get(str(settings.get("task")))
        return {"split": "inductive", **settings} if spec and spec.level == "graph" else settings


def task_defaults(chosen: dict[str, Any]) -> dict[str, Any]:
    """Defaults that suit the chosen task."""
    if (spec := TASK_SPECS.get(str(chosen.get("task")))) is None:
        return {}
    return {**spec.defaults, **(spec.inductive_defaults if chosen.get("split") == "inductive" else {})}
