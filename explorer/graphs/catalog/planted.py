"""Generated graphs with a planted answer, so that a mechanism can be seen to find it."""

from itertools import product

import networkx as nx
import numpy as np

from explorer.graphs.graph import Graph, Labels, Role, numbered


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

    return Graph(
        "Informants",
        numbered(count),
        np.stack([speaker.ravel(), np.repeat(asker, speakers)]),
        x,
        directed=True,
        feature_names=(*(f"says {name}" for name in classes), "informant"),
        positions=_stars(askers, speakers),
        node_labels=Labels(label, classes, "class"),
        planted_edges=flagged.ravel(),
        defaults={"depth": 1, "lr": 0.02, "weight_decay": 0.0},
    )


def _stars(askers: int, speakers: int) -> np.ndarray:
    """Places for rows of askers, each with its speakers round it."""
    columns = int(np.ceil(np.sqrt(askers * 1.5)))
    centre = 3.2 * np.stack([np.arange(askers) % columns, -(np.arange(askers) // columns)], axis=1)
    angle = 2 * np.pi * np.arange(speakers) / speakers
    star = np.vstack([[0, 0], np.stack([np.cos(angle), np.sin(angle)], axis=1)])
    return (centre[:, None] + star).reshape(-1, 2)


def witnesses(askers: int = 400, seed: int = 0) -> Graph:
    """Each asker hears six speakers, who say yes or no. Its class is the answers of three: who, where and when.

    A head mixes all that it hears, and loses who said what. So the heads do best to follow one witness each.
    """
    roles = ("who", "where", "when")
    speakers = 6
    random = np.random.default_rng(seed)
    asker = np.arange(askers) * (speakers + 1)
    speaker = asker[:, None] + np.arange(1, speakers + 1)  # [askers, speakers]
    witness = random.permuted(speaker, axis=1)[:, : len(roles)]

    count = askers * (speakers + 1)
    says_yes = random.random(count) < 0.5
    x = np.zeros((count, 2 + len(roles)), dtype=np.float32)
    x[speaker, says_yes[speaker].astype(int)] = 1
    x[witness, 2 + np.arange(len(roles))] = 1
    label = np.full(count, -1)
    label[asker] = says_yes[witness] @ 2 ** np.arange(len(roles))[::-1]
    names = np.full(count, "passer-by", dtype=object)
    names[asker] = numbered(count)[asker]
    names[witness] = roles
    return Graph(
        "Witnesses",
        numbered(count),
        np.stack([speaker.ravel(), np.repeat(asker, speakers)]),
        x,
        directed=True,
        feature_names=("says no", "says yes", *roles),
        names=names,
        positions=_stars(askers, speakers),
        node_labels=Labels(label, tuple(map("-".join, product(("no", "yes"), repeat=len(roles)))), "answers"),
        defaults={"depth": 1, "lr": 0.02, "weight_decay": 0.0},
    )


def far_informants(queues: int = 100, length: int = 12, seed: int = 0) -> Graph:
    """People stand in queues, and each names a class. One in each queue is flagged, and names the queue's class."""
    classes = tuple("ABCD")
    random = np.random.default_rng(seed)
    person = np.arange(queues * length).reshape(queues, length)
    says = random.integers(len(classes), size=person.shape)
    flagged = np.arange(length) == random.integers(length, size=(queues, 1))

    x = np.zeros((person.size, len(classes) + 1), dtype=np.float32)
    x[person, says] = 1
    x[person[flagged], -1] = 1
    names = np.array(classes, dtype=object)[says] + np.where(flagged, "!", "").astype(object)
    roles = np.resize(np.array([Role.TRAIN] * 3 + [Role.VAL, Role.TEST], dtype=np.int8), queues)  # by whole queues
    angle = np.pi * (0.5 - np.linspace(-0.85, 0.85, length))  # a horseshoe, so that no two arrows lie on one line
    return Graph(
        "Far informants",
        numbered(person.size),
        np.stack([person[:, :-1].ravel(), person[:, 1:].ravel()]),
        x,
        feature_names=(*(f"says {name}" for name in classes), "informant"),
        names=names.ravel(),
        positions=np.tile(np.stack([np.cos(angle), np.sin(angle)], axis=1), (queues, 1)),
        node_labels=Labels(np.repeat(says[flagged], length), classes, "class"),
        node_roles=np.repeat(roles, length),
        graph_of=np.repeat(np.arange(queues), length),
        defaults={"task": "node", "depth": 1, "lr": 0.01, "weight_decay": 0.0},
        noun="person",
    )
