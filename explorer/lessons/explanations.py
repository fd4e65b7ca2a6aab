"""The numbers about explanations that a lesson can quote. They are of the same few predictions as the page's survey."""

import math
from collections.abc import Callable

from explorer.analysis.explain.methods import ATTENTION, INTEGRATED_GRADIENTS, OCCLUSION
from explorer.analysis.explain.planted import Recovery
from explorer.analysis.explain.removal import Removal
from explorer.analysis.explain.report import Check, check, surveyed
from explorer.analysis.view import ModelView

QUICK = (OCCLUSION.name, INTEGRATED_GRADIENTS.name, ATTENTION.name)


def _survey(view: ModelView) -> Check:
    return check(view, surveyed(view), QUICK)


def _of_removal(read: Callable[[Removal], float]) -> Callable[[ModelView, int], float]:
    return lambda view, node: read(found) if (found := _survey(view).removal) else math.nan


def _of_recovery(read: Callable[[Recovery], float]) -> Callable[[ModelView, int], float]:
    return lambda view, node: read(found) if (found := _survey(view).recovery) else math.nan


def _fall(removal: Removal, method: str) -> float:
    return removal.fall(method) if method in removal.curves else math.nan


EXPLANATION_FUNCTIONS = {
    "attention_fall": _of_removal(lambda removal: _fall(removal, ATTENTION.name)),
    "occlusion_fall": _of_removal(lambda removal: _fall(removal, OCCLUSION.name)),
    "random_fall": _of_removal(lambda removal: removal.random_fall),
    "found": _of_recovery(lambda recovery: recovery.trained[INTEGRATED_GRADIENTS.name]),
    "found_untrained": _of_recovery(lambda recovery: recovery.random_weights[INTEGRATED_GRADIENTS.name]),
    "found_nearest": _of_recovery(lambda recovery: recovery.nearest),
}
