"""Inside a layer: what happens to this node's numbers?"""

from explorer.app.lenses.spec import PageSpec, Tab
from explorer.app.session.owners import Owner
from explorer.inspection.seam import Offer

PAGE = PageSpec(
    __name__,
    url="layer",
    title="Inside a layer",
    order=30,
    tabs=(
        Tab("steps", "Steps", "steps:board"),
        Tab("model", "Model", "model:board"),
        Tab("what-if", "What if", "what_if:board", needs=(Offer.EDITS,)),
        Tab("aggregators", "Aggregators", "toys:aggregators"),
        Tab("paper", "On paper", "toys:on_paper"),
    ),
    controls={
        **dict.fromkeys(("inside.layer", "flow-head", "flow-part", "part", "matrices"), Owner.MODEL),
        **dict.fromkeys(("flow-relation", "entry", "feature"), Owner.GRAPH),
        **dict.fromkeys(("since", "term", "amount", "left", "right", "tiny-*", "tiny.*"), Owner.VISITOR),
        "neighbour": Owner.NODES,
    },
    old_tab_key="inside",
)
