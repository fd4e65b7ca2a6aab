"""Where is the model wrong, and what made it say this?"""

from explorer.app.lenses.spec import PageSpec, SideBySide, Tab
from explorer.app.session.owners import Owner
from explorer.inspection.seam import Offer

RERUNS = (Offer.EDITS, Offer.CUTS)

PAGE = PageSpec(
    __name__,
    url="explain",
    title="Why this prediction",
    order=45,
    tabs=(
        Tab("prediction", "One prediction", "prediction:board"),
        Tab("mistakes", "Mistakes", "mistakes:board"),
        Tab("true", "Is it true?", "truth:board", needs=RERUNS),
        Tab("change", "What would change it?", "change:board", needs=RERUNS),
    ),
    controls={
        "explain.method": Owner.VISITOR,
        "explain.role": Owner.VISITOR,
        "explain.show": Owner.GRAPH,
        "explain.pair": Owner.NODES,
    },
    side_by_side=SideBySide(
        main=("method-occlusion", "confusion", "residuals", "removal", "after"),
        small=("answer", "edges", "items", "verdicts", "answer-after"),
    ),
)
