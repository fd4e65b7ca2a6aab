"""A planted task that only edge features can solve."""

import numpy as np

from explorer.graphs.graph import Graph, Labels, numbered


def trust(askers: int = 200, seed: int = 0) -> Graph:
    """Each asker hears four speakers, who name one class each. The one on the trusted edge is right.

    Every asker has the same neighbourhood but for its edges' features, so without them a model can only guess.
    """
    classes = tuple("ABCD")
    speakers = len(classes)
    random = np.random.default_rng(seed)
    asker = np.arange(askers) * (speakers + 1)
    speaker = asker[:, None] + np.arange(1, speakers + 1)  # [askers, speakers]; speaker k names class k
    answer = random.permutation(askers) % speakers
    trusted = (np.arange(speakers) == answer[:, None]).ravel()

    count = askers * (speakers + 1)
    x = np.zeros((count, speakers + 1), dtype=np.float32)
    x[speaker, np.arange(speakers)] = 1
    x[asker, -1] = 1  # a vector of zeros could make no query
    label = np.full(count, -1)
    label[asker] = answer

    columns = int(np.ceil(np.sqrt(askers * 1.5)))
    centre = 3.2 * np.stack([np.arange(askers) % columns, -(np.arange(askers) // columns)], axis=1)
    star = np.array([[0, 0], [0, 1], [1, 0], [0, -1], [-1, 0]])
    return Graph(
        "Trust",
        numbered(count),
        np.stack([speaker.ravel(), np.repeat(asker, speakers)]),
        x,
        directed=True,
        feature_names=(*(f"says {name}" for name in classes), "asks"),
        edge_features=np.stack([trusted, ~trusted], axis=1).astype(np.float32),
        edge_feature_names=("tie = trusted", "tie = doubted"),
        positions=(centre[:, None] + star).reshape(-1, 2),
        node_labels=Labels(label, classes, "class"),
        planted_edges=trusted,
        defaults={"depth": 1, "weight_decay": 0.0},
    )
