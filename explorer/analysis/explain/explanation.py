"""One prediction with all that is known about it. Each part is worked out when it is first asked for."""

import numpy as np

from explorer.analysis.explain.answer import Answer
from explorer.analysis.explain.methods import Method, attention, feature_gradients
from explorer.analysis.view import ModelView
from explorer.errors import Refusal
from explorer.inspection.local.region import message_hops, region_of
from explorer.inspection.seam import LocalModel, Offer
from explorer.lazy import cached_property
from explorer.memo import memo


class Explanation:
    """The item is one of the task's nodes, pairs or graphs."""

    def __init__(self, view: ModelView, item: int) -> None:
        self.view = view
        self.item = item
        self.region = region_of(view.task, item)
        self.reruns = view.info.offers(Offer.CUTS, Offer.EDITS)

    @cached_property
    def local(self) -> LocalModel:
        return self.view.model.around(self.item)

    @cached_property
    def answer(self) -> Answer:
        return Answer(self.local.scores if self.reruns else self.view.outputs[self.item])

    @cached_property
    def edges(self) -> np.ndarray:
        """[E] edges of the region's graph that are weighed, nearest first."""
        return self.local.edges if self.reruns else self.region.edges_within(message_hops(self.view.info))

    @memo()
    def weights(self, method: Method) -> np.ndarray:
        """[E]. A Refusal says why the method does not apply to this model."""
        if why := self.view.info.why_not(*method.needs):
            raise Refusal(why)
        if not len(self.edges):
            return np.zeros(0)
        return method.weigh(self.local) if method.weigh else attention(self.view, self.region)[self.edges]

    def weights_if_random(self, method: Method) -> np.ndarray:
        """[E] from the same method, on a model that has learnt nothing."""
        assert method.weigh is not None
        return method.weigh(self.local.with_random_weights())

    def features(self) -> np.ndarray | None:
        """[F]: each feature's share of the log-odds; None if that cannot be told."""
        if not self.view.info.offers(Offer.GRADIENTS, Offer.EDITS):
            return None
        return feature_gradients(self.local, self.region.graph.num_features)
