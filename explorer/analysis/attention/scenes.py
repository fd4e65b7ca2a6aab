"""The part of a graph around one node, and the groups that nodes are coloured and ordered by."""

import numpy as np
from scipy.sparse import csgraph

from explorer.analysis.scene import Scene, nearest
from explorer.graphs.graph import Graph
from explorer.graphs.layout import layout
from explorer.memo import memo

TINY = 8  # parts of up to this many nodes are shown several at a time, in a grid
ACROSS = 3
DOWN = 2
ROUNDS = 40  # of the iterations in `_placed`
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@memo(1)
def _parts(graph: Graph) -> np.ndarray:
    return csgraph.connected_components(graph.adjacency, directed=False)[1]


@memo(1)
def _tiles(graph: Graph) -> np.ndarray:
    """[N]: for a node in a tiny part, which of the grids of such parts it is in. For any other, −1."""
    is_tiny = np.bincount(_parts(graph)) <= TINY
    return np.where(is_tiny, (is_tiny.cumsum() - 1) // (ACROSS * DOWN), -1)[_parts(graph)]


@memo(32)
def close_up(graph: Graph, node: int, most: int) -> Scene:
    """The `most` nodes nearest to this one. A tiny part of the graph is shown with its next fellows."""
    if len(nearest(graph, node, TINY + 1)) <= TINY:
        return _side_by_side(graph, int(_tiles(graph)[node]))
    nodes = np.sort(nearest(graph, node, most))
    near = graph.subgraph(nodes)
    xy = _placed(len(nodes), near.edges) if near.positions is None else layout(near)
    return Scene(near, nodes, xy, f"the nearest {len(nodes)} of {graph.num_nodes:,}")


def _placed(count: int, edges: np.ndarray) -> np.ndarray:
    """[n, 2]: a connected graph, drawn so that distances match those along its edges (Gansner, Koren and North 2004).

    It is `layout` cut down to plain arithmetic, which takes a millisecond and which attention-scenes.js repeats.
    """
    linked = np.zeros((count, count))
    linked[edges[0], edges[1]] = linked[edges[1], edges[0]] = 1
    np.fill_diagonal(linked, 0)
    degree = linked.sum(axis=1)
    unshared = degree[:, None] + degree - 2 * linked @ linked
    wanted = csgraph.floyd_warshall(linked * unshared**0.4)

    squares = wanted**2
    products = (squares.mean(axis=0) + squares.mean(axis=0)[:, None] - squares.mean() - squares) / 2
    spiral = np.exp(1j * GOLDEN_ANGLE * np.arange(count))
    x, y = spiral.real, spiral.imag
    for _ in range(ROUNDS):  # classical scaling, by power iteration
        x = products @ x + x
        x /= np.sqrt(x @ x)
        y = products @ y + y
        y -= (x @ y) * x
        y /= np.sqrt(y @ y)
    z = x * np.sqrt(abs(x @ products @ x)) + 1j * y * np.sqrt(abs(y @ products @ y)) + 0.3 * spiral  # twins are parted

    weight = 1 / (squares + np.diag(np.full(count, np.inf)))
    strength = weight * wanted
    total = weight.sum(axis=1)
    for _ in range(ROUNDS):
        push = strength / (abs(z[:, None] - z) + 1e-6)
        z = ((weight - push) @ z + push.sum(axis=1) * z) / total
    gap = 1.7 * np.sqrt(z.var() / count)
    for _ in range(ROUNDS // 4):  # nodes that lie too close are moved apart
        apart = z[:, None] - z
        z += 0.3 * (apart * np.maximum(gap / (abs(apart) + 1e-6) - 1, 0)).sum(axis=1)
    x, y = z.real - z.real.min(), z.imag - z.imag.min()
    # Most fill the same box, so that the browser need not redraw a figure's axes for another node.
    return np.stack([1.5 * (x / x.max()), y / max(y.max(), x.max() / 3)], axis=1).astype(np.float32)


@memo(2)
def _side_by_side(graph: Graph, tile: int) -> Scene:
    nodes = np.flatnonzero(_tiles(graph) == tile)
    shown = graph.subgraph(nodes)
    places = np.unique(_parts(graph)[nodes], return_inverse=True)[1]
    xy = np.zeros((len(nodes), 2), dtype=np.float32)
    for place in range(places.max() + 1):
        own = _tiny_layout(shown.subgraph(np.flatnonzero(places == place)), _known_shapes(graph))
        xy[places == place] = 0.76 * own + [place % ACROSS, -(place // ACROSS)]
    return Scene(shown, nodes, xy, f"{len(nodes)} of {graph.num_nodes:,}")


@memo(1)
def _known_shapes(graph: Graph) -> dict[bytes, np.ndarray]:
    return {}


def _tiny_layout(part: Graph, known: dict[bytes, np.ndarray]) -> np.ndarray:
    """Within a unit square round the origin. Most tiny parts have the edges of an earlier one."""
    shape = part.edges.tobytes()
    if shape not in known or part.positions is not None:
        xy = layout(part)
        xy = (xy - (xy.min(axis=0) + xy.max(axis=0)) / 2) / np.maximum(np.ptp(xy, axis=0), 1e-9)
        known[shape] = xy
        return xy
    return known[shape]


@memo(1)
def fixed_places(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """What the browser needs to repeat any `close_up`: [N] tiles, and [N, 2] places, NaN where `_placed` gives them."""
    tiles = _tiles(graph)
    xy = np.full((graph.num_nodes, 2), np.nan, dtype=np.float32)
    if graph.positions is not None:
        xy[:] = graph.positions
    for tile in range(tiles.max() + 1):
        scene = _side_by_side(graph, tile)
        xy[scene.nodes] = scene.xy
    return tiles, xy


@memo(1)
def node_classes(graph: Graph) -> tuple[np.ndarray, tuple[str, ...]]:
    """What nodes are coloured and ordered by: a class, or −1, for each; and the classes' names.

    Nodes that are named after a feature, as atoms are, go by that if they outnumber the labelled ones.
    Where an answer is planted, a sender has the class that its features name, as "says B" does.
    """
    labels = next((each for each in (graph.node_labels, graph.node_types) if each and each.classes), None)
    used = set() if graph.names is None else set(graph.names)
    names = graph.feature_names if used & set(graph.feature_names) else ()
    place = {name: column for column, name in enumerate(names)}
    named = np.array([place.get(name, -1) for name in graph.captions])
    if labels is None or (named >= 0).sum() > labels.known.sum():
        return named, names
    values = labels.values.copy()
    if graph.planted_edges is not None and isinstance(graph.x, np.ndarray):
        for column, name in enumerate(graph.feature_names):
            if (told := name.rpartition(" ")[2]) in labels.classes:
                values[~labels.known & (graph.x[:, column] > 0)] = labels.classes.index(told)
    return values, labels.classes


@memo(1)
def scattered(graph: Graph, most: int) -> np.ndarray:
    """Up to `most` nodes from all over the graph."""
    return np.sort(np.random.default_rng(0).permutation(graph.num_nodes)[:most])


@memo(2)
def spread_out(graph: Graph, node: int, most: int) -> Scene:
    """The `scattered` nodes and this one. They have no places: it is for a matrix."""
    nodes = np.union1d(scattered(graph, most), [node])
    note = f"{len(nodes)} of {graph.num_nodes:,}, drawn at random" if len(nodes) < graph.num_nodes else ""
    return Scene(graph.subgraph(nodes), nodes, np.zeros((len(nodes), 2), dtype=np.float32), note)
