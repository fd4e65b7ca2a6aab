"""Whom does each head listen to, and does it matter?"""

from typing import TYPE_CHECKING

from explorer.app.lenses.spec import PageSpec, SideBySide, Tab
from explorer.app.session.owners import Owner
from explorer.inspection.seam import Offer

if TYPE_CHECKING:
    from explorer.app.ui.context import PageContext


def _attends(context: "PageContext") -> bool:
    return context.view.info.offers(Offer.ATTENTION)


def _tab(key: str, title: str, draw: str) -> Tab:
    return Tab(key, title, f"tabs:{draw}", (Offer.MESSAGES,), otherwise="tabs:no_messages")


PAGE = PageSpec(
    __name__,
    url="attention",
    title="Attention",
    order=40,
    tabs=(
        _tab("heads", "Heads", "heads"),
        _tab("layers", "All layers", "layers"),
        _tab("matrix", "Matrix", "matrix"),
        _tab("measures", "Measures", "measures"),
        Tab("what-if", "What if", "tabs:what_if", (Offer.ATTENTION, Offer.EDITS), listed=_attends),
        _tab("rollout", "Rollout", "rollout"),
    ),
    controls={
        **dict.fromkeys(("attention-layer", "attention-head", "attention-off", "attention-even"), Owner.MODEL),
        **dict.fromkeys(("attention-order", "attention-stage"), Owner.VISITOR),
        **dict.fromkeys(("attention-curves", "attention-zoom", "attention-group"), Owner.GRAPH),
    },
    old_tab_key="attention-view",
    side_by_side=SideBySide(
        main=("matrix", "enlarged", "all-heads", "measures", "changed", "rollout", "unused"),
        small=("senders", "changes", "paths", "distances"),
    ),
)
