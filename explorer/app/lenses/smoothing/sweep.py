"""The depth sweep: scores by depth, beside what tells over-smoothing from a failure to train."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from explorer.analysis.predictions import score_text
from explorer.analysis.smoothing.measures import COLLAPSED
from explorer.analysis.smoothing.sweep import DEPTHS, VARIANTS, Sweep, Trial, base_of, plan
from explorer.app.lenses.score_card import score_strip
from explorer.app.lenses.stepping import counted
from explorer.app.session.events import Event
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS
from explorer.experiment import Experiment
from explorer.experiment.metrics import METRIC_SPECS
from explorer.figures.profiles import Series, decades, dots, profile
from explorer.figures.theme import CLASSES, INK, Figure

COLOURS = dict(zip(VARIANTS, (INK, *CLASSES[:4], CLASSES[5]), strict=True))
SYMBOLS = dict(zip(VARIANTS, ("circle", "square", "diamond", "triangle-up", "star", "x"), strict=True))
HELP = {
    "residual": "Each layer adds its input to its output.",
    "initial": "Each layer mixes the first embedding back in.",
    "jumping": "The head reads every layer's output.",
    "pair": "After each layer, embeddings are centred and kept a fixed distance apart.",
    "drop-edge": "Half of the messages are left out, anew each epoch.",
}
NOTICED = 0.05  # a change in a score of classes, or in an error relative to itself
FAILED = 0.2  # such a fall in the training score is a failure to train
KEPT = 4  # sweeps, for each visitor


@dataclass
class _Sweeps(State):
    """The visitor's latest depth sweeps, the newest last."""

    owner = Owner.VISITOR
    latest: list[Sweep] = field(default_factory=list)

    def copy(self) -> Self:
        return type(self)([Sweep(each.graph, each.base, results=dict(each.results)) for each in self.latest])


@dataclass
class _Started(State):
    """The sweep that the visitor has started: its graph's digest, and what its runs have in common."""

    owner = Owner.VISITOR
    sweep: tuple[str, Experiment] | None = None


@dataclass(frozen=True)
class StartSweep(Event):
    """None cancels the one that was started."""

    sweep: tuple[str, Experiment] | None

    def apply(self, visit: Visit, value: str) -> None:
        visit.kept(_Started).sweep = self.sweep


@dataclass(frozen=True)
class ShowTrial(Event):
    """Make one of the sweep's runs the visitor's own. The value is its variant and depth, as in "plain:8"."""

    base: Experiment

    def apply(self, visit: Visit, value: str) -> None:
        variant, _, depth = value.partition(":")
        if variant in VARIANTS and visit.change(**Trial(int(depth), self.base.seed, variant).changes(self.base)):
            visit.set_controls({"over-smoothing.tab": "layers", "smooth.case": "trained"})
            visit.playhead.playing = True


def _sweep(context: PageContext) -> Sweep:
    graph = context.run.graph
    base = base_of(context.view.settings)
    sweeps = context.cache(_Sweeps).latest
    found = next((each for each in sweeps if each.graph is graph and each.base == base), None) or Sweep(graph, base)
    sweeps[:] = [*[each for each in sweeps if each is not found][1 - KEPT :], found]
    return found


def depth_sweep(context: PageContext) -> Board:
    if (metric := context.run.metric) is None:
        switch = context.switch("Label nodes on the karate club", "karate", task="node")
        body = message("A sweep compares scores, and this task has none.", switch)
        return Board("Clustering has no score to sweep.", [Row([Card("sweep", body=body)], 0.5)], picker=RINGS)
    sweep = _sweep(context)
    first = context.experiment.seed
    deepest = context.choice("sweep.deepest", "Up to", DEPTHS[2:], "The greatest depth to train", DEPTHS[-1])
    seeds = context.choice("sweep.seeds", "Seeds", (1, 2, 3, 5), "Runs at each depth, from different weights", 3)
    remedies = {key: context.toggle(f"sweep.{key}", VARIANTS[key][0], help) for key, help in HELP.items()}
    variants = ["plain", *(key for key, toggle in remedies.items() if toggle.value)]
    trials = plan(deepest.value, [(first + k) % 2**31 for k in range(seeds.value)], variants)

    about = sweep.graph.digest, sweep.base
    running = context.trains and context.state(_Started).sweep == about
    under_way = sweep.advance(context.registry, trials, context.who) if running else {}
    done = sum(trial in sweep.results for trial in trials)
    busy = running and done < len(trials)
    context.waiting |= busy
    status = html("<span>{} of {} runs</span>", done, len(trials))
    action: str = ""
    if busy:
        action = context.button("sweep.run", "Cancel", StartSweep(None), "Keep what is done")
        bar = html('<progress max="{}" value="{:.2f}"></progress>', len(trials), done + sum(under_way.values()))
        status = html("{}{}", bar, status)
    elif done < len(trials):
        label = f"Train {counted(len(trials) - done, 'run')}"
        help = "Train this experiment at every depth"
        action = context.button("sweep.run", label, StartSweep(about), help, primary=True)

    context.on("sweep.show", ShowTrial(sweep.base))
    title = METRIC_SPECS[metric].phrase
    plots = {
        m: _figure(sweep, trials, variants, m, metric, deepest.value) for m in ("test", "train", "cosine", "gradient")
    }
    keys = joined(
        html('<span class="remedy" style="--colour:{}">{}</span>', COLOURS[k], t) for k, t in remedies.items()
    )
    faults = [result.fault for trial in trials if (result := sweep.results.get(trial)) and result.fault]
    footer = "Lines are means, and dots are seeds. Click a point to look inside its first seed."
    footer = f"{counted(len(faults), 'run')} ended early: {faults[0]}" if faults else footer
    scores = [
        Card("test", f"Test {title}", plots["test"], _chosen_by(context), footer, 1.25),
        Card("train", f"Training {title}", plots["train"], "best of any epoch", " "),
    ]
    where = " of graph 0" if context.run.graph.num_graphs > 1 else ""
    causes = [
        Card("alike", f"Mean cosine after the last layer{where}", plots["cosine"], _chosen_by(context), grow=1.25),
        Card("gradient", "First layer's gradient, untrained", plots["gradient"], "median of the seeds"),
    ]
    causes[0].footer = "Near 1, all nodes point nearly the same way."
    causes[1].footer = "A small one can slow the start; the scores show if it did harm."
    overlay = Card("remedies", body=html('<div class="remedies"><b>Overlay a remedy</b>{}</div>', keys), grow=0)
    board = Column([overlay, Row(scores, grow=1.4), Row(causes)])
    toolbar = [deepest, seeds, html('<span class="depth-steps">{}{}</span>', action, status)]
    return Board(
        _headline(sweep, trials, variants, metric, under_way),
        [Row([board]), Row(score_strip(context), 0)],
        toolbar,
        picker=RINGS,
    )


