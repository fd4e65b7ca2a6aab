"""Who is trained on, and who is held out."""

import numpy as np

from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.graph import Labels, Role


def stratified(labels: Labels, val_share: float, test_share: float, seed: int) -> np.ndarray:
    """A Role for each item. Every class is shared out alike, and keeps a member for training."""
    random = np.random.default_rng(seed)
    known = random.permutation(np.flatnonzero(labels.known))
    strata = labels.values[known] if labels.classes else np.zeros(len(known))
    order = np.argsort(strata, kind="stable")
    roles = np.full(len(labels.values), Role.UNUSED, dtype=np.int8)
    for members in np.split(known[order], np.flatnonzero(np.diff(strata[order])) + 1):
        test = min(round(test_share * len(members)), len(members) - 1)
        val = min(round(val_share * len(members)), len(members) - 1 - test)
        roles[members] = Role.TRAIN
        roles[members[:test]] = Role.TEST
        roles[members[test : test + val]] = Role.VAL
    return roles


def roles_for(labels: Labels, own: np.ndarray | None, experiment: Experiment) -> np.ndarray:
    """The graph's own split where it has one, else a stratified one. Unlabelled items are never used."""
    if own is not None and experiment.own_split:
        roles = np.where(labels.known, own, Role.UNUSED).astype(np.int8)
    else:
        roles = stratified(labels, experiment.val_share, experiment.test_share, experiment.split_seed)
    if not (roles == Role.TRAIN).any():
        raise Refusal("Nothing labelled is marked for training. Add a label, or set own_split=false.")
    return roles
