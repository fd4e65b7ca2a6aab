"""What the visitor has chosen on the Attention page, and where its slower work is done."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from markupsafe import Markup

from explorer.analysis.attention.ablation import Outcome, Scores, heads_of, one_by_one, outcome, pass_seconds, yardstick
from explorer.analysis.attention.weights import Attention, Changes, Head, by_layer
from explorer.analysis.predictions import METRICS, score_text
from explorer.app.pages.stepping import layer_key
from explorer.app.session.owners import Owner, State
from explorer.app.ui.board import html
from explorer.app.ui.context import PageContext
from explorer.experiment.model import ATTENTION
from explorer.training.run import Metrics

T = TypeVar("T")
BLINK = 0.08  # seconds of work that are done while the page draws
WHILE_PLAYING = 0.4  # longer work waits for a pause
UNASKED = 6.0  # longer work waits for a click
LAYER, HEAD = "attention-layer", "attention-head"  # the pickers' keys
TOGETHER = 8  # up to this many heads, all the layers are on show at once


@dataclass
class _Asked(State):
    """The slow scoring of heads that the visitor has clicked for."""

    owner = Owner.MODEL
    about: tuple[Any, ...] = ()


def name_of(head: Head) -> str:
    return "{}.{}".format(*head)


def choose(context: PageContext, name: str) -> None:
    """Set the page's pickers to the head with this name, such as "2.1"."""
    layer, _, head = name.partition(".")
    context.visit.controls.update({LAYER: layer, HEAD: head})


class Focus:
    """The chosen layer, head and node, and the heads that are switched off or made even."""

    def __init__(self, context: PageContext) -> None:
        self.context = context
        self.view = context.view
        self.graph = context.graph
        self.node = context.node
        self.attends = context.experiment.layer in ATTENTION
        self.depth = context.experiment.depth
        self.heads = heads_of(self.view)
        layer = context.choice(layer_key(context, LAYER), "Layer", range(1, self.depth + 1), "Which layer to show")
        self.layer = layer.value
        self.in_layer = tuple(head for head in self.heads if head[0] == self.layer)
        head = context.choice(HEAD, "Head", [head for _, head in self.in_layer], "Which head to enlarge")
        self.head = self.layer, head.value
        self.column = head.value - 1
        self.pickers = [picker for picker, count in ((layer, self.depth), (head, len(self.in_layer))) if count > 1]
        self.shown = self.heads if len(self.heads) <= TOGETHER else self.in_layer
        self.changes = Changes(self._read("off"), self._read("even")) if self.attends else Changes()
        self.pick = context.on("attention-pick", self._pick)

    @cached_property
    def layers(self) -> dict[int, Attention]:
        """The attention of the layers whose heads are shown, with the visitor's changes."""
        return by_layer(self.view, self.changes, range(self.shown[0][0], self.shown[-1][0] + 1))

    @cached_property
    def every_layer(self) -> dict[int, Attention]:
        return by_layer(self.view, self.changes, range(1, self.depth + 1))

    @property
    def attention(self) -> Attention:
        return self.layers[self.layer]

    def title(self, head: Head) -> str:
        if not self.attends:
            return f"Layer {head[0]}"
        return f"Head {head[1]}" if self.depth == 1 else f"Layer {head[0]}, head {head[1]}"

    @property
    def all_layers(self) -> str:
        """The words to follow "every head", so that nobody takes it for the heads of the chosen layer."""
        if self.depth == 1:
            return ""
        return " of both layers" if self.depth == 2 else f" of all {self.depth} layers"

    def switch(self, way: str, head: Head | None) -> Markup:
        """A tick box: "On", or "Even". None stands for every head."""
        group = frozenset(self.heads if head is None else [head])
        applies = group <= getattr(self.changes, way)

        def flip(ticked: str) -> None:
            now = self._read(way)
            self._write(way, now | group if (ticked == "true") == (way == "even") else now - group)

        key = self.context.on(f"attention-{way} {name_of(head) if head else 'all'}", flip)
        label = f"{self.title(head) if head else 'Every head'} {'on' if way == 'off' else 'even'}"
        help = "Untick to silence it" if way == "off" else "Give every sender the same weight"
        box = '<input type="checkbox" data-send="{}" aria-label="{}" title="{}"{}>'
        return html(box, key, label, help, " checked" if applies == (way == "even") else "")

    def restore(self) -> None:
        for way in ("off", "even"):
            self._write(way, frozenset())

    @property
    def measure(self) -> str:
        """What `score` gives, as in "test accuracy"."""
        split = (yardstick(self.view.metrics) or ("score",))[0]
        metric = self.context.run.metric
        if metric is None or split not in ("test", "val", "train"):
            return split.replace("_", " ")
        split = {"val": "validation", "train": "training"}.get(split, split)
        return f"{split} {metric if metric == 'accuracy' else METRICS[metric]}"

    def score(self, metrics: Metrics | None) -> str:
        if metrics is None:
            return "…"
        names = yardstick(metrics)
        return score_text(self.context.run.metric, metrics[names[0]]) if names else "–"

    def outcome(self, changes: Changes) -> Outcome | None:
        return self._work(2, outcome, changes)

    def one_by_one(self, heads: tuple[Head, ...], *ways: str) -> tuple[Scores, Any]:
        """The scores with each head changed alone. If they must wait, no scores and a sentence or a button."""
        context = self.context
        passes = (len(heads) + 1) * len(ways)
        seconds = passes * self._seconds
        about = context.run, context.epoch, heads, ways
        if seconds > WHILE_PLAYING and context.visit.playhead.playing:
            return {}, "Pause to score each head."
        asked = context.visit.kept(_Asked)
        if seconds > UNASKED and asked.about != about:
            return {}, context.button(
                "attention-rank",
                "Score each head",
                lambda: setattr(asked, "about", about),
                f"Runs the model {passes} times, which takes a while",
            )
        return self._work(passes, one_by_one, heads, ways) or {}, ""

    @cached_property
    def _seconds(self) -> float:
        return pass_seconds(self.view, self.view.task.graph, self.depth)

    def _work(self, passes: int, function: Callable[..., T], *args: Any) -> T | None:
        if passes * self._seconds <= BLINK:
            return function(self.view, *args)
        return self.context.background(function, *args)

    def _pick(self, text: str) -> None:
        choose(self.context, text)
        controls = self.context.visit.controls
        if controls.get("attention-view") == "layers":
            del controls["attention-view"]

    def _read(self, way: str) -> frozenset[Head]:
        """A link lists heads, as in "1.2,2.1"; after "all", it lists the exceptions."""
        key = f"attention-{way}"
        names = set(self.context.visit.controls.get(key, "").split(","))
        known = {"all", *map(name_of, self.heads)}
        self.context.check(key, "", names <= known, f"heads from 1.1 to {name_of(self.heads[-1])}, with commas")
        return frozenset(head for head in self.heads if (name_of(head) in names) != ("all" in names))

    def _write(self, way: str, heads: frozenset[Head]) -> None:
        controls = self.context.visit.controls
        others = set(self.heads) - heads
        if not others or len(heads) > len(others) + TOGETHER:
            controls[f"attention-{way}"] = ",".join(["all", *map(name_of, sorted(others))])
        else:
            controls[f"attention-{way}"] = ",".join(map(name_of, sorted(heads)))
        if not heads:
            del controls[f"attention-{way}"]
