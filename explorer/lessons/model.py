"""A lesson as data. Nothing in one is ever executed: a claim is matched against a pattern, and looked up."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.fitting import experiment_for
from explorer.graphs.graph import Graph
from explorer.graphs.reconcile import reconcile

SCORE = "score"  # a percentage where the metric is accuracy
MEASURES = {
    **dict.fromkeys(("train", "val", "test", "untrained", "new_graph", "made_even"), SCORE),
    **dict.fromkeys(("planted", "overlap", "outside", "last_hop"), ".0%"),
    **dict.fromkeys(("loss", "first_loss", "spread", "cosine", "entropy", "nmi", "modularity"), ".2f"),
    **dict.fromkeys(("own_effect", "order_effect"), ".3g"),
    **dict.fromkeys(("epoch", "parameters", "nodes", "edges", "kept_edges", "field", "farthest", "distinct"), ",.0f"),
}
NAME = r"(?:[a-z]\w*\.)?[a-z]\w*"  # a measure of the step's own run, or run.measure
PLACEHOLDER = re.compile(rf"(?<!_)\{{({NAME})\}}")
_NUMBER = r"\d*\.?\d+"
_CLAIM = re.compile(rf"({NAME})(<=|>=|==|<|>)(?:(-?{_NUMBER})|(?:({_NUMBER})\*)?({NAME})([+-]{_NUMBER})?)")
_COMPARE = {"<": operator.lt, "<=": operator.le, "==": operator.eq, ">=": operator.ge, ">": operator.gt}

Value = bool | int | float | str
Page = Literal[
    "playground",
    "graph",
    "layer",
    "attention",
    "receptive-field",
    "over-smoothing",
    "pooling",
    "tasks",
    "relations",
    "compare",
]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Front(_Table):
    title: str
    summary: str = ""
    formula: str = ""  # on the lesson's card
    graph: str = "karate"
    settings: dict[str, Value | list[str]] = {}


class Place(_Table):
    page: Page | None = None
    show: dict[str, Value] = {}  # the page's controls, named as in a link

    @property
    def controls(self) -> dict[str, str]:
        return {key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in self.show.items()}


class Setup(Place):
    graph: str = ""
    preset: str | None = None
    settings: dict[str, Value | list[str]] = {}
    node: int | None = Field(None, ge=0)
    train: bool = True  # otherwise the step is about the untrained model
    then: Place = Place()  # where to go once the student has predicted
    runs: dict[str, dict[str, Value | list[str]]] = {}  # companions: the same experiment, but for these settings
    claims: dict[str, str] = {}


@dataclass(frozen=True)
class Claim:
    """`left sign factor * right + offset`."""

    says: str
    left: str
    sign: str
    factor: float
    right: str | None
    offset: float

    @property
    def names(self) -> list[str]:
        return [self.left, *filter(None, [self.right])]

    def holds(self, value: Callable[[str], float]) -> bool:
        bound = self.offset + (self.factor * value(self.right) if self.right else 0)
        return bool(_COMPARE[self.sign](value(self.left), bound))


def claim_from(says: str, text: str) -> Claim:
    if not (found := _CLAIM.fullmatch("".join(text.split()))):
        raise Refusal(f"{text!r} is not a comparison such as 'test > 0.9' or 'test >= 2 * other.test + 0.1'.")
    left, sign, number, factor, right, offset = found.groups()
    return Claim(says, left, sign, float(factor or 1), right, float(number or offset or 0))


@dataclass(frozen=True, eq=False)
class Step:
    title: str
    setup: Setup
    text: str
    question: str
    options: tuple[str, ...]
    expected: int  # among the options
    explanation: str
    claims: tuple[Claim, ...]

    @property
    def names(self) -> list[str]:
        """Every number that the explanation and the claims refer to."""
        return [*PLACEHOLDER.findall(self.explanation), *(name for claim in self.claims for name in claim.names)]

    def experiments(self, graph: Graph, settings: Mapping[str, Any], preset: str | None) -> dict[str, Experiment]:
        """The experiment with these settings under "", and its companions under their names."""
        companions = {
            name: experiment_for(graph, *reconcile(graph, dict(changes), dict(settings), preset))
            for name, changes in self.setup.runs.items()
        }
        return {"": experiment_for(graph, settings, preset), **companions}


@dataclass(frozen=True, eq=False)
class Lesson:
    name: str  # in links
    file: str
    front: Front
    steps: tuple[Step, ...]
