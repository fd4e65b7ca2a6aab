"""The code itself: templates give the cells, and only the imports and constants that they use are put above them."""

import json
import re
import textwrap
from dataclasses import asdict, dataclass
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from explorer.analysis.predictions import METRICS
from explorer.analysis.view import ModelView
from explorer.code.plan import Plan, plan_of
from explorer.experiment import shown
from explorer.training.tasks.scoring import units_of

TEMPLATES = Environment(
    loader=PackageLoader("explorer.code"), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
CELLS = {"data": "The graph", "layer": "The layer", "model": "The model", "training": "Training and scoring"}
ACTIVATIONS = {"relu": "ReLU", "elu": "ELU", "leaky-relu": "LeakyReLU", "gelu": "GELU", "tanh": "Tanh"}
STANDARD = {
    "argparse": "import argparse",
    "copy": "import copy",
    "math": "import math",
    "Path": "from pathlib import Path",
}
MODULES = {"np": "import numpy as np", "torch": "import torch", "F": "import torch.nn.functional as F"}
NAMES = {
    "safetensors.torch": "load_file",
    "sklearn.metrics": "balanced_accuracy_score f1_score roc_auc_score",
    "torch": "Tensor nn",
    "torch_geometric.data": "Data",
    "torch_geometric.loader": "DataLoader",
    "torch_geometric.nn": "MLP BatchNorm GATConv GATv2Conv GCN2Conv GCNConv GINConv GINEConv GPSConv GraphConv "
    "PairNorm RGCNConv SAGEConv SimpleConv TransformerConv "
    "global_add_pool global_max_pool global_mean_pool",
    "torch_geometric.utils": "add_remaining_self_loops add_self_loops dropout_edge negative_sampling "
    "remove_self_loops scatter to_dense_adj to_dense_batch",
}
LARGE = 2**30  # bytes of dense features that deserve a warning


@dataclass(frozen=True)
class Source:
    title: str
    about: str
    settings: str
    cells: dict[str, str]  # by heading
    main: str

    def script(self) -> str:
        body = "\n\n\n".join([self.settings, *self.cells.values(), self.main])
        usage = (
            "    python train.py                                # train from scratch\n"
            "    python train.py --weights weights.safetensors  # score the app's weights"
        )
        return f'"""{self.title}\n\n{usage}\n\n{self.about}\n"""\n\n{_imports(body)}\n\n{body}\n'

    def notebook(self) -> str:
        sections = self.cells | {
            "Train from scratch": 'data = load("graph.npz")\ntorch.manual_seed(SEED)\nmodel = Net().to(DEVICE)\n'
            "fit(model, data)\nevaluate(model, data)",
            "Score the app's weights": 'model.load_state_dict(load_file("weights.safetensors"))\nevaluate(model, data)',
        }
        imports = _imports("\n".join([self.settings, *sections.values()]))
        cells = [("markdown", f"# {self.title[:-1]}\n\n{self.about}"), ("code", f"{imports}\n\n{self.settings}")]
        for heading, code in sections.items():
            cells += [("markdown", f"## {heading}"), ("code", code)]
        unrun: dict[str, Any] = {"execution_count": None, "outputs": []}
        notebook = {
            "cells": [
                {"cell_type": kind, "id": f"cell-{index}", "metadata": {}, "source": text.splitlines(keepends=True)}
                | (unrun if kind == "code" else {})
                for index, (kind, text) in enumerate(cells)
            ],
            "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
            "nbformat": 4,
            "nbformat_minor": 5,
        }
        return json.dumps(notebook, indent=1)


def source_of(view: ModelView) -> Source:
    experiment, plan = view.experiment, plan_of(view)
    facts = asdict(plan) | {
        "e": experiment,
        "spec": experiment.layer_spec,
        "task": experiment.task_spec,
        "activation": ACTIVATIONS.get(experiment.activation, "Identity"),
        "width": "HIDDEN" if _width(view) == "HIDDEN" else "WIDTH",
        "outputs": view.task.width,
        "weighs_classes": experiment.class_weights == "balanced" and shown("class_weights").when(experiment),
        "shrinks": _shrink(view) != 1,
    }
    text = {name: _rendered(name, facts) for name in (*CELLS, "main")}
    used = _names("\n".join(text.values()))
    if "WIDTH" in used:
        used |= _names(_width(view))
    settings = [f"{name} = {value}" for name, value in _constants(view, plan).items() if name in used]
    layer = experiment.layer_spec.title
    title = f"Train a {experiment.depth}-layer {layer} network to {experiment.task_spec.goal}, in PyG."
    cells = {heading: text[name] for name, heading in CELLS.items() if text[name]}
    return Source(title, _about(view, plan), "\n".join(settings), cells, text["main"])


def _rendered(name: str, facts: dict[str, Any]) -> str:
    """A call too long for one line gets lines of their own for its arguments."""

    def wrapped(call: re.Match[str]) -> str:
        indent, start, arguments = call.groups()
        lines = textwrap.wrap(arguments, 116 - len(indent), break_on_hyphens=False)
        return "\n".join([indent + start, *(f"{indent}    {line}" for line in lines), f"{indent})"])

    code = TEMPLATES.get_template(f"{name}.py.jinja").render(facts).strip()
    return re.sub(r"(?m)^(?=.{121})( *)([^(\n]*\()(.*)\)$", wrapped, code)


def _names(code: str) -> set[str]:
    """The words outside comments and one-line docstrings that are not attributes."""
    return set(re.findall(r"(?<![.\w])\w+", re.sub(r'""".*"""|#.*', "", code)))


def _imports(code: str) -> str:
    used = _names(code)
    standard, others = ([line for name, line in table.items() if name in used] for table in (STANDARD, MODULES))
    for module, names in NAMES.items():
        if wanted := [name for name in names.split() if name in used]:
            line = f"from {module} import {', '.join(wanted)}"
            others.append(line if len(line) <= 120 else f"from {module} import (\n    {', '.join(wanted)}\n)")
    return "\n\n".join("\n".join(lines) for lines in (standard, others) if lines)


def _width(view: ModelView) -> str:
    e = view.experiment
    heard = "HEADS * HIDDEN" if e.attends and e.joining == "concat" else "HIDDEN"
    return f"2 * {heard}" if e.concatenates else heard


def _shrink(view: ModelView) -> float:
    """What `Block` divides a layer's first weights by."""
    e = view.experiment
    return e.layer_spec.shrink(e) * (e.depth**0.5 if e.skip == "residual" else 1)


def _constants(view: ModelView, plan: Plan) -> dict[str, Any]:
    """Every constant that a template may name. Values are numbers, or our own text."""
    e, task = view.experiment, view.task
    mean, deviation = units_of(task.labels, task.roles) if task.labels and e.target == "number" else (0, 1)
    return {
        "NODES": task.graph.num_nodes,
        "FEATURES": task.graph.num_features,
        "EDGE_FEATURES": plan.edge_inputs,
        "CLASSES": task.width,
        "LINK_TYPES": task.width,
        "RELATIONS": task.relations,
        "MEAN": f"{mean:.9g}  # of the training targets",
        "STD": f"{deviation:.9g}",
        "DEPTH": e.depth,
        "HEADS": e.heads,
        "HIDDEN": e.hidden,
        "WIDTH": _width(view),
        "BASES": e.bases,
        "EMBEDDING": e.embedding,
        "CLUSTERS": [max(2, e.clusters >> level) for level in range(e.levels)] if plan.diffpool else e.clusters,
        "INITIAL_SHARE": e.initial_share,
        "IDENTITY": e.identity,
        "GAIN": f"{1 / _shrink(view):.3g}  # layers whose outputs add up start small",
        "DROPOUT": e.dropout,
        "ATTENTION_DROPOUT": e.attention_dropout,
        "DROP_EDGE": e.drop_edge,
        "LINK_LOSS": e.link_loss,
        "ENTROPY_LOSS": e.entropy_loss,
        "EPOCHS": e.epochs,
        "PATIENCE": e.patience,
        "BATCH_SIZE": e.batch_size,
        "LR": e.lr,
        "WEIGHT_DECAY": e.weight_decay,
        "LATER_DECAY": f"{e.weight_decay * e.deep_decay:.9g}  # in the layers that do not read the features",
        "SEED": e.seed,
        "DEVICE": '"cuda" if torch.cuda.is_available() else "cpu"',
    }


def _about(view: ModelView, plan: Plan) -> str:
    e, graph = view.experiment, view.task.graph
    packages = "torch torch_geometric safetensors"
    if view.task.metric not in (None, "accuracy", "rmse"):
        packages += " scikit-learn"
    held = "graph.npz holds the graph as the model sees it"
    if e.augment or e.features != "raw":
        held += ", with the app's feature and augmentation settings already applied"
    scores = ", ".join(f"{name} {view.metrics[name]:.4f}" for name in plan.splits or ("link_loss", "entropy_loss"))
    metric = f"{METRICS[view.run.metric]}: " if view.run.metric else ""
    differs = ["The first weights and all other random draws are not the app's, so training gives other scores."]
    if e.repeats > 1 and shown("repeats").when(e):
        differs.append(f"The app averages {e.repeats} runs (repeats); this script is the first of them.")
    if e.fanout or e.subgraph:
        differs.append("The app trains on samples (fanout, subgraph); this script trains on the whole graph.")
    if e.level == "graph":
        differs.append("The last batch may be short, where the app evens the batches out.")
    if e.task_spec.draws_non_edges and (plan.typed or plan.grouped):
        differs.append("A drawn non-edge that proves to be a known link is dropped, where the app draws again.")
    if plan.sparse_x and (size := 4 * graph.num_nodes * graph.num_features) > LARGE:
        differs.append(f"The app keeps the features sparse; here they are dense, and take {size / LARGE:,.1f} GB.")
    paragraphs = [
        f"From GNN Explorer. It needs `pip install {packages}`. {held}. "
        f"weights.safetensors is the app's model at epoch {view.epoch} ({metric}{scores}).",
        " ".join(differs),
    ]
    return "\n\n".join(textwrap.fill(paragraph, 78) for paragraph in paragraphs)
