"""A lesson as data. Nothing in one is ever executed: a claim is matched against a pattern, and looked up."""

import hashlib
import json
import operator
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.experiments.reconcile import reconcile
from explorer.graphs.fingerprint import fingerprint
from explorer.graphs.graph import Graph
from explorer.lessons.prose import MATHS

SCORE = "score"  # written as the pages write a score
NUMBER = "number"  # written as the pages write a loss
SHARE = ".0%"
COUNT = ",.0f"


class Measure(NamedTuple):
    caption: str  # what the number counts, to stand before it
    style: str
    of_node: bool = False  # it is about the selected node


MEASURES = {
    "train": Measure("training score", SCORE),
    "val": Measure("validation score", SCORE),
    "test": Measure("test score", SCORE),
    "untrained": Measure("test score at epoch 0", SCORE),
    "new_graph": Measure("score on a new graph", SCORE),
    "made_even": Measure("test score with even heads", SCORE),
    "epoch": Measure("epoch", COUNT),
    "loss": Measure("training loss", NUMBER),
    "first_loss": Measure("training loss at epoch 0", NUMBER),
    "spread": Measure("error of guessing the mean", NUMBER),
    "parameters": Measure("parameters", COUNT),
    "nodes": Measure("all nodes", COUNT),
    "edges": Measure("all edges", COUNT),
    "kept_edges": Measure("edges kept", COUNT),
    "cut_edges": Measure("edges cut", COUNT),
    "entropy": Measure("lowest entropy", ".2f"),
    "planted": Measure("weight on planted senders", SHARE),
    "planted_head": Measure("head", COUNT),
    "looks": Measure("hops that attention looks", ".1f"),
    "even_looks": Measure("hops that even attention looks", ".1f"),
    "messages": Measure("messages in the first layer", COUNT),
    "degree": Measure("neighbours", COUNT, of_node=True),
    "field": Measure("nodes heard", COUNT, of_node=True),
    "farthest": Measure("hops to the farthest node", COUNT, of_node=True),
    "outside": Measure("influence from outside", SHARE, of_node=True),
    "last_hop": Measure("influence from the outer ring", SHARE, of_node=True),
    "own_effect": Measure("movement", ".2g", of_node=True),
    "order_effect": Measure("movement", ".2g", of_node=True),
    "overlap": Measure("usual overlap", SHARE),
    "cosine": Measure("mean cosine", "z.2f"),
    "within": Measure("cosine within a class", "z.2f"),
    "between": Measure("cosine between classes", "z.2f"),
    "distinct": Measure("different embeddings", COUNT),
    "multiple": Measure("smaller number over larger", "z.2f"),
    "nmi": Measure("NMI", ".2f"),
    "modularity": Measure("modularity", ".2f"),
    "attention_fall": Measure("fall without attention's edges", SHARE),
    "occlusion_fall": Measure("fall without occlusion's edges", SHARE),
    "random_fall": Measure("fall without random edges", SHARE),
    "found": Measure("AUC of the planted edges", ".2f"),
    "found_untrained": Measure("AUC with random weights", ".2f"),
    "found_nearest": Measure("AUC of nearest edges first", ".2f"),
}
NAME = r"(?:[a-z]\w*\.)?[a-z]\w*"  # a measure of the step's own run, or run.measure
_PLACEHOLDER = re.compile(rf"(?<![_^])\{{({NAME})\}}")
_NUMBER = r"\d*\.?\d+"
_CLAIM = re.compile(rf"({NAME})(<=|>=|==|<|>)(?:(-?{_NUMBER})|(?:({_NUMBER})\*)?({NAME})([+-]{_NUMBER})?)")
_COMPARE = {"<": operator.lt, "<=": operator.le, "==": operator.eq, ">=": operator.ge, ">": operator.gt}

Value = bool | int | float | str


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Source(_Table):
    """A gallery name or a recipe; or a file beside the lesson, with the choices that `load_graph` takes."""

    graph: str = ""
    nodes: str | None = None
    label: str | None = None
    read_as: str | None = None
    ends: tuple[str, ...] | None = None
    weight: str | None = None
    features: tuple[str, ...] | None = None
    edge_features: tuple[str, ...] | None = None
    no_label: tuple[str, ...] | None = None
    exact_names: bool = False


class Front(Source):
    title: str
    summary: str = ""
    formula: str = ""  # on the lesson's card
    graph: str = "karate"
    settings: dict[str, Value | list[str]] = {}


class Place(_Table):
    page: str | None = None
    show: dict[str, Value] = {}  # the page's controls, named as in a link

    @property
    def controls(self) -> dict[str, str]:
        return {key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in self.show.items()}


class Setup(Place, Source):
    preset: str | None = None
    settings: dict[str, Value | list[str]] = {}
    node: int | None = Field(None, ge=0)
    train: bool = True  # otherwise the step is about the untrained model
    open: bool = False  # the student answers in their own words
    then: Place = Place()  # where to go once the student has predicted
    runs: dict[str, dict[str, Value | list[str]]] = {}  # companions: the same experiment, but for these settings
    claims: dict[str, str] = {}


def short_hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _in_maths(found: re.Match[str]) -> bool:
    return any(maths.start() < found.start() < maths.end() for maths in MATHS.finditer(found.string))


def _is_placeholder(found: re.Match[str]) -> bool:
    """Inside $…$, braces belong to the maths unless they hold the name of a measure."""
    return found[1].rpartition(".")[2] in MEASURES or not _in_maths(found)


def placeholders(text: str) -> list[str]:
    """The names of the numbers that this text quotes."""
    return [found[1] for found in _PLACEHOLDER.finditer(text) if _is_placeholder(found)]


def filled(text: str, number: Callable[[str], str]) -> str:
    """The text with each placeholder's number in its place, in bold where Markdown applies."""

    def fill(found: re.Match[str]) -> str:
        if not _is_placeholder(found):
            return found[0]
        return number(found[1]) if _in_maths(found) else f"**{number(found[1])}**"

    return _PLACEHOLDER.sub(fill, text)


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
    options: tuple[str, ...]  # none for an open question
    right: tuple[int, ...]  # among the options; any one of them is accepted
    explanation: str
    claims: tuple[Claim, ...]
    graph: Graph | None = None  # if it comes from a file

    @cached_property
    def id(self) -> str:
        """Names what is asked, and of which experiment. The title, the ticks and the answers' order may change."""
        setup = self.setup
        graph = setup.graph if self.graph is None else fingerprint(self.graph)
        asked = [_tidy(self.text), _tidy(self.question), *sorted(map(_tidy, self.options))]
        return short_hash([asked, graph, setup.preset, setup.settings, setup.node])

    @property
    def names(self) -> list[str]:
        """Every number that the explanation and the claims refer to."""
        return [*placeholders(self.explanation), *(name for claim in self.claims for name in claim.names)]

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

    @cached_property
    def ids(self) -> list[str]:
        """What each step's answer is kept under. Steps that ask the very same are told apart by title and turn."""
        asked = [step.id for step in self.steps]
        titled = [(step.id, step.title) for step in self.steps]
        return [
            id if asked.count(id) == 1 else short_hash([titled[at], titled[:at].count(titled[at])])
            for at, id in enumerate(asked)
        ]
