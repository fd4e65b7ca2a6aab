"""A graph whose edges mean opposite things, depending on their type."""

import numpy as np

from explorer.graphs.graph import Graph, Labels, numbered

TIES = 4  # friends that each person has, on average, and as many foes
GOLDEN_ANGLE = 2.399963  # turning by it spreads a camp's people evenly over a disc


def friends_and_foes(nodes: int = 160, seed: int = 0) -> Graph:
    """Two camps. Friends are in the same camp and as many foes in the other, so untyped edges say nothing.

    A person's own features are a weak hint at the camp.
    """
    random = np.random.default_rng(seed)
    camp = np.arange(nodes) * 2 // nodes
    pairs = np.stack(np.triu_indices(nodes, 1))
    foes = camp[pairs[0]] != camp[pairs[1]]
    each = min(TIES * nodes // 2, int((~foes).sum()))
    chosen = np.sort(np.concatenate([random.choice(np.flatnonzero(kind), each, False) for kind in (~foes, foes)]))
    x = 0.55 * (2 * camp[:, None] - 1) + random.normal(size=(nodes, 4))

    place = np.concatenate([random.permutation(size) for size in np.bincount(camp)])
    disc = np.sqrt((place + 0.5) / (nodes / 2)) * np.exp(1j * GOLDEN_ANGLE * place) + 2.5 * camp
    return Graph(
        "Friends and foes",
        numbered(nodes),
        pairs[:, chosen].astype(np.int64),
        x.astype(np.float32),
        feature_names=tuple(f"hint {k + 1}" for k in range(x.shape[1])),
        positions=np.stack([disc.real, 1.3 * disc.imag], axis=1),
        node_labels=Labels(camp, ("North", "South"), "camp"),
        planted_groups=camp,
        relations=Labels(foes[chosen].astype(np.int64), ("friend", "foe"), "tie"),
        defaults={"val_share": 0.2, "test_share": 0.4},
        noun="person",
    )
