"""The arrays from which the browser draws the Prediction card for any node (assets/stage/pick-explain.js)."""

from typing import Any

import numpy as np

from explorer.analysis.predictions import ROLE_NAMES, Predictions, predictions
from explorer.analysis.view import ModelView
from explorer.app.ui.picker import Picker
from explorer.figures.explain.charts import tick_names
from explorer.figures.theme import ACCENT, MUTED, palette

MOST_CLASSES = 7
MOST_CHANCES = 200_000
NUMBER_BARS = {"predicted": ACCENT, "true": MUTED}
TICKED = "✓ {}"


def answer_picker(view: ModelView) -> Picker:
    """For a model that predicts something of each node."""
    if predictions(view).predicted.classes:
        return Picker("explain:classes", lambda: _classes(_of_member(view)))
    return Picker("explain:number", lambda: _number(_of_member(view)))


def class_note(role: str) -> str:
    return role and f"{TICKED.format('true')} · {role}"


def _of_member(view: ModelView) -> Predictions:
    return predictions(view)[slice(*view.task.graph.starts[view.member : view.member + 2])]


def _roles(answers: Predictions) -> np.ndarray:
    """Empty where the truth is not known."""
    return np.where(answers.truth is not None and answers.truth.known, ROLE_NAMES[answers.roles], "")


def _classes(answers: Predictions) -> dict[str, Any] | None:
    if answers.scores.size > MOST_CHANCES:
        return None
    classes = answers.predicted.classes
    names = [classes, [TICKED.format(name) for name in classes]]
    return {
        "chances": answers.probabilities,
        "truths": answers.truth.values if answers.truth else np.full(len(answers.roles), -1),
        "notes": np.array(list(map(class_note, _roles(answers))), dtype=object),
        "names": names,
        "labels": list(map(tick_names, names)),
        "colours": palette(len(classes)),
        "most": MOST_CLASSES,
    }


def _number(answers: Predictions) -> dict[str, Any]:
    return {
        "said": answers.scores[:, 0],
        "truths": answers.truth.values if answers.truth else None,
        "notes": _roles(answers),
        "names": list(NUMBER_BARS),
        "colours": list(NUMBER_BARS.values()),
    }
