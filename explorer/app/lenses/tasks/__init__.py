"""Tasks and splits: what is predicted, and what may the model see?"""

from typing import TYPE_CHECKING

from explorer.app.lenses.spec import PageSpec, Tab
from explorer.app.session.owners import Owner
from explorer.inspection.seam import Offer

if TYPE_CHECKING:
    from explorer.app.ui.context import PageContext


def has_labels(context: "PageContext") -> bool:
    """Without labels nothing is held out, and the Objective tab says so."""
    return context.view.task.labels is not None


def predicts_molecules(context: "PageContext") -> bool:
    """Whether this is a built-in model that predicts something of whole molecules."""
    return not context.own_run and context.run.graph.atoms is not None and context.experiment.level == "graph"


PAGE = PageSpec(
    __name__,
    url="tasks",
    title="Tasks and splits",
    order=80,
    tabs=(
        Tab("split", "Split", "splits:board", listed=has_labels),
        Tab("objective", "Objective", "objective:board"),
        Tab("results", "Results", "results:board", listed=has_labels),
        Tab("pairs", "Pairs", "pairs:board", (Offer.PAIRS,), "pairs:no_pairs", listed=has_labels),
        Tab(
            "new",
            "New graph",
            "transfer:board",
            needs=(Offer.RETRAINING,),
            otherwise="transfer:own_model",
            listed=has_labels,
            widgets="transfer:widgets",
        ),
        Tab("molecule", "Your molecule", "molecule:board", listed=predicts_molecules),
    ),
    controls={
        **dict.fromkeys(["loss of", "cell", "missing", "draw", "apply to", "smiles"], Owner.GRAPH),
        "part": Owner.MODEL,
        "partner": Owner.NODES,
    },
    old_tab_key="tab",
)
