"""A run's weights on a graph that it was not trained on."""

from dataclasses import replace

from explorer.analysis.view import View, view_of
from explorer.graphs.graph import Graph
from explorer.memo import memo
from explorer.training.run import Run


@memo(4)
def applied_view(run: Run, graph: Graph, epoch: int, member: int) -> View:
    return view_of(replace(run.at(epoch), graph=graph), epoch, member)
