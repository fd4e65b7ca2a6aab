"""Who is trained on, who is held out, and which edges carry messages."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csgraph

from explorer.errors import Refusal
from explorer.experiment import Experiment, shown
from explorer.graphs.graph import Graph, Labels, Role
from explorer.graphs.splits.negatives import Pairs, scoring_negatives
from explorer.graphs.splits.targets import targets
from explorer.memo import memo

ASKED_INSIDE = 0.3  # the share of a held-out graph's edges that an inductive link split hides and asks about
SETTINGS = (
    *("task", "target", "split", "own_split", "given_split", "val_share", "test_share"),
    *("supervision_share", "folds", "fold", "split_seed"),
)


@dataclass(frozen=True, eq=False)
class Split:
    roles: np.ndarray  # a Role for each node, edge or graph: whichever the task is about
    messages: np.ndarray  # [E] bool: the edges that the model may pass messages along
    sides: np.ndarray | None = None  # [N], if inductive: the Role of the separate graph that each node is in
    negatives: Pairs | None = None  # for links: the non-edges that scores are taken against


def split_of(graph: Graph, experiment: Experiment) -> Split:
    """It depends on the split's own settings alone, so every model and seed meets the same one."""
    return _split(graph, Experiment(**{key: getattr(experiment, key) for key in SETTINGS}))


def own_roles(graph: Graph, experiment: Experiment) -> np.ndarray | None:
    """The graph's own split, if it has one and the experiment uses it."""
    splits = given_splits(graph, experiment)
    if not splits:
        return None
    if len(splits) == 1:
        return splits[0]
    if experiment.given_split > len(splits):
        raise Refusal(f"There is no given_split {experiment.given_split}: {graph.name} has {len(splits)} splits.")
    return splits[experiment.given_split - 1]


def given_splits(graph: Graph, experiment: Experiment) -> list[np.ndarray]:
    """The graph's own splits that the experiment may use, each as a Role for every node, or for every graph."""
    if not (experiment.own_split and shown("own_split").when(experiment)):
        return []
    if experiment.level == "node" and graph.node_splits is not None:
        return list(graph.node_splits.T)
    roles = graph.graph_roles if experiment.level == "graph" else graph.node_roles
    return [] if roles is None else [roles]


@memo(12)
def _split(graph: Graph, experiment: Experiment) -> Split:
    every = np.ones(graph.num_edges, dtype=bool)
    if experiment.task_spec.finds_clusters:
        return Split(np.full(graph.num_nodes, Role.UNUSED, dtype=np.int8), every)
    if (labels := targets(graph, experiment)) is None:
        return _links(graph, experiment)
    own = own_roles(graph, experiment)
    if experiment.level == "graph":
        roles = dealt(labels, experiment) if own is None else _known(labels, own)
        split = Split(roles, every, roles[graph.graph_of])
    elif experiment.split == "transductive":
        split = Split(dealt(labels, experiment) if own is None else _known(labels, own), every)
    elif experiment.level == "node" and (own is not None or graph.num_graphs == 1):
        roles = dealt(labels, experiment) if own is None else _known(labels, own)
        sides = _with_unlabelled(graph, roles)
        split = Split(roles, _inside(graph, sides), sides)
    else:
        sides = _sides(graph, experiment)
        inside = _inside(graph, sides)
        roles = sides if experiment.level == "node" else sides[graph.edges[0]] * inside
        split = Split(_known(labels, roles), inside, sides)
    if not (split.roles == Role.TRAIN).any():
        remedy = "set own_split=false" if own is not None else "lower val_share and test_share"
        raise Refusal(f"Nothing labelled is left for training. Add labels, or {remedy}.")
    return split


def dealt(labels: Labels, experiment: Experiment) -> np.ndarray:
    """A Role for each item. Every class is shared out alike, and keeps a member for training."""
    order = np.random.default_rng(experiment.split_seed).permutation(np.flatnonzero(labels.known))
    strata = labels.values[order] if labels.classes else np.zeros(len(order), dtype=np.int64)
    order, strata = order[by_class := np.argsort(strata, kind="stable")], strata[by_class]
    roles = np.full(len(labels.values), Role.UNUSED, dtype=np.int8)
    done = val = test = 0  # running totals, so that the remainders of small classes add up
    for members in np.split(order, np.flatnonzero(np.diff(strata)) + 1):
        if experiment.folds:
            tested = (done + np.arange(len(members))) % experiment.folds == experiment.fold - 1
        else:
            wanted = round(experiment.test_share * (done + len(members))) - test
            tested = np.arange(len(members)) < min(wanted, len(members) - 1)
        done = done + len(members)
        rest = members[~tested]
        chosen = rest[: max(0, min(round(experiment.val_share * done) - val, len(rest) - 1))]
        roles[rest] = Role.TRAIN
        roles[chosen] = Role.VAL
        roles[members[tested]] = Role.TEST
        val = val + len(chosen)
        test = test + int(tested.sum())
    return roles


