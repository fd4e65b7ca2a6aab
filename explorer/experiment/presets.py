"""Named sets of settings. docs/results.md says where each differs from its paper."""

from typing import Any

_CITATION = {"task": "node", "depth": 2, "after": 0, "features": "normalised", "weight_decay": 5e-4}
_TEN_FOLDS = {"task": "graph", "folds": 10, "val_share": 0.1, "weight_decay": 0.0}

_GINE = {"task": "graph", "layer": "gine", "depth": 3, "hidden": 64, "weight_decay": 0.0, "batch_size": 32}

# Attention that keeps a node's own embedding apart from its neighbours', which helps where they are unlike it.
UNLIKE_NEIGHBOURS = {"layer": "gat", "self_loops": False, "self_message": "concat"}

PRESETS: dict[str, dict[str, Any]] = {
    # Kipf and Welling 2017
    "gcn-paper": {
        **_CITATION,
        "layer": "gcn",
        "hidden": 16,
        "dropout": 0.5,
        "lr": 0.01,
        "deep_decay": 0.0,
        "epochs": 200,
    },
    # Veličković et al. 2018
    "gat-paper": {
        **_CITATION,
        "layer": "gat",
        "hidden": 8,
        "heads": 8,
        "activation": "elu",
        "dropout": 0.6,
        "attention_dropout": 0.6,
        "lr": 0.005,
        "epochs": 1000,
        "patience": 100,
    },
    # Chen et al. 2020 (GCNII). Raw features let it learn in tens of epochs, where the paper takes hundreds.
    "deep-gcn": {
        "task": "node",
        "layer": "gcn",
        "depth": 32,
        "hidden": 64,
        "before": 1,
        "after": 1,
        "skip": "initial",
        "initial_share": 0.1,
        "identity": 0.5,
        "features": "raw",
        "dropout": 0.6,
        "lr": 0.01,
        "weight_decay": 5e-4,
        "deep_decay": 20.0,
        "epochs": 60,
    },
    # Xu et al. 2019
    "gin-paper": {
        **_TEN_FOLDS,
        "layer": "gin",
        "depth": 4,
        "hidden": 32,
        "norm": "batch",
        "skip": "jumping",
        "pool": "sum",
        "batch_size": 32,
        "lr": 0.01,
        "epochs": 60,
    },
    # Ying et al. 2018
    "diffpool-paper": {
        **_TEN_FOLDS,
        "layer": "sage",
        "depth": 2,
        "hidden": 32,
        "norm": "batch",
        "pool": "diffpool",
        "clusters": 8,
        "batch_size": 64,
        "lr": 0.005,
        "epochs": 20,
    },
    # Platonov et al. 2023, with narrower layers and fewer epochs
    "gat-minesweeper": {
        **UNLIKE_NEIGHBOURS,
        "task": "node",
        "metric": "auc",
        "depth": 5,
        "heads": 4,
        "hidden": 8,
        "before": 1,
        "after": 2,
        "skip": "residual",
        "norm": "layer",
        "activation": "gelu",
        "weight_decay": 0.0,
        "epochs": 150,
    },
    # GINE (Hu et al. 2020) on two of MoleculeNet's data sets (Wu et al. 2018)
    "gine-esol": {
        **_GINE,
        "norm": "none",
        "skip": "jumping",
        "pool": "mean",
        "after": 2,
        "lr": 0.003,
        "batch_size": 64,
        "epochs": 48,
        "val_share": 0.1,
        "test_share": 0.1,
    },
    "gine-bbbp": {**_GINE, "metric": "auc", "norm": "batch", "pool": "mean", "lr": 0.001, "epochs": 30},
    # Kipf and Welling 2016
    "gae-paper": {
        "task": "link",
        "layer": "gcn",
        "depth": 2,
        "hidden": 32,
        "embedding": 16,
        "after": 0,
        "edge_head": "dot",
        "features": "raw",
        "dropout": 0.0,
        "weight_decay": 0.0,
        "lr": 0.01,
        "epochs": 200,
        "val_share": 0.05,
        "test_share": 0.1,
    },
}
