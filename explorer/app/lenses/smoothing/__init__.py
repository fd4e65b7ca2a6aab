"""The Over-smoothing page: why does deeper get worse, and what cures it?"""

from explorer.app.lenses.spec import PageSpec, SideBySide, Tab
from explorer.app.session.owners import Owner
from explorer.inspection.seam import Offer

_SWEEP = ("deepest", "seeds", "residual", "initial", "jumping", "pair", "drop-edge")

PAGE = PageSpec(
    __name__,
    url="over-smoothing",
    title="Over-smoothing",
    order=60,
    tabs=(
        Tab("layers", "Layer by layer", "layers:layer_by_layer"),
        Tab("cases", "Three cases", "layers:three_cases"),
        Tab("sweep", "Depth sweep", "sweep:depth_sweep", needs=(Offer.RETRAINING,), published=False),
    ),
    controls={
        "smooth.layer": Owner.MODEL,
        **dict.fromkeys(("smooth.case", "smooth.zoom", "smooth.show"), Owner.VISITOR),
        **{f"sweep.{name}": Owner.VISITOR for name in _SWEEP},
    },
    old_tab_key="smooth.tab",
    side_by_side=SideBySide(("tinted", "trained", "working"), ("cosines", "cosine", "energy")),
)
