"""The Your molecule tab: type or paste a SMILES, and see what the trained model says about it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from markupsafe import Markup

from explorer.analysis.predictions import Predictions, number_text, predictions
from explorer.analysis.scene import scene_of
from explorer.analysis.tasks.transfer import applied_view
from explorer.app.session.events import Event, Nothing, SetControls
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message, swatch, table
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS
from explorer.errors import Refusal
from explorer.figures.network import network
from explorer.figures.theme import ACCENT, colours
from explorer.graphs import molecules
from explorer.graphs.graph import Graph, Role
from explorer.graphs.splits.roles import split_of
from explorer.memo import memo

SMILES = "smiles"  # the key of the text field
EXAMPLES = {
    "Caffeine": "Cn1cnc2c1c(=O)n(C)c(=O)n2C",
    "Aspirin": "CC(=O)Oc1ccccc1C(=O)O",
    "Glucose": "OCC1OC(O)C(O)C(O)C1O",
    "1-Nitropyrene": "[O-][N+](=O)c1ccc2ccc3cccc4ccc1c2c34",
}
USES = {Role.UNUSED: "unused", Role.TRAIN: "trained on", Role.VAL: "used for validation", Role.TEST: "held out"}


@dataclass(frozen=True)
class ShowEverywhere(Event):
    molecule: Graph

    def apply(self, visit: Visit, value: str) -> None:
        visit.apply_to(self.molecule)


@memo(4)
def _typed(trained: Graph, smiles: str) -> Graph:
    return molecules.with_features_of(trained, molecules.from_smiles(smiles))


def board(context: PageContext) -> Board:
    trained = context.run.graph
    field = context.text(SMILES, "SMILES", "A molecule, as SMILES. Press Enter to predict.", EXAMPLES["Caffeine"])
    examples = [
        context.button(f"smiles {name}", name, SetControls({SMILES: text}), text) for name, text in EXAMPLES.items()
    ]
    toolbar = [field, *examples]
    try:
        molecule = _typed(trained, field.value)
        answer = predictions(applied_view(context.run, molecule, context.epoch))
    except Refusal as refusal:
        card = Card("molecule", "Your molecule", message(str(refusal)))
        return Board("Type or paste a molecule as SMILES, and press Enter.", [Row([card])], toolbar, picker=RINGS)
    if context.visit.applied_to is not molecule:
        help = "See its attention, clusters and explanations, until you go back"
        toolbar.append(context.button("smiles show", "Show it on every page", ShowEverywhere(molecule), help, True))
    side = Column([_answer_card(answer), _known_card(context, molecule)])
    return Board(_headline(context, answer), [Row([_drawing(context, molecule, answer), side])], toolbar, picker=RINGS)


def _headline(context: PageContext, answer: Predictions) -> Markup:
    predicted = answer.predicted
    if predicted.classes:
        said = html("<b>{}</b>, with probability {:.0%}", predicted.text()[0], answer.confidence[0])
    else:
        said = html("<b>{}</b> for {}", number_text(predicted.values[0]), predicted.name)
    if not context.epoch:
        return html("Untrained, the model guesses {}. Press <b>Play</b> to train it.", said)
    return html("At epoch {}, the model predicts {}.", context.epoch, said)


def _drawing(context: PageContext, molecule: Graph, answer: Predictions) -> Card:
    assert molecule.atoms is not None
    colour = colours(answer.predicted.values)[0] if answer.predicted.classes else ACCENT
    figure = network(scene_of(molecule), colour)
    for trace in figure["data"]:
        if trace.get("meta", {}).get("nodes"):  # these atoms are not the nodes of the other pages
            trace["customdata"] = -1 - trace["customdata"]
            trace["meta"] = trace["meta"] | {"send": context.on("nothing", Nothing())}
    atoms = pd.DataFrame(molecule.positions, columns=["x", "y"]).assign(atom=molecule.atoms.text())
    note = f"{molecule.num_nodes:,} atoms, without hydrogens" if molecule.num_nodes > 1 else ""
    return Card("molecule", "Your molecule", figure, note, grow=2, data=lambda: atoms)


def _answer_card(answer: Predictions) -> Card:
    predicted = answer.predicted
    if not predicted.classes:
        body = table(["", "prediction"], [[predicted.name, number_text(predicted.values[0])]])
    else:
        order = np.argsort(-answer.probabilities[0], kind="stable")
        rows = [
            [swatch(colour, predicted.classes[at]), f"{answer.probabilities[0, at]:.1%}"]
            for at, colour in zip(order, colours(order), strict=True)
        ]
        body = table([predicted.name, "probability"], rows)
    return Card("molecule-answer", "Prediction", body, grow=0)


def _known_card(context: PageContext, molecule: Graph) -> Card:
    """How far the answer can be trusted: whether the molecule, or its like, was in the data."""
    trained = context.run.graph
    labels = trained.graph_labels
    assert labels is not None and trained.names is not None and molecule.names is not None
    lines = []
    for member in _copies(trained, molecule)[:3]:
        label = labels[[member]]
        value = label.text()[0] if label.classes else number_text(label.values[0])
        value = value if label.known[0] else "nothing"
        use = USES[Role(split_of(trained, context.experiment).roles[member])]
        lines.append(f"It is graph {member} of {trained.name}, labelled {value}, and was {use}.")
    if trained.smiles is None:
        lines.append(f"{trained.name} has no SMILES to look it up by.")
    elif not lines:
        lines.append(f"It is not in {trained.name}.")
    sizes = np.diff(trained.starts)
    if not sizes.min() <= molecule.num_nodes <= sizes.max():
        lines.append(f"The molecules there have {sizes.min()} to {sizes.max()} atoms, so its size is new to the model.")
    if new := sorted(set(molecule.names) - set(trained.names)):
        lines.append(f"No molecule there has {', '.join(new)}, so the model has learnt nothing about it.")
    return Card("molecule-known", "Has the model seen it?", joined(html("<p>{}</p>", line) for line in lines))


@memo(1)
def _copies(trained: Graph, molecule: Graph) -> list[int]:
    """The members of the collection that are this molecule, however their SMILES are written."""
    if trained.smiles is None or molecule.smiles is None:
        return []
    wanted = molecules.canonical(molecule.smiles[0])
    alike = np.flatnonzero(np.diff(trained.starts) == molecule.num_nodes)
    return [int(member) for member in alike if molecules.canonical(trained.smiles[member]) == wanted]
