"""The Pooling page: how does a whole graph become one vector?"""

from typing import TYPE_CHECKING

from explorer.app.lenses.spec import PageSpec, Tab
from explorer.app.session.owners import Owner
from explorer.inspection.seam import Offer

if TYPE_CHECKING:
    from explorer.app.ui.context import PageContext


def _many_graphs(context: "PageContext") -> bool:
    return context.source.num_graphs > 1


def _one_graph(context: "PageContext") -> bool:
    return context.source.num_graphs == 1


# No tab needs CLUSTERS: where a built-in model has none, a companion run finds them.
PAGE = PageSpec(
    __name__,
    url="pooling",
    title="Pooling",
    order=70,
    tabs=(
        Tab("clusters", "Clusters", "clusters:clusters_board"),
        Tab("flow", "Assignments", "flow:flow_board"),
        Tab("collection", "Collection", "flow:collection_board", listed=_many_graphs),
        Tab("global", "Against global pooling", "rivals:readouts_board", (Offer.RETRAINING,), listed=_many_graphs),
        Tab("louvain", "Beside Louvain", "rivals:louvain_board", listed=_one_graph),
        Tab("toy", "Toy example", "rivals:toy_board"),
    ),
    controls={
        "pool.level": Owner.MODEL,
        **dict.fromkeys(("pool.subset", "pool.page"), Owner.GRAPH),
        **dict.fromkeys(("toy.reduce", "toy.A", "toy.B"), Owner.VISITOR),
    },
    old_tab_key="pool.view",
)
