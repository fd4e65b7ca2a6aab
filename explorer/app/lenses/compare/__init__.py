"""The Compare page: is one model better than another, or was it a lucky seed?"""

from explorer.app.lenses.spec import PageSpec, Tab, built_in_only
from explorer.app.session.owners import Owner
from explorer.inspection.seam import Offer

_CONTROLS = ("seeds", "curve", "vary", "and", "values.*", "pins.first", "pins.second", "sweep.first", "sweep.second")

PAGE = PageSpec(
    __name__,
    url="compare",
    title="Compare",
    order=100,
    tabs=(
        Tab("pins", "Pinned", "tabs:pinned", needs=(Offer.RETRAINING,)),
        Tab("sweep", "Sweep", "tabs:swept", needs=(Offer.RETRAINING,)),
    ),
    controls={f"compare.{name}": Owner.VISITOR for name in _CONTROLS},
    listed=built_in_only,
    in_notebooks=False,
)
