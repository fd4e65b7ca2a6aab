"""Where a comparison stands: what has been trained, who leads, and which two are set against each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from markupsafe import Markup

from explorer.analysis.compare import scores as compare
from explorer.analysis.compare.entries import Entry, Key, names
from explorer.analysis.compare.scores import Gap, Tally
from explorer.analysis.predictions import number_text
from explorer.app.lenses.stepping import counted
from explorer.app.session.events import Event
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import html
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import dropdown
from explorer.experiment.metrics import MetricSpec
from explorer.figures.compare import RUN_COLOURS
from explorer.training.run import Run

SPLITS = {"test": "test", "val": "validation", "train": "training"}


@dataclass(frozen=True, eq=False)
class Rival:
    entry: Entry
    name: str
    colour: str
    tally: Tally
    baseline: Tally

    @property
    def split(self) -> str:
        """The split that its score is of: test, or else validation, or else training."""
        return next((split for split in SPLITS if len(self.tally.scores(split))), "test")


def amount(metric: MetricSpec | None, value: float) -> str:
    """A score or a gap, without its unit."""
    if metric is None or not metric.of_classes:
        return number_text(value)
    return f"{100 * value:.1f}" if metric.percent else f"{value:.3f}"


def spread(tally: Tally, split: str) -> Markup:
    """The mean ± the standard deviation over the seeds."""
    if not len(scores := tally.scores(split)):
        return Markup("–")
    mean = amount(tally.metric, scores.mean())
    if tally.metric and tally.metric.percent:
        mean += "%"
    deviation = f" ± {amount(tally.metric, scores.std(ddof=1).round(9))}" if len(scores) > 1 else ""
    return html("<b>{}</b>{}", mean, deviation)


@dataclass
class _Finished(State):
    """Each tab's finished runs."""

    owner = Owner.VISITOR
    by_tab: dict[str, dict[Key, Run]] = field(default_factory=dict)


@dataclass
class _Training(State):
    """For each tab: the runs that the visitor last started or cancelled, and whether they are to be trained."""

    owner = Owner.VISITOR
    by_tab: dict[str, tuple[frozenset[Key], bool]] = field(default_factory=dict)


@dataclass(frozen=True)
class SetTraining(Event):
    """Start or cancel these runs of a tab."""

    tab: str
    runs: frozenset[Key]
    going: bool

    def apply(self, visit: Visit, value: str) -> None:
        visit.kept(_Training).by_tab[self.tab] = self.runs, self.going


