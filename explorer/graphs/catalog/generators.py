"""Random and regular graphs from a few numbers. A recipe such as `ring:nodes=30,seed=2` names one exactly."""

import math
from dataclasses import replace
from string import ascii_uppercase
from typing import Any, ClassVar

import networkx as nx
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from scipy.spatial import KDTree

from explorer.errors import Refusal
from explorer.graphs.graph import Graph, Labels, numbered

FEATURES = 8
DEFAULTS = {"val_share": 0.2, "test_share": 0.5}
REGIONS = "Each node's class is the region it lies in. Its features hint at that, under noise."
VOTES = "Features are random. Each node's class is the feature with the largest sum over itself and its neighbours."


def _number(default: float, low: float, high: float, title: str, help: str) -> Any:
    return Field(default, ge=low, le=high, title=title, description=help)


def _nodes(default: int) -> Any:
    return _number(default, 4, 2000, "Nodes", "How many nodes there are.")


def _degree(default: float) -> Any:
    return _number(default, 0, 30, "Mean degree", "The density: how many neighbours a node has on average.")


def _classes(default: int) -> Any:
    return _number(default, 2, FEATURES, "Classes", "How many classes the nodes fall into.")


def _noise(default: float) -> Any:
    return _number(default, 0, 4, "Feature noise", "Spread of the noise on the features. The hint itself is 1.")