def _alike(count: int) -> Labels:
    return Labels(np.zeros(count, dtype=np.float32))


def _known(labels: Labels, roles: np.ndarray) -> np.ndarray:
    return np.where(labels.known, roles, Role.UNUSED).astype(np.int8)


def _inside(graph: Graph, sides: np.ndarray) -> np.ndarray:
    return sides[graph.edges[0]] == sides[graph.edges[1]]


def _sides(graph: Graph, experiment: Experiment) -> np.ndarray:
    """Nodes dealt out with no regard to edges or labels. A collection's graphs stay whole."""
    if graph.num_graphs > 1:
        return dealt(_alike(graph.num_graphs), experiment)[graph.graph_of]
    return dealt(graph.node_types or _alike(graph.num_nodes), experiment)


def _with_unlabelled(graph: Graph, roles: np.ndarray) -> np.ndarray:
    """An unlabelled node joins the first side that reaches it through other unlabelled nodes.

    Training comes first, so its graph owes nothing to the edges of held-out nodes.
    """
    sides = roles.copy()
    last = max(roles.max(), Role.TRAIN)
    for role in range(Role.TRAIN, last):
        free = np.flatnonzero((sides == Role.UNUSED) | (sides == role))
        _, piece = csgraph.connected_components(graph.adjacency[free][:, free], directed=False)
        sides[free[np.isin(piece, piece[sides[free] == role])]] = role
    return np.where(sides == Role.UNUSED, last, sides).astype(np.int8)


def _links(graph: Graph, experiment: Experiment) -> Split:
    """All the edges between two nodes share one fate, whatever their direction or type. Loops only carry messages."""
    ends = np.sort(graph.edges, axis=0)
    pair, keys = pd.factorize(ends[0] * graph.num_nodes + ends[1])
    u, v = np.divmod(keys, graph.num_nodes)
    sides = _sides(graph, experiment) if experiment.split == "inductive" else None
    if sides is None:
        roles = dealt(Labels(np.where(u == v, np.nan, 0)), experiment)
    else:
        roles = np.where((sides[u] == sides[v]) & (u != v), sides[u], Role.UNUSED).astype(np.int8)
    messages = (roles == Role.TRAIN) | (u == v)
    order = np.random.default_rng([experiment.split_seed, 1]).permutation(len(keys))
    hidden = {Role.TRAIN: experiment.supervision_share}
    if sides is not None:
        hidden |= {Role.VAL: ASKED_INSIDE, Role.TEST: ASKED_INSIDE}
    for role, share in hidden.items():
        if share:
            asked, rest = np.split(members := order[roles[order] == role], [int(np.ceil(share * len(members)))])
            messages[asked] = False
            messages[rest] = True
            roles[rest] = Role.UNUSED
    roles = roles[pair]
    negatives = scoring_negatives(graph, roles, sides, np.random.default_rng([experiment.split_seed, 2]))
    _check_links(graph, experiment, roles, negatives.roles)
    return Split(roles, messages[pair], sides, negatives)


def _check_links(graph: Graph, experiment: Experiment, positive: np.ndarray, negative: np.ndarray) -> None:
    wanted = (
        (Role.TRAIN, 1, "training", "lower val_share and test_share"),
        (Role.TEST, experiment.folds or experiment.test_share, "testing", "raise test_share"),
        (Role.VAL, experiment.val_share, "validation", "raise val_share or set it to 0"),
    )
    for role, share, purpose, remedy in wanted:
        if share and role not in positive:
            remedy = "use split=transductive" if experiment.split == "inductive" else remedy
            raise Refusal(
                f"{graph.name} has too few edges: this split leaves none for {purpose}. Add edges, or {remedy}."
            )
    for role, share, purpose, _ in wanted:
        if share and role not in negative:
            raise Refusal(
                f"Nearly every pair of nodes in {graph.name} is linked, so no non-edge is left for {purpose}. "
                "task=link needs some to tell edges from."
            )
