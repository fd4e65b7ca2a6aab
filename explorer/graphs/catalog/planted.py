"""Generated graphs with a planted answer, so that a mechanism can be seen to find it."""

import networkx as nx
import numpy as np

from explorer.graphs.graph import Graph, Labels, numbered


def communities(seed: int = 0) -> Graph:
    """Four groups of 30, mostly linked inside. A node's own features are only a weak hint at its group."""
    groups, size = 4, 30
    blocks = nx.planted_partition_graph(groups, size, 0.2, 0.012, seed=seed)
    group = np.repeat(np.arange(groups), size)
    x = np.eye(groups, 8)[group] + np.random.default_rng(seed).normal(size=(len(group), 8))
    return Graph(
        "Communities",
        numbered(len(group)),
        np.array(blocks.edges, dtype=np.int64).T,
        x.astype(np.float32),
        node_labels=Labels(group, tuple("ABCD"), "group"),
        planted_groups=group,
        defaults={"val_share": 0.2, "test_share": 0.5},
    )


def informants(askers: int = 300, seed: int = 0) -> Graph:
    """Each asker hears six speakers. One is flagged and names the asker's class; five name random ones."""
    classes, speakers = tuple("ABCD"), 6
    random = np.random.default_rng(seed)
    asker = np.arange(askers) * (speakers + 1)
    speaker = asker[:, None] + np.arange(1, speakers + 1)  # [askers, speakers]
    says = random.integers(len(classes), size=speaker.shape)
    flagged = np.arange(speakers) == random.integers(speakers, size=(askers, 1))

    count = askers * (speakers + 1)
    x = np.zeros((count, len(classes) + 1), dtype=np.float32)
    x[speaker, says] = 1
    x[speaker[flagged], -1] = 1
    label = np.full(count, -1)
    label[asker] = says[flagged]

    columns = int(np.ceil(np.sqrt(askers * 1.5)))
    centre = 3.2 * np.stack([np.arange(askers) % columns, -(np.arange(askers) // columns)], axis=1)
    angle = 2 * np.pi * np.arange(speakers) / speakers
    star = np.vstack([[0, 0], np.stack([np.cos(angle), np.sin(angle)], axis=1)])
    return Graph(
        "Informants",
        numbered(count),
        np.stack([speaker.ravel(), np.repeat(asker, speakers)]),
        x,
        directed=True,
        feature_names=(*(f"says {name}" for name in classes), "informant"),
        positions=(centre[:, None] + star).reshape(-1, 2),
        node_labels=Labels(label, classes, "class"),
        planted_edges=flagged.ravel(),
        defaults={"depth": 1, "lr": 0.02, "weight_decay": 0.0},
    )