def training(
    context: PageContext, tab: str, entries: Sequence[Entry], seeds: int, at_once: bool
) -> tuple[dict[Key, Run], str]:
    """The finished runs, and a button with the progress. New runs start `at_once`, or else at a click."""
    results = context.cache(_Finished).by_tab
    orders = context.state(_Training).by_tab
    wanted = compare.plan(entries, seeds)
    known = results.get("pins", {}) | results.get("sweep", {})
    spare = [key for key in results.get(tab, {}) if key not in wanted][-compare.MOST_RUNS // 2 :]
    done = results[tab] = {key: known[key] for key in (*spare, *wanted) if key in known}
    if len(wanted) > compare.MOST_RUNS:
        text = "That is {} runs with the baselines; the most is {}. Use fewer seeds."
        return done, html('<span class="too-many" role="alert">{}</span>', text.format(len(wanted), compare.MOST_RUNS))
    asked, going = orders.get(tab, (None, False))
    going = context.trains and (going if asked == set(wanted) else at_once)
    under_way = compare.advance(context.registry, wanted, done, context.who) if going else 0
    finished = sum(key in done for key in wanted)
    turn = SetTraining(tab, frozenset(wanted), not going)
    action = bar = Markup()
    if going and finished < len(wanted):
        context.waiting = True
        action = context.button("compare.run", "Cancel", turn, "Stop, and keep what is done")
        bar = html('<progress max="{}" value="{:.2f}"></progress>', len(wanted), finished + under_way)
    elif finished < len(wanted):
        label = f"Train {counted(len(wanted) - finished, 'run')}"
        help = "Each seed of each, and its no-graph baseline"
        action = context.button("compare.run", label, turn, help, primary=True)
    status = f"{finished}/{len(wanted)}" if bar else f"{finished} of {len(wanted)} runs" if finished else ""
    return done, html('<span class="depth-steps runs-done">{}{}<span>{}</span></span>', action, bar, status)


class Standing:
    """The rivals, their ranking, and the chosen pair. Only those in the first one's `contest` are ranked."""

    def __init__(
        self, context: PageContext, tab: str, entries: Sequence[Entry], seeds: int, done: dict[Key, Run]
    ) -> None:
        self.context = context
        self.seeds = seeds
        self.key = f"compare.{tab}"
        self.rivals = [
            Rival(entry, name, colour, Tally.of(entry, seeds, done), Tally.of(entry.baseline, seeds, done))
            for entry, name, colour in zip(entries, names(entries), RUN_COLOURS, strict=False)
        ]
        runs = [done.get(key) for key in compare.plan(entries, seeds)]
        self.faults = [run.failure for run in runs if run and run.failure]
        first = self._chosen("first", self.rivals)
        contest = (first or self.rivals[-1]).entry.contest
        self.field = [rival for rival in self.rivals if rival.entry.contest == contest]
        order, self.ranked_by = compare.ranking([rival.tally for rival in self.field])
        self.leader = self.field[order[0]] if len(order) > 1 else None
        usual = [self.field[at] for at in order] if len(self.field) > 2 and all(runs) else []
        usual += [rival for rival in self.field if rival not in usual]
        self.first = first or usual[0]
        rest = [rival for rival in usual if rival is not self.first]
        self.second = self._chosen("second", rest) or next(iter(rest), None)
        self.metric = next((rival.tally.metric for rival in self.field if rival.tally.metric), None)

    def _chosen(self, which: str, among: Sequence[Rival]) -> Rival | None:
        name = self.context.controls.get(f"{self.key}.{which}")
        return next((rival for rival in among if rival.name == name), None)

    @property
    def pickers(self) -> Markup:
        def picker(which: str, among: Sequence[Rival], chosen: Rival) -> Markup:
            return dropdown(f"{self.key}.{which}", {r.name: r.name for r in among}, chosen.name, f"The {which} run")

        first = picker("first", self.rivals, self.first) if len(self.rivals) > 1 else Markup()
        if self.second is None:
            return first
        second = picker("second", [rival for rival in self.field if rival is not self.first], self.second)
        return html('<span class="control pair">{} and {}</span>', first, second)

    def gap(self, first: Rival, second: Rival) -> Gap | None:
        return compare.gap_between(first.tally, second.tally, first.split) if first.split == second.split else None

    @property
    def same_items(self) -> bool:
        """Whether all that are ranked are scored on the same nodes, pairs or graphs."""
        return len({compare.size_of(rival.tally.runs[0]).checksum for rival in self.field if rival.tally.runs}) <= 1

    def _points(self, size: float) -> str:
        text = amount(self.metric, abs(size))
        return f"{text} points" if self.metric and self.metric.percent else text

    def _other_gaps(self) -> str:
        """The widest gap that the table marks as beyond the noise, besides that of the chosen pair."""
        leader = self.leader
        if leader is None:
            return ""
        others = [rival for rival in self.field if {rival, leader} not in ({leader}, {self.first, self.second})]
        real = {rival: gap.size for rival in others if (gap := self.gap(rival, leader)) and gap.real}
        if not real:
            return ""
        widest = max(real, key=lambda rival: abs(real[rival]))
        side = "above" if real[widest] > 0 else "below"
        text = " <b>{}</b> is {} {} {}, <b>beyond the noise</b>"
        said = html(text, widest.name, self._points(real[widest]), side, leader.name)
        return said + (f", as {'is' if len(real) == 2 else 'are'} {len(real) - 1} more." if len(real) > 1 else ".")

    @property
    def headline(self) -> str:
        first = self.first
        second = self.second
        metric = self.metric
        if first.entry.experiment.task_spec.finds_clusters:
            return "Clusters have no score to rank. Compare their losses here, or see them side by side."
        if metric is None or not first.tally.runs or (second and not second.tally.runs):
            plan = f"{counted(len(self.rivals), 'experiment')} over {counted(self.seeds, 'seed')}"
            if self.context.waiting:
                return f"Training {plan}…"
            return self.faults[0] if self.faults else f"Does it matter, or is it noise? Train {plan} and see."
        said = html("<b>{}</b> scores {}", first.name, spread(first.tally, first.split))
        if second is None:
            if len(self.rivals) > 1:
                return html(
                    "{}. The others have another graph, task or metric, so they are not ranked against it.", said
                )
            return html("{}. Change a setting in the sidebar and pin that run too.", said)
        said += html(" and <b>{}</b> scores {}", second.name, spread(second.tally, second.split))
        if (gap := self.gap(first, second)) is None:
            return html("{}, but on different splits.", said)
        said += f" in {SPLITS[first.split]} {metric.phrase}"
        if np.isnan(gap.noise):
            return html("{}. One seed cannot tell a gap from noise.", said)
        verdict = "beyond the noise" if gap.real else "within the noise"
        text = "{}. Their gap of {} is <b>{}</b> (±{}).{}"
        return html(text, said, self._points(gap.size), verdict, amount(metric, gap.noise), self._other_gaps())
