"""What the visitor has chosen on the Attention page, and where its slower work is done."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from markupsafe import Markup

from explorer.analysis.ablation import Outcome, Scores, heads_of, one_by_one, outcome, pass_seconds, yardstick
from explorer.analysis.attention import Attention, Changes, Head, by_layer
from explorer.analysis.predictions import METRICS, score_text
from explorer.app.board import html
from explorer.app.moment import Moment
from explorer.experiment.model import ATTENTION
from explorer.training.run import Metrics

T = TypeVar("T")
BLINK, WHILE_PLAYING, UNASKED = 0.08, 0.4, 6.0  # seconds of work: in the frame; beside training; without a click
TOGETHER = 8  # up to this many heads, all the layers are on show at once


def name_of(head: Head) -> str:
    return "{}.{}".format(*head)


class Focus:
    def __init__(self, moment: Moment) -> None:
        self.moment, self.view, self.graph, self.node = moment, moment.view, moment.graph, moment.node
        self.attends, self.depth = moment.experiment.layer in ATTENTION, moment.experiment.depth
        self.heads = heads_of(self.view)
        layer = moment.choice("layer", "Layer", range(1, self.depth + 1), "Which layer to show")
        self.in_layer = tuple(head for head in self.heads if head[0] == layer.value)
        head = moment.choice("attention-head", "Head", [head for _, head in self.in_layer], "Which head to enlarge")
        self.layer, self.head, self.column = layer.value, (layer.value, head.value), head.value - 1
        self.pickers = [*[layer] * (self.depth > 1), *[head] * (len(self.in_layer) > 1)]
        self.shown = self.heads if len(self.heads) <= TOGETHER else self.in_layer
        self.changes = Changes(self._read("off"), self._read("even")) if self.attends else Changes()
        self.pick = moment.on("attention-pick", self._pick)

    @cached_property
    def layers(self) -> dict[int, Attention]:
        """Those of the heads on show, with the visitor's changes."""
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

    def switch(self, way: str, head: Head | None) -> Markup:
        """A tick box: "On", or "Even". None stands for every head."""
        group = frozenset(self.heads if head is None else [head])
        applies = group <= getattr(self.changes, way)

        def flip(ticked: str) -> None:
            now = self._read(way)
            self._write(way, now | group if (ticked == "true") == (way == "even") else now - group)

        key = self.moment.on(f"attention-{way} {name_of(head) if head else 'all'}", flip)
        label = f"{self.title(head) if head else 'Every head'} {'on' if way == 'off' else 'even'}"
        help = "Untick to silence it" if way == "off" else "Give every sender the same weight"
        box = '<input type="checkbox" data-send="{}" aria-label="{}" title="{}"{}>'
        return html(box, key, label, help, " checked" * (applies == (way == "even")))

    def restore(self) -> None:
        for way in ("off", "even"):
            self._write(way, frozenset())

    @property
    def measure(self) -> str:
        """What `score` gives, as in "test accuracy"."""
        split, metric = (yardstick(self.view.metrics) or ("score",))[0], self.moment.run.metric
        if metric is None or split not in ("test", "val", "train"):
            return split.replace("_", " ")
        split = {"val": "validation", "train": "training"}.get(split, split)
        return f"{split} {metric if metric == 'accuracy' else METRICS[metric]}"

    def score(self, metrics: Metrics | None) -> str:
        if metrics is None:
            return "…"
        names = yardstick(metrics)
        return score_text(self.moment.run.metric, metrics[names[0]]) if names else "–"

    def outcome(self, changes: Changes) -> Outcome | None:
        return self._work(2, outcome, changes)

    def one_by_one(self, heads: tuple[Head, ...], *ways: str) -> tuple[Scores, Any]:
        """The scores, as far as they are known, and what to say or offer where they are not being worked out."""
        moment, passes = self.moment, (len(heads) + 1) * len(ways)
        seconds, about = passes * self._seconds, (moment.run, moment.epoch, heads, ways)
        if seconds > WHILE_PLAYING and moment.visit.playhead.playing:
            return {}, "Pause to score each head."
        if seconds > UNASKED and moment.visit.state.get("attention-asked") != about:
            return {}, moment.button(
                "attention-rank",
                "Score each head",
                lambda: moment.visit.state.update({"attention-asked": about}),
                f"Runs the model {passes} times, which takes a while",
            )
        return self._work(passes, one_by_one, heads, ways) or {}, ""

    @cached_property
    def _seconds(self) -> float:
        return pass_seconds(self.view, self.view.task.graph, self.depth)

    def _work(self, passes: int, function: Callable[..., T], *args: Any) -> T | None:
        if passes * self._seconds <= BLINK:
            return function(self.view, *args)
        return self.moment.background(function, *args)

    def _pick(self, text: str) -> None:
        layer, _, head = text.partition(".")
        controls = self.moment.visit.controls
        controls.update({"layer": layer, "attention-head": head})
        if controls.get("attention-view") == "layers":
            del controls["attention-view"]

    def _read(self, way: str) -> frozenset[Head]:
        """A link lists heads, as in "1.2,2.1"; after "all", it lists the exceptions."""
        names = set(self.moment.visit.controls.get(f"attention-{way}", "").split(","))
        return frozenset(head for head in self.heads if (name_of(head) in names) != ("all" in names))

    def _write(self, way: str, heads: frozenset[Head]) -> None:
        others, controls = set(self.heads) - heads, self.moment.visit.controls
        mostly = not others or len(heads) > len(others) + TOGETHER
        controls[f"attention-{way}"] = ",".join(["all"] * mostly + [*map(name_of, sorted(others if mostly else heads))])
        if not heads:
            del controls[f"attention-{way}"]