class Generator(BaseModel):
    """A kind of graph, whose fields are its parameters. `kind` is its name in a recipe."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    kind: ClassVar[str]
    title: ClassVar[str]

    classes: int = _classes(3)
    seed: int = _number(0, 0, 2**31 - 1, "Seed", "Another seed gives another draw.")

    @property
    def recipe(self) -> str:
        changed = self.model_dump(exclude_defaults=True) | {"seed": self.seed}
        return f"{self.kind}:" + ",".join(f"{key}={value}" for key, value in changed.items())

    def build(self) -> Graph:
        return replace(self._draw(np.random.default_rng(self.seed)), recipe=self.recipe)

    def _draw(self, random: np.random.Generator) -> Graph:
        raise NotImplementedError

    def _graph(self, network: nx.Graph, x: np.ndarray, y: np.ndarray, name: str, note: str) -> Graph:
        return Graph(
            self.title,
            numbered(len(y)),
            np.array(network.edges, dtype=np.int64).reshape(-1, 2).T,
            x.astype(np.float32),
            node_labels=Labels(y, tuple(ascii_uppercase[: self.classes]), name),
            defaults=DEFAULTS,
            notes=(note,),
        )


class Hinted(Generator):
    """Features are a node's class, one-hot, plus normal noise."""

    noise: float = _noise(0.8)

    def _hints(self, y: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return np.eye(FEATURES)[y] + self.noise * random.normal(size=(len(y), FEATURES))


class Blocks(Hinted):
    kind = "blocks"
    title = "Stochastic blocks"
    classes: int = _number(3, 2, FEATURES, "Groups", "Each group is a class.")
    size: int = _number(40, 2, 250, "Largest group", "Nodes in the largest group.")
    balance: float = _number(1.0, 0.1, 1, "Balance", "The smallest group's size, as a share of the largest's.")
    degree: float = _degree(6.0)
    homophily: float = _number(0.9, 0, 1, "Homophily", "The share of edges that stay inside a group.")

    def _draw(self, random: np.random.Generator) -> Graph:
        sizes = np.maximum(np.rint(self.size * np.linspace(1, self.balance, self.classes)), 2).astype(int)
        count = int(sizes.sum())
        edges = count * self.degree / 2
        inside = (sizes * (sizes - 1) / 2).sum()  # pairs of nodes in one group
        chance = np.full((self.classes,) * 2, edges * (1 - self.homophily) / (math.comb(count, 2) - inside))
        np.fill_diagonal(chance, edges * self.homophily / inside)
        y = np.repeat(np.arange(self.classes), sizes)
        linked = np.triu(random.random((count, count)) < chance[y][:, y], k=1)
        network = nx.Graph(np.argwhere(linked).tolist())
        note = "Each node's class is its group. Its features hint at that, under noise."
        return replace(self._graph(network, self._hints(y, random), y, "group", note), planted_groups=y)


class Voted(Generator):
    """For graphs without regions: a node's class depends on its neighbours' features."""

    def _network(self) -> nx.Graph:
        raise NotImplementedError

    def _draw(self, random: np.random.Generator) -> Graph:
        network = self._network()
        x = random.normal(size=(len(network), self.classes))
        votes = x + nx.to_scipy_sparse_array(network, range(len(network))) @ x
        return replace(self._graph(network, x, votes.argmax(axis=1), "vote", VOTES), defaults=DEFAULTS | {"depth": 1})


class ErdosRenyi(Voted):
    kind = "erdos-renyi"
    title = "Erdős–Rényi"
    nodes: int = _nodes(100)
    degree: float = _degree(4.0)

    def _network(self) -> nx.Graph:
        return nx.fast_gnp_random_graph(self.nodes, min(self.degree / (self.nodes - 1), 1), self.seed)


class BarabasiAlbert(Voted):
    kind = "barabasi-albert"
    title = "Barabási–Albert"
    nodes: int = _nodes(100)
    links: int = _number(2, 1, 10, "Links", "Each new node links to this many, preferring the well linked.")

    def _network(self) -> nx.Graph:
        return nx.barabasi_albert_graph(self.nodes, min(self.links, self.nodes - 1), self.seed)


class Placed(Hinted):
    """For graphs with a natural drawing: the classes are equal sectors around its centre."""

    classes: int = _classes(4)

    def _network(self, random: np.random.Generator) -> tuple[nx.Graph, np.ndarray]:
        """The graph, and each node's place as a complex number around 0."""
        raise NotImplementedError

    def _regions(self, z: np.ndarray) -> np.ndarray:
        return np.argsort(np.argsort(np.angle(-z), kind="stable")) * self.classes // len(z)

    def _draw(self, random: np.random.Generator) -> Graph:
        network, z = self._network(random)
        y = self._regions(z)
        graph = self._graph(network, self._hints(y, random), y, "region", REGIONS)
        return replace(graph, positions=np.stack([z.real, z.imag], axis=1))


def _circle(count: int) -> np.ndarray:
    return np.exp(2j * np.pi * (np.arange(count) + 0.5) / count)


class WattsStrogatz(Placed):
    kind = "watts-strogatz"
    title = "Watts–Strogatz"
    nodes: int = _nodes(60)
    reach: int = _number(2, 1, 10, "Reach", "Each node links to this many on either side.")
    rewire: float = _number(0.1, 0, 1, "Rewiring", "The chance that an edge jumps to a random node.")

    def _network(self, random: np.random.Generator) -> tuple[nx.Graph, np.ndarray]:
        network = nx.watts_strogatz_graph(self.nodes, min(2 * self.reach, self.nodes), self.rewire, self.seed)
        return network, _circle(self.nodes) * (1 - 0.12 * (np.arange(self.nodes) % 2))  # so short chords show


class Geometric(Placed):
    kind = "geometric"
    title = "Geometric"
    nodes: int = _nodes(120)
    degree: float = _degree(7.0)

    def _network(self, random: np.random.Generator) -> tuple[nx.Graph, np.ndarray]:
        xy = (random.random((self.nodes, 2)) - 0.5) * [1.5, 1]
        radius = math.sqrt(1.5 * self.degree / (math.pi * self.nodes))
        return nx.Graph(sorted(KDTree(xy).query_pairs(radius))), xy @ [1, 1j]


class Ring(Placed):
    kind = "ring"
    title = "Ring"
    noise: float = _noise(0.5)
    nodes: int = _nodes(48)

    def _network(self, random: np.random.Generator) -> tuple[nx.Graph, np.ndarray]:
        return nx.cycle_graph(self.nodes), _circle(self.nodes)


class Star(Placed):
    kind = "star"
    title = "Star"
    noise: float = _noise(0.25)
    arms: int = _number(36, 3, 200, "Arms", "How many arms meet at the hub.")
    length: int = _number(1, 1, 10, "Arm length", "Nodes in each arm.")

    def _network(self, random: np.random.Generator) -> tuple[nx.Graph, np.ndarray]:
        network = nx.Graph((max(node - self.arms, 0), node) for node in range(1, self.arms * self.length + 1))
        return network, np.append(0, np.outer(np.arange(self.length) + 1.5, _circle(self.arms)))


class Grid(Placed):
    kind = "grid"
    title = "Grid"
    rows: int = _number(10, 2, 44, "Rows", "Nodes from top to bottom.")
    columns: int = _number(14, 2, 44, "Columns", "Nodes from side to side.")

    def _network(self, random: np.random.Generator) -> tuple[nx.Graph, np.ndarray]:
        row, column = np.divmod(np.arange(self.rows * self.columns), self.columns)
        z = column - 1j * row
        return nx.convert_node_labels_to_integers(nx.grid_2d_graph(self.rows, self.columns)), z - z.mean()


class Tree(Placed):
    kind = "tree"
    title = "Tree"
    classes: int = _classes(3)
    branches: int = _number(3, 2, 6, "Branches", "Children of each inner node.")
    height: int = _number(4, 1, 9, "Height", "Steps from the root to a leaf.")

    def _network(self, random: np.random.Generator) -> tuple[nx.Graph, np.ndarray]:
        if (leaves := self.branches**self.height) > 2000:
            raise Refusal(f"That tree has {leaves:,} leaves, and the limit is 2,000. Lower the height or the branches.")
        rings = [level * _circle(self.branches**level) for level in range(self.height + 1)]
        return nx.balanced_tree(self.branches, self.height), np.concatenate(rings)


class Barbell(Placed):
    kind = "barbell"
    title = "Barbell"
    classes: int = _classes(2)
    bell: int = _number(10, 3, 100, "Bell size", "Nodes in each of the two cliques.")
    bar: int = _number(4, 0, 50, "Bar length", "Nodes on the path between them.")

    def _network(self, random: np.random.Generator) -> tuple[nx.Graph, np.ndarray]:
        step = min(0.55, 4 / (self.bar + 1))
        bar = step * (np.arange(self.bar) - (self.bar - 1) / 2)
        right = 1 + step * (self.bar + 1) / 2 - np.exp(2j * np.pi * np.arange(self.bell) / self.bell)
        return nx.barbell_graph(self.bell, self.bar), np.concatenate([-right[::-1], bar, right])

    def _regions(self, z: np.ndarray) -> np.ndarray:
        return np.arange(len(z)) * self.classes // len(z)


GENERATORS: dict[str, type[Generator]] = {
    kind.kind: kind
    for kind in (Blocks, ErdosRenyi, BarabasiAlbert, WattsStrogatz, Geometric, Ring, Star, Grid, Tree, Barbell)
}


def parameters(kind: type[Generator]) -> list[str]:
    """The generator's parameters: those of the shape, then those of the labels and features, then the seed."""
    last = ["classes", "noise", "seed"]
    return sorted(kind.model_fields, key=lambda key: last.index(key) if key in last else -1)


def limits(kind: type[Generator], key: str) -> tuple[float, float]:
    """The least and the greatest value of a parameter."""
    low, high = kind.model_fields[key].metadata
    return low.ge, high.le


def parse(recipe: str) -> Generator:
    """The generator that this text names, or a Refusal that says what is valid."""
    name, _, listed = recipe.partition(":")
    if name not in GENERATORS:
        raise Refusal(f"There is no generator {name!r}. Choose from: {', '.join(GENERATORS)}.")
    kind = GENERATORS[name]
    pairs = (part.partition("=") for part in listed.split(",") if part.strip())
    try:
        return kind.model_validate({key.strip(): value.strip() for key, _, value in pairs})
    except ValidationError as error:
        fault = error.errors()[0]
    key = str(fault["loc"][0])
    if key not in kind.model_fields:
        raise Refusal(f"{name} has no parameter {key!r}. Choose from: {', '.join(parameters(kind))}.")
    low, high = limits(kind, key)
    number = "whole number" if kind.model_fields[key].annotation is int else "number"
    raise Refusal(f"{key} cannot be {fault['input']!r}. It takes a {number} from {low} to {high}.")
