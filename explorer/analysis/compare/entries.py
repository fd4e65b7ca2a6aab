"""The experiments of a comparison: pinned, or laid out by a sweep; what they are called, and how they differ."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from explorer.errors import Refusal
from explorer.experiment import Experiment, options, shown
from explorer.experiment.layers import LAYER_SPECS
from explorer.graphs.experiments.as_written import as_first_released, from_written, to_written
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.experiments.reconcile import reconcile
from explorer.graphs.graph import Graph

MOST_ENTRIES = 12
Key = tuple[str, Experiment]


class Contest(NamedTuple):
    """Scores can be ranked only where all of this is the same."""

    graph: str
    task: tuple[str, str]
    metric: str


@dataclass(frozen=True, eq=False)
class Entry:
    """A graph and the settings that a visitor chose, from which the same runs can always be trained."""

    graph: Graph
    settings: Mapping[str, Any]
    preset: str | None = None

    @cached_property
    def experiment(self) -> Experiment:
        return experiment_for(self.graph, self.settings, self.preset)

    @property
    def key(self) -> Key:
        return self.graph.digest, self.experiment

    @property
    def contest(self) -> Contest:
        experiment = self.experiment
        metric = experiment.metric if shown("metric").when(experiment) else ""
        return Contest(self.graph.digest, (experiment.task, experiment.target), metric)

    def but(self, **changes: Any) -> "Entry":
        return Entry(self.graph, *reconcile(self.graph, changes, self.settings, self.preset))

    @cached_property
    def baseline(self) -> "Entry | None":
        """The same without message passing. Settings of the layer are dropped, so that entries share one."""
        if not self.experiment.layer_spec.passes_messages or self.experiment.task_spec.finds_clusters:
            return None
        layer = next(name for name, spec in LAYER_SPECS.items() if not spec.passes_messages)
        try:
            mlp = self.but(layer=layer)
        except Refusal:
            return None
        kept = {key: value for key, value in mlp.settings.items() if shown(key).when(mlp.experiment)}
        return Entry(self.graph, *reconcile(self.graph, {"layer": layer}, kept, mlp.preset))

    def seeded(self, seeds: int) -> list[Key]:
        """Its own seed, and the next ones."""
        experiment = self.experiment
        copies = (experiment.model_copy(update={"seed": (experiment.seed + k) % 2**31}) for k in range(seeds))
        return [(self.graph.digest, copy) for copy in copies]

    @cached_property
    def text(self) -> str:
        """The settings in a form that fits a link."""
        written = to_written(self.graph, self.settings, self.preset)
        values = {key: getattr(self.experiment, key) for key in sorted({"layer", *written})}
        flat = {key: ",".join(value) or "none" if isinstance(value, tuple) else value for key, value in values.items()}
        return urlencode(flat | ({"preset": self.preset} if self.preset else {}))


def from_text(graph: Graph, text: str) -> Entry:
    """Settings that do not fit this graph are left out."""
    settings = dict(parse_qsl(text))
    preset = settings.pop("preset", None)
    layer = settings.pop("layer", "")
    known = {key: value for key, value in settings.items() if key in Experiment.model_fields}
    kept, preset = reconcile(as_first_released(graph), {"layer": layer}, known, preset)
    return Entry(graph, from_written(graph, kept, preset), preset)


def title_of(key: str) -> str:
    return Experiment.model_fields[key].title or key


def value_text(key: str, value: Any) -> str:
    labels = shown(key).labels
    if isinstance(value, tuple):
        return " + ".join(labels[each] for each in value) or "None"
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g}" if isinstance(value, float) else labels.get(value, str(value))


def differences(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """For each entry, its values of the settings that are not the same in all the entries that read them."""
    own = [{key: value for key, value in entry.experiment if shown(key).when(entry.experiment)} for entry in entries]
    varied = {key for key in Experiment.model_fields if len({each[key] for each in own if key in each}) > 1}
    return [{key: value for key, value in each.items() if key in varied} for each in own]


def names(entries: Sequence[Entry]) -> list[str]:
    """Short and distinct. They leave out what only follows from the layer, the graph or a preset."""
    chosen = {"layer"}.union(*(entry.settings for entry in entries))
    graphs = {entry.graph.digest for entry in entries}
    presets = {entry.preset for entry in entries}
    found: list[str] = []
    for entry, own in zip(entries, differences(entries), strict=True):
        parts = [_phrase(key, value) for key, value in own.items() if key in chosen]
        if entry.preset and len(presets) > 1:
            parts.append(entry.preset)
        if len(graphs) > 1:
            parts.append(entry.graph.name)
        name = ", ".join(parts) or value_text("layer", entry.experiment.layer)
        found.append(name[:1].upper() + name[1:])
    return [
        f"{name} ({found[:at].count(name) + 1})" if found.count(name) > 1 else name for at, name in enumerate(found)
    ]


def _phrase(key: str, value: Any) -> str:
    if value in ("none", ()):
        return f"no {title_of(key).lower()}"
    return value_text(key, value) if options(key) else f"{title_of(key).lower()} {value_text(key, value)}"


def values_in(key: str, text: str) -> list[str]:
    """A typed list. A choice may be given by its name in the sidebar."""
    by_label = {label.lower(): value for value, label in shown(key).labels.items()}
    parts = (part.strip().lower() for part in re.split(r"[,;]" if options(key) else r"[,;\s]", text))
    values = [by_label.get(part, part) for part in parts if part]
    if not values:
        raise Refusal(f"Give some values of {title_of(key).lower()}, with commas between them.")
    return list(dict.fromkeys(values))


def grid(base: Entry, axes: Mapping[str, Sequence[str]]) -> list[Entry]:
    """Every combination of these values, once each."""
    if (count := prod(map(len, axes.values()))) > MOST_ENTRIES:
        raise Refusal(f"That makes {count:,} combinations, and a sweep takes up to {MOST_ENTRIES}. Give fewer values.")
    entries = (base.but(**dict(zip(axes, values, strict=True))) for values in product(*axes.values()))
    return list({entry.key: entry for entry in entries}.values())
