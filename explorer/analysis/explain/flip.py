"""What would change a prediction? A greedy search for a few edges whose removal flips it."""

from dataclasses import dataclass

import numpy as np

from explorer.analysis.explain.answer import Answer
from explorer.inspection.seam import LocalModel

MOST_REMOVED = 10
TRIED = 40  # after the first step: this many of the strongest edges, and as many of the nearest


@dataclass(frozen=True, eq=False)
class Flip:
    removed: np.ndarray  # positions in the model's `edges`; the search's best try if nothing was found
    after: Answer
    found: bool


def find_flip(local: LocalModel, far: float = 1.0) -> Flip:
    """If one is found, no edge of it can be put back without undoing it. A number flips when it moves by `far`."""
    answer = Answer(local.scores)

    def lead(scores: np.ndarray) -> np.ndarray:
        """[B]: below zero once the prediction has flipped."""
        if answer.is_number:
            return far - np.abs(scores[:, 0] - answer.value)
        return scores[:, answer.chosen] - np.delete(scores, answer.chosen, axis=1).max(axis=1)

    removed: list[int] = []
    candidates = np.arange(len(local.edges))
    best, lowest = Flip(candidates[:0], answer, found=False), lead(answer.scores[None])[0]
    while len(candidates) and len(removed) < MOST_REMOVED and not best.found:
        scores = local.without([[*removed, edge] for edge in candidates.tolist()])
        leads = lead(scores)
        order = np.argsort(leads, kind="stable")
        removed.append(int(candidates[order[0]]))
        if leads[order[0]] < lowest:
            lowest = leads[order[0]]
            best = Flip(np.array(removed), Answer(scores[order[0]]), found=bool(lowest < 0))
        candidates = np.setdiff1d(np.union1d(candidates[order[:TRIED]], candidates[:TRIED]), removed)
    while best.found and len(best.removed) > 1:
        fewer = [np.delete(best.removed, place) for place in range(len(best.removed))]
        scores = local.without(fewer)
        if (leads := lead(scores)).min() >= 0:
            break
        best = Flip(fewer[leads.argmin()], Answer(scores[leads.argmin()]), found=True)
    return best
