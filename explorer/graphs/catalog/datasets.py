"""Published data sets, downloaded on first use through PyG's classes."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from explorer.experiment.presets import PRESETS, UNLIKE_NEIGHBOURS
from explorer.graphs import molecules, readers
from explorer.graphs.catalog.downloads import Progress, data_dir, fetch, fetch_molecules
from explorer.graphs.graph import Graph, Labels, Role, numbered
from explorer.graphs.readers.molecules import build as build_molecules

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
MUTAG_BONDS = ("aromatic", "single", "double", "triple")  # in the order of its edge labels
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
        node_splits=_splits(data),
        defaults={**UNLIKE_NEIGHBOURS, "dropout": 0.5, "hidden": 32},
        noun="page",
        notes=("Links count both ways, and loops are dropped. A single run uses the first of ten published splits.",),
    )


def minesweeper(progress: Progress) -> Graph:
    """A square board. Each cell is joined to the eight around it, and counts their mines or is hidden."""
    data = fetch("HeterophilousGraphDataset", "minesweeper", progress)[0]
    row, column = np.divmod(np.arange(data.num_nodes), math.isqrt(data.num_nodes))
    return Graph(
        "Minesweeper",
        numbered(data.num_nodes),
        _once(data.edge_index.numpy()),
        data.x.numpy(),
        feature_names=("hidden", *(f"mines around = {count}" for count in ("0", "1", "2", "3", "4", "5+"))),
        positions=np.stack([column, -row], axis=1).astype(np.float32),
        node_labels=Labels(data.y.numpy(), ("safe", "mine"), "cell"),
        node_roles=_roles(data),
        node_splits=_splits(data),
        defaults=PRESETS["gat-minesweeper"],
        noun="cell",
        notes=("A single run uses the first of ten published splits.",),
    )


def esol(progress: Progress) -> Graph:
    graph = _molecule_net("esol", 1128, progress)
    assert graph.graph_labels
    return replace(graph, name="ESOL", graph_labels=replace(graph.graph_labels, name="log solubility (mol/L)"))


def bbbp(progress: Progress) -> Graph:
    graph = _molecule_net("bbbp", 2050, progress, scaffold_split=True)
    assert graph.graph_labels
    return replace(
        graph,
        name="BBBP",
        graph_labels=Labels(graph.graph_labels.values, ("does not cross", "crosses"), "blood–brain barrier"),
        notes=(*graph.notes, "The split is by scaffold, so test molecules have ring systems that training never saw."),
    )


def _molecule_net(folder: str, rows: int, progress: Progress, scaffold_split: bool = False) -> Graph:
    """In these tables the label stands just before the SMILES, which are last."""
    molecules.require_rdkit()
    tables = readers.read([fetch_molecules(folder, rows, progress)], "molecules")
    graph = build_molecules(tables, readers.guess(tables, tables.nodes.columns[-2]), scaffold_split)
    return replace(graph, notes=tuple(note for note in graph.notes if note.startswith("Skipped")))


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
    arcs = data.edge_index.numpy()
    kept = _first_of_each(arcs)
    features = data.edge_attr.numpy()[kept] if data.edge_attr is not None else None
    return Graph(
        name,
        numbered(data.num_nodes),
        np.sort(arcs[:, kept], axis=0),
        data.x.numpy(),
        edge_features=features,
        edge_feature_names=tuple(f"kind = {at}" for at in range(data.num_edge_features)),
        graph_of=data.batch.numpy(),
        graph_labels=Labels(data.y.numpy(), classes),
    )


def mutag(progress: Progress) -> Graph:
    graph = tu_collection("MUTAG", progress, ("not mutagenic", "mutagenic"))
    atoms = Labels(graph.x.argmax(axis=1), ATOMS, "atom")
    graph = replace(graph, names=atoms.text(), feature_names=ATOMS, noun="atom", defaults={"depth": 3, "pool": "sum"})
    if graph.edge_features is None:
        return replace(graph, notes=("MUTAG_edge_labels.txt is missing, so the bonds have no types.",))
    kinds = np.array([molecules.BONDS.index(kind) for kind in MUTAG_BONDS])[graph.edge_features.argmax(axis=1)]
    graph = replace(
        graph,
        atoms=atoms,
        bonds=Labels(kinds, molecules.BONDS, "bond"),
        edge_features=np.eye(len(molecules.BONDS), dtype=np.float32)[kinds],
        edge_feature_names=molecules.BOND_FEATURES[: len(molecules.BONDS)],
    )
    return replace(graph, positions=molecules.skeleton_coordinates(graph)) if molecules.has_rdkit() else graph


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
    return _splits(data)[:, 0].copy()


def _splits(data: Any) -> np.ndarray:
    masks = [mask.numpy().reshape(len(mask), -1) for mask in (data.train_mask, data.val_mask, data.test_mask)]
    return np.select(masks, [Role.TRAIN, Role.VAL, Role.TEST], Role.UNUSED).astype(np.int8)


def _once(arcs: np.ndarray) -> np.ndarray:
    """Each undirected edge once, and no loops, from a list that may hold both directions."""
    return np.sort(arcs[:, _first_of_each(arcs)], axis=0)


def _first_of_each(arcs: np.ndarray) -> np.ndarray:
    """The position of one arc for each undirected edge that is not a loop, in the order of the edges' ends."""
    first = np.unique(np.sort(arcs, axis=0), axis=1, return_index=True)[1]
    return first[arcs[0, first] != arcs[1, first]]
