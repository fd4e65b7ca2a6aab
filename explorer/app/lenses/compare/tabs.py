"""The two ways to choose what is compared: pin runs, or sweep settings."""

from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from explorer.analysis.compare.entries import Entry, grid, title_of, value_text, values_in
from explorer.app.lenses.compare.results import rows
from explorer.app.lenses.compare.standing import Rival, Standing, training
from explorer.app.lenses.compare.waiting import waiting_rows
from explorer.app.lenses.playground import cards as playground
from explorer.app.session import pins
from explorer.app.session.events import Event
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Column, Row, html, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.errors import Refusal
from explorer.experiment import Experiment, bounds, options, shown
from explorer.experiment.layers import LAYER_SPECS
from explorer.graphs.experiments.reconcile import fits

DEEP = 16
PLAIN = next(iter(LAYER_SPECS.values()))
ATTENDING = next(spec for spec in LAYER_SPECS.values() if spec.attends)
OFFERS: dict[str, tuple[str, list[dict[str, Any]]]] = {
    f"{PLAIN.short_title} beside {ATTENDING.short_title}": (
        "Does learning whom to listen to beat fixed weights?",
        [{"layer": PLAIN.name}, {"layer": ATTENDING.name}],
    ),
    "With skips beside without": (
        f"Do residual connections rescue a model of {DEEP} layers?",
        [{"depth": DEEP, "skip": "residual"}, {"depth": DEEP, "skip": "none"}],
    ),
}
UNSWEPT = ("task", "target", "metric", "seed", "repeats")  # they change what a score means, or Seeds stands for them
USUAL = {
    "depth": "1, 2, 4, 8",
    "hidden": "4, 16, 64",
    "heads": "1, 2, 4, 8",
    "lr": "0.001, 0.01, 0.1",
    "weight_decay": "0, 0.0005, 0.005",
    "augment": "None, Degree, Virtual node",
    **dict.fromkeys(("dropout", "attention_dropout", "drop_edge"), "0, 0.3, 0.6"),
}
SMALL = 1_000  # nodes


@dataclass(frozen=True)
class Pin(Event):
    """Pin the entry, or if there are `changes`, a copy with each of them."""

    entry: Entry
    changes: tuple[dict[str, Any], ...] = ()

    def apply(self, visit: Visit, value: str) -> None:
        pins.pin(visit, *([self.entry.but(**each) for each in self.changes] or [self.entry]))


@dataclass(frozen=True)
class Unpin(Event):
    entries: tuple[Entry, ...]

    def apply(self, visit: Visit, value: str) -> None:
        pins.unpin(visit, *self.entries)


def _seeds(context: PageContext) -> Control[int]:
    usual = 5 if context.run.graph.num_nodes <= SMALL else 3
    return context.choice("compare.seeds", "Seeds", (1, 3, 5, 10), "Runs of each, from different first weights", usual)


def _small_button(key: str, label: str, about: str) -> Markup:
    return html('<button class="link" data-send="{}" aria-label="{} {}">{}</button>', key, label, about, label)


def pinned(context: PageContext) -> Board:
    visit = context.visit
    entries = pins.pins(visit)
    own = pins.this_run(visit)
    help = "Keep the sidebar's experiment for comparison"
    add = context.button("compare.pin", "Pin this run", Pin(own), help, primary=True)
    if not entries:
        return _invitation(context, own, add)
    if any(entry.key == own.key for entry in entries):
        add = html('<span class="hint">{}</span>', "Change the sidebar to pin another")

    def action(at: int, rival: Rival) -> str:
        key = context.on(f"compare.unpin {at}", Unpin((rival.entry,)))
        return _small_button(key, "Unpin", rival.name)

    seeds = _seeds(context)
    done, progress = training(context, "pins", entries, seeds.value, at_once=True)
    standing = Standing(context, "pins", entries, seeds.value, done)
    clear = context.button("compare.clear", "Unpin all", Unpin(entries), "Start again")
    return Board(standing.headline, [*rows(standing, action), *waiting_rows(context)], [seeds, add, clear, progress])


def _invitation(context: PageContext, own: Entry, add: str) -> Board:
    cards = []
    for at, (title, (question, pair)) in enumerate(OFFERS.items()):
        button = context.button(f"compare.offer {at}", title, Pin(own, tuple(pair)))
        cards.append(Card(f"offer-{at}", body=message(question, button)))
    cards.append(Card("offer-own", body=message("Or pin this run, change a setting, and pin again.", add)))
    headline = html(
        "Is one model better, or was it <b>a lucky seed</b>? Pin two runs, and each is trained several times."
    )
    return Board(headline, [*waiting_rows(context), Row([playground.answers_card(context), Column(cards)])])


def _usual(own: Entry, key: str) -> str:
    value = getattr(own.experiment, key)
    if key in USUAL:
        return USUAL[key]
    if options(key):
        able = [option for option in options(key) if fits(own.graph, {**own.settings, key: option}, own.preset)]
        return ", ".join(value_text(key, option) for option in able[:4])
    if isinstance(value, bool):
        return "on, off"
    low, high = bounds(key)
    around = (value / 2, value, value * 2) if value else (0, 2, 4) if isinstance(value, int) else (0, 0.25, 0.5)
    return ", ".join(dict.fromkeys(str(type(value)(min(max(each, low), high))) for each in around))


def swept(context: PageContext) -> Board:
    visit = context.visit
    own = pins.this_run(visit)
    able = {
        key: title_of(key) for key in Experiment.model_fields if key not in UNSWEPT and shown(key).when(own.experiment)
    }
    first = context.choice("compare.vary", "Vary", able, "The setting to sweep", "layer")
    others = {"": "Nothing else"} | {key: title for key, title in able.items() if key != first.value}
    second = context.choice("compare.and", "and", others, "A second setting; every combination is trained")
    fields = {
        key: context.text(f"compare.values.{key}", "", f"Values of {able[key].lower()}, with commas", _usual(own, key))
        for key in filter(None, (first.value, second.value))
    }
    seeds = _seeds(context)
    axis = '<span class="control sweep-axis">{}{}</span>'
    toolbar = [*(html(axis, choice, fields.get(choice.value, "")) for choice in (first, second)), seeds]
    try:
        entries = grid(own, {key: values_in(key, field.value) for key, field in fields.items()})
    except Refusal as refusal:
        card = Card("refusal", body=message(str(refusal)))
        return Board("This sweep cannot be trained as it stands.", [Row([card], 0.4)], toolbar)
    kept = {entry.key for entry in pins.pins(visit)}

    def action(at: int, rival: Rival) -> str:
        key = f"compare.keep {at}"
        if rival.entry.key in kept:
            return _small_button(context.on(key, Unpin((rival.entry,))), "Unpin", rival.name)
        return _small_button(context.on(key, Pin(rival.entry)), "Pin", rival.name)

    done, progress = training(context, "sweep", entries, seeds.value, at_once=False)
    standing = Standing(context, "sweep", entries, seeds.value, done)
    return Board(standing.headline, rows(standing, action), [*toolbar, progress])
