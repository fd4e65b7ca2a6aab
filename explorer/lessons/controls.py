"""The pages' controls that a lesson can set, by the names that they have in a link."""

from difflib import get_close_matches
from fnmatch import fnmatchcase

from explorer.errors import Refusal

TABS = {
    "graph-tab": ("gallery", "generate", "draw", "upload", "describe", "augment"),
    "inside": ("steps", "model", "what-if", "aggregators", "paper"),
    "attention-view": ("heads", "layers", "matrix", "measures", "what-if", "rollout"),
    "reach.tab": ("can", "does", "two", "what-if", "sampling"),
    "smooth.tab": ("layers", "cases", "sweep"),
    "pool.view": ("clusters", "flow", "collection", "global", "louvain", "toy"),
    "tab": ("split", "objective", "results", "pairs", "new"),
    "rel.view": ("graph", "messages", "weights", "matter"),
    "compare.tab": ("pins", "sweep"),
}
OTHERS = {  # by page; * stands for any text
    "several": ("layer", "beside"),
    "graph": ("augment-colour",),
    "layer": (
        *("inside.layer", "flow-head", "flow-relation", "entry", "term", "part", "since", "matrices"),
        *("neighbour", "feature", "amount", "left", "right"),
        *("tiny-layer", "tiny-node", "tiny-entry", "tiny-term", "tiny.*.*.*"),
    ),
    "attention": (
        *("attention-layer", "attention-head", "attention-off", "attention-even"),
        *("attention-order", "attention-stage", "attention-curves", "attention-zoom"),
    ),
    "receptive-field": ("reach.hops", "reach.layout", "reach.other", "reach.edits"),
    "over-smoothing": (
        *("smooth.layer", "smooth.case", "smooth.zoom", "smooth.show"),
        *("sweep.deepest", "sweep.seeds", "sweep.residual", "sweep.initial", "sweep.jumping", "sweep.pair"),
        "sweep.drop-edge",
    ),
    "pooling": ("pool.level", "pool.subset", "pool.page", "toy.reduce", "toy.A", "toy.B"),
    "tasks": ("loss of", "part", "cell", "partner", "missing", "draw", "apply to"),
    "relations": ("rel.layer", "rel.only", "rel.type", "rel.part", "rel.page"),
    "compare": (
        *("compare.seeds", "compare.curve", "compare.vary", "compare.and", "compare.values.*"),
        *("pins.first", "pins.second", "sweep.first", "sweep.second"),
    ),
}
CONTROLS = (*TABS, *(key for keys in OTHERS.values() for key in keys))


def is_control(key: str) -> bool:
    return any(fnmatchcase(key, pattern) for pattern in CONTROLS)


def check_control(key: str, value: str) -> None:
    """Another page's control is allowed: it stays set, and the student may go there."""
    if not is_control(key):
        nearest = get_close_matches(key, CONTROLS, 1)
        advice = (
            f"Did you mean {nearest[0]!r}?" if nearest else "Set the page up by hand, and copy show.… from its URL."
        )
        raise Refusal(f"No page has a control {key!r}. {advice}")
    if key in TABS and value not in TABS[key]:
        raise Refusal(f"{key} has no tab {value!r}. Choose from: {', '.join(TABS[key])}.")
