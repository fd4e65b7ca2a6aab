"""Small published data sets that come with networkx and scikit-learn."""

import networkx as nx
import numpy as np

from explorer.graphs.graph import Graph, Labels, Role, numbered, one_hot


def karate() -> Graph:
    """The club's two real factions. Only the instructor and the president are labelled for training."""
    club = nx.karate_club_graph()
    factions = ("Mr. Hi", "Officer")
    roles = np.full(len(club), Role.TEST, dtype=np.int8)
    roles[[0, 33]] = Role.TRAIN
    return Graph(
        "Karate club",
        numbered(len(club)),
        np.array(club.edges, dtype=np.int64).T,
        one_hot(len(club)),
        node_labels=Labels(np.array([factions.index(f) for _, f in club.nodes(data="club")]), factions, "faction"),
        node_roles=roles,
        defaults={"epochs": 60},
        noun="member",
    )


def les_miserables() -> Graph:
    """Characters who share chapters. The novel gives no classes, so Louvain's communities stand in."""
    novel = nx.convert_node_labels_to_integers(nx.les_miserables_graph(), label_attribute="name")
    names = np.array([name for _, name in novel.nodes(data="name")], dtype=object)
    circles = sorted(nx.community.louvain_communities(novel, seed=0), key=len, reverse=True)
    circle = np.empty(len(novel), dtype=np.int64)
    for number, members in enumerate(circles):
        circle[list(members)] = number
    leads = [names[max(sorted(members), key=lambda v: novel.degree(v, "weight"))] for members in circles]
    return Graph(
        "Les Misérables",
        names,
        np.array(novel.edges, dtype=np.int64).T,
        one_hot(len(novel)),
        weights=np.array([weight for *_, weight in novel.edges(data="weight")], dtype=np.float32),
        node_labels=Labels(circle, tuple(f"{lead}'s circle" for lead in leads), "community"),
        defaults={"val_share": 0.2, "test_share": 0.5, "clusters": len(circles)},
        noun="character",
        notes=("The labels are communities detected by Louvain's method.",),
    )


def digits(neighbours: int = 5) -> Graph:
    """Handwritten digits of 8 × 8 pixels, each linked to the few that look most like it."""
    from sklearn.datasets import load_digits

    pixels, digit = load_digits(return_X_y=True)
    squares = (pixels**2).sum(axis=1)
    distance = squares[:, None] + squares - 2 * pixels @ pixels.T  # whole numbers, so ties fall alike everywhere
    np.fill_diagonal(distance, np.inf)
    nearest = np.argpartition(distance * len(digit) + np.arange(len(digit)), neighbours)[:, :neighbours]
    arcs = np.stack([np.repeat(np.arange(len(digit)), neighbours), nearest.ravel()])
    return Graph(
        "Digits",
        numbered(len(digit)),
        np.unique(np.sort(arcs, axis=0), axis=1),
        (pixels / 16).astype(np.float32),
        feature_names=tuple(f"pixel {row},{column}" for row in range(1, 9) for column in range(1, 9)),
        node_labels=Labels(digit.astype(np.int64), tuple("0123456789"), "digit"),
        defaults={"val_share": 0.2, "test_share": 0.75, "hidden": 32, "clusters": 10},
        noun="image",
        notes=(f"Each image is linked to the {neighbours} nearest to it, pixel for pixel.",),
    )
