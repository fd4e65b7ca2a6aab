"""The two ways to choose what is compared: pin runs, or sweep settings."""

from functools import partial
from typing import Any

from markupsafe import Markup

from explorer.analysis.compare.entries import Entry, grid, title_of, value_text, values_in
from explorer.app.pages.compare.results import rows
from explorer.app.pages.compare.standing import Rival, Standing, training
from explorer.app.pages.playground import cards as playground
from explorer.app.session import pins
from explorer.app.ui.board import Board, Card, Column, Row, html, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.errors import Refusal
from explorer.experiment import Experiment, bounds, options, shown
from explorer.graphs.experiments.reconcile import fits

DEEP = 16
OFFERS: dict[str, tuple[str, list[dict[str, Any]]]] = {
    "GCN beside GAT": ("Does learning whom to listen to beat fixed weights?", [{"layer": "gcn"}, {"layer": "gat"}]),
    "With skips beside without": (
        f"Do residual connections rescue a model of {DEEP} layers?",
        [{"depth": DEEP, "skip": "residual"}, {"depth": DEEP, "skip": "none"}],
    ),
}
UNSWEPT = ("task", "target", "seed")  # the first two change what a score means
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
    add = context.button("compare.pin", "Pin this run", partial(pins.pin, visit, own), help, primary=True)
    if not entries:
        return _invitation(context, own, add)
    if any(entry.key == own.key for entry in entries):
        add = html('<span class="hint">{}</span>', "Change the sidebar to pin another")

    def action(at: int, rival: Rival) -> str:
        key = context.on(f"compare.unpin {at}", lambda _: pins.unpin(visit, rival.entry))
        return _small_button(key, "Unpin", rival.name)

    seeds = _seeds(context)
    done, progress = training(context, "pins", entries, seeds.value, at_once=True)
    standing = Standing(context, "pins", entries, seeds.value, done)
    clear = context.button("compare.clear", "Unpin all", partial(pins.unpin, visit, *entries), "Start again")
    return Board(standing.headline, rows(standing, action), [seeds, add, clear, progress])


def _invitation(context: PageContext, own: Entry, add: str) -> Board:
    def take(pair: list[dict[str, Any]]) -> None:
        try:
            pins.pin(context.visit, *(own.but(**changes) for changes in pair))
        except Refusal as refusal:
            context.visit.notice = str(refusal)

    cards = [
        Card(f"offer-{at}", body=message(question, context.button(f"compare.offer {at}", title, partial(take, pair))))
        for at, (title, (question, pair)) in enumerate(OFFERS.items())
    ]
    cards.append(Card("offer-own", body=message("Or pin this run, change a setting, and pin again.", add)))
    headline = html(
        "Is one model better, or was it <b>a lucky seed</b>? Pin two runs, and each is trained several times."
    )
    return Board(headline, [Row([playground.answers_card(context), Column(cards)])])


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
        label, act = ("Unpin", pins.unpin) if rival.entry.key in kept else ("Pin", pins.pin)
        return _small_button(context.on(f"compare.keep {at}", lambda _: act(visit, rival.entry)), label, rival.name)

    done, progress = training(context, "sweep", entries, seeds.value, at_once=False)
    standing = Standing(context, "sweep", entries, seeds.value, done)
    return Board(standing.headline, rows(standing, action), [*toolbar, progress])
