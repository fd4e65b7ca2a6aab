"""A run's weights on the drawn part of its graph alone, which is quick however large the graph is."""

from dataclasses import replace

import numpy as np

from explorer.analysis.scene import Scene, drawn_edges
from explorer.experiment import Experiment
from explorer.graphs.graph import Graph
from explorer.graphs.splits.negatives import scoring_negatives
from explorer.graphs.splits.roles import Split, split_of
from explorer.inspection.builtin import AppliedRun
from explorer.inspection.sources import ForeignRun
from explorer.memo import memo
from explorer.training.run import Run


def has_parts(run: Run) -> bool:
    """Somebody's own model takes only its own data, and one-hot features belong to all the nodes together."""
    experiment = run.experiment
    one_hot = "one-hot" in (experiment.features, *experiment.augment)
    return run.graph.num_graphs == 1 and not (one_hot or isinstance(run, ForeignRun))


def part_of(run: Run, scene: Scene) -> AppliedRun:
    """The run as far as it has come, with the scene's graph. Nodes and edges keep their roles in the split."""
    part = _part(run, scene)
    for name in ("snapshots", "metrics", "schedule", "best", "metric", "device", "finished"):
        setattr(part, name, getattr(run, name))
    return part


@memo(2)
def _part(run: Run, scene: Scene) -> AppliedRun:
    graph = replace(scene.graph, name=f"Part of {run.graph.name}", positions=scene.xy, recipe=None)
    return AppliedRun(graph, run.experiment, split=_split(run.graph, scene, run.experiment))


def _split(graph: Graph, scene: Scene, experiment: Experiment) -> Split:
    whole = split_of(graph, experiment)
    edges = drawn_edges(graph, scene)
    roles = whole.roles[edges if experiment.level == "edge" else scene.nodes]
    sides = None if whole.sides is None else whole.sides[scene.nodes]
    negatives = None
    if whole.negatives is not None:  # hardly any of the whole graph's have both ends in the part
        negatives = scoring_negatives(scene.graph, roles, sides, np.random.default_rng(experiment.split_seed))
    return Split(roles, whole.messages[edges], sides, negatives)