def _chosen_by(context: PageContext) -> str:
    return "at the best validation epoch" if "val" in context.run.metrics[0] else "at the last epoch"


def _figure(
    sweep: Sweep, trials: Sequence[Trial], variants: Sequence[str], measure: str, metric: str, deepest: int
) -> Figure:
    lines = [
        Series(VARIANTS[v][0], sweep.means(trials, v, measure), COLOURS[v], symbol=SYMBOLS[v], sends=f"{v}:")
        for v in variants
    ]
    span = 0.0, 1.0
    scored = measure in ("test", "train")
    if measure == "gradient":
        span = decades([1, *(value for line in lines for value in line.values.values())], 1e-20)
    elif scored and not METRIC_SPECS[metric].of_classes:
        errors = np.concatenate([sweep.points(trials, "plain", split)[1] for split in ("test", "train")])
        span = 0.0, 1.3 * float(np.percentile(errors, 90)) if errors.any() else 1.0
    seeds = [dots(x, np.clip(y, *span), COLOURS[v]) for v in variants for x, y in [sweep.points(trials, v, measure)]]
    options = {"log": measure == "gradient", "percent": scored and METRIC_SPECS[metric].percent, "doubling": True}
    named = measure in ("test", "cosine")
    return profile(lines, deepest, span, "depth", named=named, send="sweep.show", under=seeds, now=None, **options)


def _headline(
    sweep: Sweep, trials: Sequence[Trial], variants: Sequence[str], metric: str, under_way: dict[Trial, float]
) -> str:
    split = "test" if sweep.means(trials, "plain", "test") else "train"
    scores, train, cosine = (sweep.means(trials, "plain", measure) for measure in (split, "train", "cosine"))
    if len(scores) < 2:
        depths = ", ".join(map(str, sorted({trial.depth for trial in trials})))
        return (
            f"Training depths {depths}…" if under_way else f"Does deeper get worse here? Train depths {depths} and see."
        )

    spec = METRIC_SPECS[metric]

    def loss(good: float, bad: float) -> float:
        return good - bad if spec.of_classes else (bad - good) / max(bad, good, 1e-12)

    def layers(values: dict[int, float], depth: int) -> str:
        return html("<b>{}</b> at {}", score_text(metric, values[depth]), counted(depth, "layer"))

    deep = max(scores)
    best = max(scores, key=lambda depth: spec.sign * scores[depth])
    measure = f"{'test' if split == 'test' else 'training'} {spec.phrase}"
    if loss(scores[best], scores[deep]) < NOTICED:
        dip = max((depth for depth in scores if depth >= best), key=lambda depth: loss(scores[best], scores[depth]))
        if loss(scores[best], scores[dip]) >= NOTICED:
            text = html("Depth does no steady harm: the plain model's {} is {}, ", measure, layers(scores, dip))
            return text + html("but {}.", layers(scores, deep))
        return html("Depth does no harm so far: the plain model's {} is {}.", measure, layers(scores, deep))
    text = html("The plain model's {} goes from {} to {}. ", measure, layers(scores, best), layers(scores, deep))
    collapsed = cosine.get(deep, np.nan) >= COLLAPSED
    fall = loss(train[best], train[deep])
    if fall >= NOTICED:
        cause = "failed to train" if fall >= FAILED else "fits less well"
        both = "collapsed, and " if collapsed else ""
        text += html("It {}<b>{}</b> ({} on training data).", both, cause, score_text(metric, train[deep]))
    elif collapsed and sweep.base.layer_spec.passes_messages:
        text += html("It trains, but <b>over-smooths</b>.")
    else:
        text += html("It trains, but <b>does not generalise</b>.")
    cures = {v: means[deep] for v in variants[1:] if deep in (means := sweep.means(trials, v, split))}
    if cures:
        cure = min(cures, key=lambda variant: loss(scores[deep], cures[variant]))
        text += html(" At that depth, {} gives <b>{}</b>.", VARIANTS[cure][0], score_text(metric, cures[cure]))
    return text
