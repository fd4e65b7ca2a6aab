"""What a model answered for one item, and how strongly any scores support that same answer."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

NO_SLOPES = "This model's output has no gradient by its edges, so only removing them can show what they do."


@dataclass(frozen=True, eq=False)
class Answer:
    scores: np.ndarray  # [C] logits, or one number

    @property
    def is_number(self) -> bool:
        return len(self.scores) == 1

    @property
    def chosen(self) -> int:
        return int(self.scores.argmax())

    @property
    def value(self) -> float:
        """The chosen class's probability, or the number."""
        return float(self.support(self.scores))

    def support(self, scores: np.ndarray) -> np.ndarray:
        """From [..., C] scores: the probability of the class that was chosen here, or the number."""
        scores = scores.astype(np.float64)
        return scores[..., 0] if self.is_number else softmax(scores, axis=-1)[..., self.chosen]

    def log_odds(self, scores: Tensor) -> Tensor:
        """From [B, C] scores: the chosen class's log-odds, or the number. Unlike a probability it never levels off."""
        if self.is_number:
            return scores[:, 0]
        others = torch.cat([scores[:, : self.chosen], scores[:, self.chosen + 1 :]], dim=1)
        return scores[:, self.chosen] - others.logsumexp(dim=1)
