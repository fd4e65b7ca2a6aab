"""The other experiments that a score needs: its repeats, and the same model without edges."""

from explorer.errors import Refusal
from explorer.experiment import Experiment, shown
from explorer.experiment.layers import LAYER_SPECS
from explorer.graphs.experiments.defaults import defaults_for, experiment_for
from explorer.graphs.graph import Graph
from explorer.graphs.splits.roles import given_splits
from explorer.memo import memo

SEEDS = 2**31


def repeated_over(graph: Graph, experiment: Experiment) -> str:
    """What differs between the repeats, as a plural noun."""
    if len(given_splits(graph, experiment)) > 1:
        return "given splits"
    return "folds" if experiment.folds else "seeds"


def repeats_of(graph: Graph, experiment: Experiment) -> list[Experiment]:
    """The repeats after the experiment's own run. Once every split or fold has had a turn, the seed moves on."""
    if not shown("repeats").when(experiment):
        return []
    key = "fold" if experiment.folds else "given_split"
    count = experiment.folds or max(len(given_splits(graph, experiment)), 1)
    repeats = []
    for step in range(1, experiment.repeats):
        changes = {"repeats": 1, "seed": (experiment.seed + step // count) % SEEDS}
        if count > 1:
            changes[key] = (getattr(experiment, key) - 1 + step) % count + 1
        repeats.append(experiment.model_copy(update=changes))
    return repeats


@memo(4)
def without_edges(graph: Graph, experiment: Experiment) -> Experiment | None:
    """The same choices with a layer that passes no messages. None if it is such a one already, or has no score."""
    if not experiment.layer_spec.passes_messages or experiment.task_spec.finds_clusters:
        return None
    layer = next(spec for spec in LAYER_SPECS.values() if not spec.passes_messages)
    of_layers = {"aggregate"}.union(*(spec.settings for spec in LAYER_SPECS.values())) - set(layer.settings)
    settings = experiment.model_dump()
    defaults = Experiment().model_dump() | defaults_for(graph, settings)
    chosen = {key: value for key, value in settings.items() if value != defaults[key] and key not in of_layers}
    try:
        return experiment_for(graph, chosen | {"layer": layer.name}, served=False)
    except Refusal:
        return None
