"""Graphs whose label is the shape that their communities make."""

import numpy as np

from explorer.graphs.graph import Graph, Labels, numbered

GROUPS = 4
SIZES = (6, 10)  # the fewest and the most nodes in a group
DENSITY = 0.7  # inside a group
BRIDGES = 2  # edges between two groups that are joined
NOISE = 0.5  # on each feature, of which the node's own group's is 1 and the others are 0


def community_shapes(count: int = 200, seed: int = 0) -> Graph:
    """Four dense groups, joined in a random order into a chain or a ring. Features hint at a node's group."""
    random = np.random.default_rng(seed)
    ring = np.arange(count) % 2
    sizes = random.integers(SIZES[0], SIZES[1] + 1, size=(count, GROUPS))
    members = np.split(np.arange(sizes.sum()), np.cumsum(sizes)[:-1])
    edges = [_dense(nodes, random) for nodes in members]
    for graph in range(count):
        order = GROUPS * graph + random.permutation(GROUPS)
        for link in range(GROUPS - 1 + ring[graph]):
            ends = [members[order[at % GROUPS]] for at in (link, link + 1)]
            edges.append(np.stack([random.choice(nodes, BRIDGES, replace=False) for nodes in ends]))

    graph_of, group = np.divmod(np.repeat(np.arange(sizes.size), sizes.ravel()), GROUPS)
    x = np.eye(GROUPS)[group] + NOISE * random.normal(size=(len(group), GROUPS))
    return Graph(
        "Community shapes",
        numbered(len(group)),
        np.unique(np.sort(np.hstack(edges), axis=0), axis=1),
        x.astype(np.float32),
        feature_names=tuple(f"hint {k + 1}" for k in range(GROUPS)),
        graph_of=graph_of,
        planted_groups=group,
        graph_labels=Labels(ring, ("chain", "ring"), "shape"),
        defaults={"pool": "diffpool", "clusters": GROUPS, "epochs": 60},
    )


def _dense(nodes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """[2, E] random edges among these nodes, with a path through them so that the group is in one piece."""
    first, second = np.triu_indices(len(nodes), 1)
    kept = (second == first + 1) | (random.random(len(first)) < DENSITY)
    return nodes[np.stack([first, second])[:, kept]]
