"""The Receptive field page: which nodes can reach this one, and which do?"""

from explorer.app.lenses.spec import PageSpec, SideBySide, Tab
from explorer.app.session.owners import Owner
from explorer.inspection.seam import Offer

PAGE = PageSpec(
    __name__,
    url="receptive-field",
    title="Receptive field",
    order=50,
    tabs=(
        Tab("can", "Can reach", "reach:can_reach"),
        Tab("does", "Does reach", "influence:does_reach", needs=(Offer.GRADIENTS,)),
        Tab("two", "Two nodes", "pair:two_nodes"),
        Tab("what-if", "What if", "edited:edit_and_see", needs=(Offer.EDITS,)),
        Tab("sampling", "Sampling", "sampling:what_a_step_sees", needs=(Offer.RETRAINING,)),
    ),
    controls={
        "reach.hops": Owner.MODEL,
        "reach.layout": Owner.GRAPH,
        "reach.other": Owner.NODES,
        "reach.edits": Owner.NODES,
    },
    old_tab_key="reach.tab",
    side_by_side=SideBySide(("rings", "influence", "fields", "edited"), ("growth", "by-hop", "overlap", "changes")),
)
