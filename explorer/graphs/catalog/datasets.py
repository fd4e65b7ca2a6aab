"""Published data sets, downloaded on first use through PyG's classes."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from explorer.graphs.catalog.downloads import Progress, data_dir, fetch
from explorer.graphs.graph import Graph, Labels, Role, numbered

__all__ = ["Progress", "data_dir"]

CORA_TOPICS = (
    "Theory",
    "Reinforcement learning",
    "Genetic algorithms",
    "Neural networks",
    "Probabilistic methods",
    "Case based",
    "Rule learning",
)
ATOMS = ("C", "N", "O", "F", "I", "Cl", "Br")
ELEMENTS = ("type 1", "type 2", "type 3")  # of secondary structure


def planetoid(name: str, progress: Progress, classes: tuple[str, ...] = ()) -> Graph:
    data = fetch("Planetoid", name, progress)[0]
    y = data.y.numpy()
    return Graph(
        name,
        numbered(data.num_nodes),
        _once(data.edge_index.numpy()),
        sparse.csr_array(data.x.numpy()),
        node_labels=Labels(y, classes or tuple(f"Topic {c}" for c in range(y.max() + 1)), "topic"),
        node_roles=_roles(data),
        defaults={"dropout": 0.5},
        noun="paper",
    )


def cora(progress: Progress) -> Graph:
    return planetoid("Cora", progress, CORA_TOPICS)


def texas(progress: Progress) -> Graph:
    data = fetch("WebKB", "texas", progress)[0]
    return Graph(
        "Texas",
        numbered(data.num_nodes),
        _once(data.edge_index.numpy()),
        sparse.csr_array(data.x.numpy()),
        node_labels=Labels(data.y.numpy(), tuple(f"Kind {k}" for k in range(5)), "kind of page"),
        node_roles=_roles(data),
        defaults={"dropout": 0.5, "hidden": 32},
        noun="page",
        notes=("Links count both ways, and loops are dropped. The split is the first of the ten published.",),
    )


def imdb(progress: Progress) -> Graph:
    """Films, directors and actors. All three are described by the same plot keywords, so they share columns."""
    data = fetch("IMDB", "IMDB", progress)[0]
    kinds = ("movie", "director", "actor")
    counts = [data[kind].num_nodes for kind in kinds]
    first, people = np.cumsum([0, *counts]), (0, sum(counts[1:]))
    links = [data["movie", kinds[at]].edge_index.numpy() + [[0], [first[at]]] for at in (1, 2)]
    return Graph(
        "IMDB",
        np.array([f"{kind} {at}" for kind, n in zip(kinds, counts, strict=True) for at in range(n)], dtype=object),
        np.hstack(links),
        sparse.vstack([sparse.csr_array(data[kind].x.numpy()) for kind in kinds], format="csr"),
        node_labels=Labels(
            np.pad(data["movie"].y.numpy(), people, constant_values=-1), ("Action", "Comedy", "Drama"), "genre"
        ),
        node_types=Labels(np.repeat(np.arange(3), counts), kinds, "type"),
        node_roles=np.pad(_roles(data["movie"]), people),
        relations=Labels(np.repeat([0, 1], [part.shape[1] for part in links]), ("directed by", "stars"), "relation"),
        defaults={"dropout": 0.5, "hidden": 32, "epochs": 50},
    )


def tu_collection(name: str, progress: Progress, classes: tuple[str, ...], **options: Any) -> Graph:
    from torch_geometric.data import Batch

    data = Batch.from_data_list(list(fetch("TUDataset", name, progress, **options)))
    return Graph(
        name,
        numbered(data.num_nodes),
        _once(data.edge_index.numpy()),
        data.x.numpy(),
        graph_of=data.batch.numpy(),
        graph_labels=Labels(data.y.numpy(), classes),
    )


def mutag(progress: Progress) -> Graph:
    graph = tu_collection("MUTAG", progress, ("not mutagenic", "mutagenic"))
    atoms = np.array(ATOMS, dtype=object)[graph.x.argmax(axis=1)]
    return replace(graph, names=atoms, feature_names=ATOMS, noun="atom", defaults={"depth": 3, "pool": "sum"})


def proteins(progress: Progress) -> Graph:
    graph = tu_collection("PROTEINS", progress, ("enzyme", "not an enzyme"))
    defaults = {"depth": 3, "pool": "sum", "epochs": 40, "batch_size": 64, "lr": 0.005}
    return replace(graph, feature_names=ELEMENTS, noun="element", defaults=defaults)


def enzymes(progress: Progress) -> Graph:
    graph = tu_collection("ENZYMES", progress, tuple(f"EC {number}" for number in range(1, 7)), use_node_attr=True)
    measured, kind = np.hsplit(graph.x, [-len(ELEMENTS)])
    return replace(
        graph,
        x=np.hstack([(measured - measured.mean(axis=0)) / measured.std(axis=0), kind]),
        feature_names=(*(f"measurement {at + 1}" for at in range(measured.shape[1])), *ELEMENTS),
        noun="element",
        defaults={"hidden": 64, "batch_size": 64},
        notes=("The 18 measurements of each element are standardised.",),
    )


def _roles(data: Any) -> np.ndarray:
    masks = [mask.numpy().reshape(len(mask), -1)[:, 0] for mask in (data.train_mask, data.val_mask, data.test_mask)]
    return np.select(masks, [Role.TRAIN, Role.VAL, Role.TEST], Role.UNUSED).astype(np.int8)


def _once(arcs: np.ndarray) -> np.ndarray:
    """Each undirected edge once, and no loops, from a list that may hold both directions."""
    return np.unique(np.sort(arcs[:, arcs[0] != arcs[1]], axis=0), axis=1)
