"""What the visitor has chosen on the Attention page, and the numbers that follow from it."""

from functools import cached_property
from typing import Any, NamedTuple

from markupsafe import Markup

from explorer.analysis.attention.ablation import Ablation, Scores, ablate, one_by_one, one_by_one_at, yardstick
from explorer.analysis.attention.verdicts import Summary, summaries
from explorer.analysis.attention.weights import Attention, Changes, Head, by_layer, heads_of, layers_with
from explorer.analysis.predictions import score_text
from explorer.app.lenses.attention.events import (
    HEAD,
    LAYER,
    AskForScores,
    PickHead,
    ScoringAsked,
    Switch,
    heads_in,
    name_of,
)
from explorer.app.lenses.attention.redrawn import Redrawn
from explorer.app.lenses.stepping import layer_key
from explorer.app.ui.board import html
from explorer.app.ui.context import PageContext
from explorer.app.ui.work import INLINE_SECONDS
from explorer.experiment.metrics import METRIC_SPECS
from explorer.inspection.seam import Offer
from explorer.training.run import Metrics

WHILE_PLAYING = 0.4  # seconds; longer work waits for a pause
RESCORED = 10  # times in a run that is playing, single heads are scored
UNASKED = 6.0  # longer work waits for a click
TOGETHER = 8  # up to this many heads, all the layers are on show at once
SPLITS = {"test": "test", "val": "validation", "train": "training"}


class Scored(NamedTuple):
    scores: Scores
    aside: Any = ""  # if there are no scores yet, a sentence or a button
    earlier_epoch: int | None = None  # the epoch that they are of, if playing has left them behind


class Focus:
    """The chosen layer, head and node, and the heads that are switched off or made even.

    A layer that passes messages without attention counts as one fixed head, which is shown and cannot be changed.
    """

    def __init__(self, context: PageContext) -> None:
        self.context = context
        self.view = context.view
        self.info = context.view.info
        self.graph = context.graph
        self.node = context.node
        self.numbers = layers_with(self.view, Offer.MESSAGES)
        self.depth = len(self.numbers)
        self.heads = heads_of(self.view, Offer.MESSAGES)
        self.learnt = heads_of(self.view)
        self.editable = self.info.offers(Offer.ATTENTION, Offer.EDITS)

        first = (self.learnt or self.heads)[0][0]
        layer = context.choice(layer_key(context, LAYER), "Layer", self.numbers, "Which layer to show", first)
        self.layer = layer.value
        self.attends = self.info.layer(self.layer).attends
        self.in_layer = tuple(head for head in self.heads if head[0] == self.layer)
        head = context.choice(HEAD, "Head", [head for _, head in self.in_layer], "Which head to enlarge")
        self.head = self.layer, head.value
        self.column = head.value - 1
        self.pickers = [picker for picker in (layer, head) if picker.choices > 1]
        self.shown = self.heads if len(self.heads) <= TOGETHER else self.in_layer
        self.shown_layers = tuple(dict.fromkeys(layer for layer, _ in self.shown))
        self.changes = Changes(self._read("off"), self._read("even")) if self.editable else Changes()
        self.pick = context.on("attention-pick", PickHead())
        self.redrawn = Redrawn(context)

    @cached_property
    def layers(self) -> dict[int, Attention]:
        """The layers whose heads are shown, on the graph that is shown, with the visitor's changes."""
        return by_layer(self.view, self.changes, self.shown_layers)

    @cached_property
    def every_layer(self) -> dict[int, Attention]:
        return by_layer(self.view, self.changes, self.numbers)

    @property
    def attention(self) -> Attention:
        return self.layers[self.layer]

    def summary(self, layer: int | None = None) -> Summary:
        """The measures of this layer, or of the chosen one."""
        layer = layer or self.layer
        return summaries(self.view, self.changes, (layer,))[layer]

    @property
    def on(self) -> list[Head]:
        """The heads that attend and are not switched off."""
        return [head for head in self.learnt if head not in self.changes.off]

    def title(self, head: Head) -> str:
        if head not in self.learnt:
            return f"Layer {head[0]}"
        return f"Head {head[1]}" if self.info.depth == 1 else f"Layer {head[0]}, head {head[1]}"

    def short_title(self, head: Head) -> str:
        if head not in self.learnt or self.info.depth == 1:
            return self.title(head)
        return "L{} head {}".format(*head)

    @property
    def all_layers(self) -> str:
        """The words to follow "every head", so that nobody takes it for the heads of the chosen layer."""
        count = len({layer for layer, _ in self.learnt})
        if count == 1:
            return ""
        return " of both layers" if count == 2 else f" of all {count} layers"

    def switch(self, way: str, head: Head | None) -> Markup:
        """A tick box: "On", or "Even". None stands for every head."""
        group = frozenset(self.learnt if head is None else [head])
        applies = group <= getattr(self.changes, way)
        key = self.context.on(f"attention-{way} {name_of(head) if head else 'all'}", Switch(way, group, self.learnt))
        label = f"{self.title(head) if head else 'Every head'} {'on' if way == 'off' else 'even'}"
        help = "Untick to silence it" if way == "off" else "Give every sender the same weight"
        box = '<input type="checkbox" data-send="{}" aria-label="{}" title="{}"{}>'
        return html(box, key, label, help, " checked" if applies == (way == "even") else "")

    @property
    def measure(self) -> str:
        """What `score` gives, as in "test accuracy"."""
        split = (yardstick(self.view.metrics) or ("score",))[0]
        metric = self.context.run.metric
        if metric is None or split not in SPLITS:
            return split.replace("_", " ")
        return f"{SPLITS[split]} {METRIC_SPECS[metric].phrase}"

    def score(self, metrics: Metrics | None) -> str:
        if metrics is None:
            return "…"
        names = yardstick(metrics)
        return score_text(self.context.run.metric, metrics[names[0]]) if names else "–"

    def ablation(self, changes: Changes) -> Ablation | None:
        return self.context.compute(ablate, changes, seconds=self.context.seconds(2, whole=True)).value

    def one_by_one(self, heads: tuple[Head, ...], *ways: str) -> Scored:
        """The scores with each head changed alone. They cost a pass each, so playing renews them only now and then."""
        context = self.context
        passes = (len(heads) + 1) * len(ways)
        seconds = context.seconds(passes, whole=True)
        about = context.run, context.epoch, heads, ways
        if seconds > WHILE_PLAYING and context.playing:
            return Scored({}, "Pause to score each head.")
        if seconds > UNASKED and context.state(ScoringAsked).about != about:
            help = f"Runs the model {passes} times, which takes a while"
            return Scored({}, context.button("attention-rank", "Score each head", AskForScores(about), help))
        if context.playing and seconds <= INLINE_SECONDS and not context.own_run:
            run = self.view.run
            epoch = run.snap(context.epoch - context.epoch % max(run.end // RESCORED, 1))
            return Scored(one_by_one_at(run, epoch, heads, ways), "", None if epoch == context.epoch else epoch)
        return Scored(context.compute(one_by_one, heads, ways, seconds=seconds).value or {})

    def _read(self, way: str) -> frozenset[Head]:
        key = f"attention-{way}"
        text = self.context.controls.get(key, "")
        is_valid = set(text.split(",")) <= {"all", *map(name_of, self.learnt)}
        takes = f"heads from {name_of(self.learnt[0])} to {name_of(self.learnt[-1])}, with commas"
        self.context.check(key, "", is_valid, takes)
        return heads_in(text, self.learnt)
