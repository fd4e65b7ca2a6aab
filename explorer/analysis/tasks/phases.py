"""A split as three pictures: what the model sees, and what it is scored on, in training, validation and test."""

from dataclasses import dataclass

import numpy as np

from explorer.analysis.scene import MOST_EDGES, Scene, member_of
from explorer.graphs.graph import Graph, Labels, Role
from explorer.graphs.layout import layout
from explorer.memo import memo
from explorer.training.tasks import Task
from explorer.training.tasks.edge import EdgeTask

ROLES = (Role.TRAIN, Role.VAL, Role.TEST)
SAMPLES = 6  # graphs drawn for each side of a collection
ACROSS = 3
SAMPLE_NODES = 200


@dataclass(frozen=True, eq=False)
class Phase:
    """Arrays are over the scene's nodes, and pairs are [2, P] positions among them."""

    scene: Scene
    seen: np.ndarray
    scored: np.ndarray  # nodes that are scored, or whose graph is
    labels: Labels | None  # of those nodes, or of the `asked` pairs
    messages: np.ndarray
    removed: np.ndarray  # cut, or held out for another phase
    asked: np.ndarray


@memo(1)
def sides_of(task: Task) -> np.ndarray | None:
    """[N]: the Role of the separate graph that each node is in. None if the model always sees every node."""
    graph = task.original
    if task.split.sides is None and task.experiment.level == "graph" and graph.num_graphs > 1:
        return task.roles[graph.graph_of]
    return task.split.sides


@memo(6)
def phase(task: Task, role: Role, scene: Scene, first: int) -> Phase:
    """`scene` is of one of the original's graphs, whose nodes begin at `first`."""
    graph = task.original
    split = task.split
    nodes = scene.nodes + first
    place = np.full(graph.num_nodes, -1)
    place[nodes] = np.arange(len(nodes))
    sides = sides_of(task)
    sees = np.ones(graph.num_nodes, dtype=bool) if sides is None else sides == role

    def drawn(pairs: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        found = np.flatnonzero(chosen & (place[pairs] >= 0).all(axis=0))
        return found[:: 1 + len(found) // MOST_EDGES]

    scored = np.zeros(len(nodes), dtype=bool)
    labels = task.labels
    asked = graph.edges[:, :0]
    removed = ~split.messages & sees[graph.edges].any(axis=0)
    if isinstance(task, EdgeTask):
        items = drawn(task.pairs, task.roles == role)
        labels = task.labels[items]
        asked = task.pairs[:, items]
        removed &= split.roles != role
    elif labels is not None:
        items = task.own[nodes] if task.experiment.level == "node" else _members(graph)[nodes]
        labels = labels[items]
        scored = task.roles[items] == role
    kept, removed = (
        graph.edges[:, drawn(graph.edges, mask)] for mask in (split.messages & sees[graph.edges[0]], removed)
    )
    return Phase(scene, sees[nodes], scored, labels, place[kept], place[removed], place[asked])


def _members(graph: Graph) -> np.ndarray:
    return np.zeros(graph.num_nodes, dtype=np.int64) if graph.graph_of is None else graph.graph_of


@memo(3)
def samples(task: Task, role: Role) -> Scene | None:
    """A few of the graphs on this side of a collection, side by side. None if there is no small one."""
    graph = task.original
    sides = sides_of(task)
    assert sides is not None
    sizes = np.diff(graph.starts)
    members = np.flatnonzero((sides[graph.starts[:-1]] == role) & (sizes <= max(SAMPLE_NODES, np.median(sizes))))
    if not len(members):
        return None
    members = np.sort(np.random.default_rng(0).permutation(members)[:SAMPLES])
    cells = []
    for number, member in enumerate(members):
        xy = layout(member_of(graph, int(member)))
        xy = (xy - (xy.min(axis=0) + xy.max(axis=0)) / 2)[:, ::-1] / np.maximum(np.ptp(xy, axis=0).max(), 1e-6)
        cells.append(xy * [0.95, 0.86] + [number % ACROSS, -(number // ACROSS)])
    nodes = np.flatnonzero(np.isin(_members(graph), members))
    return Scene(graph.subgraph(nodes), nodes, np.vstack(cells).astype(np.float32))


@memo(3)
def in_view(task: Task, role: Role) -> tuple[int, int]:
    """How many nodes the model sees in this phase, and how many edges carry its messages."""
    graph = task.original
    split = task.split
    if (sides := sides_of(task)) is None:
        return graph.num_nodes, int(split.messages.sum())
    sees = sides == role
    return int(sees.sum()), int((split.messages & sees[graph.edges[0]]).sum())


@memo(1)
def edge_fates(task: Task) -> dict[str, int]:
    """What becomes of each of the graph's edges."""
    graph = task.original
    split = task.split
    if task.experiment.task_spec.draws_non_edges:
        train = split.roles == Role.TRAIN
        unused = split.roles == Role.UNUSED
        fates = {
            "message only": unused & split.messages,
            "message and supervision": train & split.messages,
            "supervision only": train & ~split.messages,
            "held out: validation": split.roles == Role.VAL,
            "held out: test": split.roles == Role.TEST,
            "cut": unused & ~split.messages,
        }
    elif (sides := sides_of(task)) is None:
        fates = {"carry messages in every phase": split.messages}
    else:
        side = sides[graph.edges[0]] * split.messages
        names = ("cut", "in the training graph", "in the validation graph", "in the test graph")
        fates = {names[role]: side == role for role in (*ROLES, Role.UNUSED)}
    return {name: count for name, mask in fates.items() if (count := int(mask.sum()))}


@memo(1)
def shares(task: Task) -> np.ndarray:
    """[roles, classes] counts of scored items. A number has one column."""
    assert task.labels is not None
    count = max(len(task.labels.classes), 1)
    values = task.labels.values if task.labels.classes else np.zeros(len(task.roles), dtype=np.int64)
    return np.array([np.bincount(values[task.roles == role], minlength=count) for role in ROLES])
