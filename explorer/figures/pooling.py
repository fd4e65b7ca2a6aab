"""Clusters on the graph, and the graph of clusters."""

import numpy as np

from explorer.analysis.clusters import Clusters
from explorer.analysis.scene import Scene
from explorer.figures.network import frame, lines, network, node_size, points
from explorer.figures.predictions import sureness
from explorer.figures.theme import CLUSTERS, INK, MUTED, Figure, colours


def clustered(scene: Scene, clusters: Clusters, selected: int) -> Figure:
    """Each node in its strongest cluster's colour, paler where the assignment is unsure."""
    strongest, shares = clusters.strongest[scene.nodes], clusters.shares[scene.nodes]
    tips = {"cluster": strongest + 1, "share, %": np.round(100 * shares.max(axis=1))}
    return network(scene, colours(strongest, CLUSTERS), opacity=sureness(shares), selected=selected, tips=tips)


def pooled(scene: Scene, clusters: Clusters) -> Figure:
    """Each cluster in use at its members' centre, as large as its share of the nodes."""
    strongest = clusters.strongest[scene.nodes]
    used, members = np.unique(strongest, return_counts=True)
    centres = np.array([scene.xy[strongest == k].mean(axis=0) for k in used])
    between = np.triu((clusters.adjacency + clusters.adjacency.T)[np.ix_(used, used)], 1)
    strength = np.ceil(5 * between / max(between.max(), 1e-9) - 0.25)
    links = [lines(centres, np.argwhere(strength == width).T, MUTED, 1.6 * width) for width in range(1, 6)]
    nodes = points(scene.xy, colours(strongest, CLUSTERS), 0.6 * node_size(len(strongest)), opacity=0.6)
    size = 22 + 55 * np.sqrt(members / members.sum())
    hubs = points(centres, colours(used, CLUSTERS), size, line={"color": INK, "width": 1.5})
    hubs |= {
        "hoverinfo": "text",
        "hovertext": [f"cluster {k + 1}: {n} nodes" for k, n in zip(used, members, strict=True)],
    }
    return frame([nodes, *links, hubs], scene.xy, "pooled", 0.09)
