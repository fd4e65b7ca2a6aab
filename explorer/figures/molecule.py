"""Where a molecule's lines and symbols go, as a chemist draws them. network.py makes the traces."""

import numpy as np

from explorer.graphs.graph import Graph

GAP = 0.17  # between the lines of a double bond, as a share of its length
INSET = 0.18  # how much shorter an inner line is at each end
SMALLEST_VIEW = np.array([6.0, 4.0])  # in bond lengths, so that a small molecule is not blown up


def symbols(graph: Graph) -> np.ndarray:
    """[N] what is written on each atom. Carbon in a skeleton is left unwritten."""
    assert graph.atoms is not None
    written = np.where(graph.atoms.known, graph.atoms.text(), graph.captions)
    return np.where(written == "C", "", written).astype(object)


def bond_length(graph: Graph, xy: np.ndarray) -> float:
    assert graph.bonds is not None
    start, end = xy[graph.edges[:, graph.bonds.known]]
    return float(np.median(np.linalg.norm(end - start, axis=1))) if len(start) else 1.5


def corners(graph: Graph, xy: np.ndarray) -> np.ndarray:
    """[2, 2]: the lower left and the upper right of what to show."""
    length = bond_length(graph, xy)
    centre = (xy.min(axis=0) + xy.max(axis=0)) / 2
    half = np.maximum(np.ptp(xy, axis=0) + 0.5 * length, length * SMALLEST_VIEW) / 2
    return np.array([centre - half, centre + half])


def bond_lines(graph: Graph, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The solid lines and the dashed ones, each as [2, L, 2] starts and ends.

    A double bond has a second line on the side of its ring or chain, or two even lines where it has no such side.
    An aromatic bond has a dashed line inside its ring.
    """
    assert graph.bonds is not None
    kind = graph.bonds.text()
    start, end = xy[graph.edges]
    along = end - start
    left = GAP * along[:, ::-1] * [-1, 1]
    side = np.where(kind == "aromatic", _side(graph, xy, kind == "aromatic"), _side(graph, xy, graph.bonds.known))
    degree = np.bincount(graph.edges[:, graph.bonds.known].ravel(), minlength=graph.num_nodes)
    even = (kind == "double") & (degree[graph.edges].min(axis=0) == 1)

    def shifted(chosen: np.ndarray, by: np.ndarray, inset: float = 0) -> np.ndarray:
        return np.stack([start + by + inset * along, end + by - inset * along])[:, chosen]

    inward = left * side[:, None]
    solid = [
        shifted(graph.bonds.known & ~even, 0 * left),
        shifted((kind == "double") & ~even, inward, INSET),
        *(shifted(even, sign * left / 2) for sign in (-1, 1)),
        *(shifted(kind == "triple", sign * 0.8 * left) for sign in (-1, 1)),
    ]
    return np.concatenate(solid, axis=1), shifted(kind == "aromatic", inward, INSET)


def _side(graph: Graph, xy: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """[E]: 1 if most of the `counted` bonds at an edge's ends lie to its left, and otherwise −1."""
    first, second = graph.edges[:, counted]
    towards_neighbours = np.zeros_like(xy)
    np.add.at(towards_neighbours, first, xy[second] - xy[first])
    np.add.at(towards_neighbours, second, xy[first] - xy[second])
    start, end = xy[graph.edges]
    lean = towards_neighbours[graph.edges].sum(axis=0)
    along = end - start
    return np.where(along[:, 0] * lean[:, 1] >= along[:, 1] * lean[:, 0], 1, -1)
