"""Checks of the data, which are the same at every epoch."""

from collections.abc import Iterator

from explorer.analysis.scores.leaks import restating_feature
from explorer.inspection.seam import ModelSource
from explorer.inspection.sources import Finding


def overlapping_masks(source: ModelSource) -> Iterator[Finding]:
    if count := source.info.shared_nodes:
        nodes = "1 node is" if count == 1 else f"{count:,} nodes are"
        sentence = (
            f"{nodes} in more than one of train_mask, val_mask and test_mask, so a held-out score taken with those "
            "masks is too good. Here such a node counts only for the first of them."
        )
        yield Finding("overlapping-masks", None, sentence)


def label_in_features(source: ModelSource) -> Iterator[Finding]:
    if restatement := restating_feature(source.task):
        yield Finding("label-in-features", None, restatement.sentence)


def one_way_edges(source: ModelSource) -> Iterator[Finding]:
    graph = source.task.graph
    if not graph.directed or not source.info.hops:
        return
    hears = graph.adjacency
    if one_way := (hears > hears.T).nnz:
        sentence = (
            f"Edges are given one way only ({one_way:,} of {hears.nnz:,}), so their sources never hear their targets. "
            "If the graph is meant to be undirected, apply PyG's ToUndirected."
        )
        yield Finding("one-way-edges", None, sentence)
