"""Refuse a run that would not fit in memory, before any of it is allocated."""

from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.experiment.model import ATTENTION
from explorer.graphs.graph import Graph
from explorer.limits import limit


def check_memory(graph: Graph, experiment: Experiment) -> None:
    """A rough count of the floats that training holds: activations, attention, and weights with Adam's state."""
    heads = experiment.heads if experiment.layer in ATTENTION else 0
    width, depth = experiment.hidden * max(heads, 1), experiment.depth
    inputs = graph.num_nodes if experiment.features == "one-hot" else graph.num_features
    messages = graph.num_edges * (1 if graph.directed else 2) + graph.num_nodes
    activations = (depth + 1) * (4 * graph.num_nodes * width + 6 * messages * heads)
    weights = 8 * width * (inputs + (depth - 1) * width)
    if (megabytes := 4 * (activations + weights + 12 * messages) >> 20) > limit("run_mb"):
        raise Refusal(
            f"This run would need about {megabytes:,} MB, and the limit is {limit('run_mb'):,} MB. "
            f"Lower hidden ({experiment.hidden}){f', heads ({heads})' if heads else ''} or depth ({depth})."
        )
