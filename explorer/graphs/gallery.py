"""The graphs that can be asked for by name."""

from collections.abc import Callable
from dataclasses import dataclass

from explorer.errors import Refusal
from explorer.graphs import classics, datasets, planted
from explorer.graphs.datasets import Progress, Unreachable
from explorer.graphs.graph import Graph


@dataclass(frozen=True)
class Entry:
    title: str
    good_for: str
    credit: str
    build: Callable[[Progress], Graph]
    download: bool = False


GENERATED = "Generated"
PLANETOID = "Sen et al. (2008); split by Yang, Cohen and Salakhutdinov (2016)"

GALLERY = {
    "karate": Entry("Karate club", "Learning from two labels", "Zachary (1977)", lambda _: classics.karate()),
    "les-miserables": Entry(
        "Les Misérables", "Named nodes and weighted edges", "Knuth (1993)", lambda _: classics.les_miserables()
    ),
    "communities": Entry("Communities", "Neighbours average noise away", GENERATED, lambda _: planted.communities()),
    "informants": Entry("Informants", "Attention that matters", GENERATED, lambda _: planted.informants()),
    "cora": Entry(
        "Cora",
        "The papers' benchmark, and over-smoothing",
        f"McCallum et al. (2000); {PLANETOID}",
        lambda progress: datasets.planetoid("Cora", progress, datasets.CORA_TOPICS),
        download=True,
    ),
    "citeseer": Entry(
        "CiteSeer",
        "A sparser citation graph, in many pieces",
        f"Giles, Bollacker and Lawrence (1998); {PLANETOID}",
        lambda progress: datasets.planetoid("CiteSeer", progress),
        download=True,
    ),
    "mutag": Entry("MUTAG", "Classifying whole molecules", "Debnath et al. (1991)", datasets.mutag, download=True),
}
OFFLINE = [name for name, entry in GALLERY.items() if not entry.download]

_built: dict[tuple[str, str], Graph] = {}


def gallery_graph(name: str, progress: Progress = lambda message: None) -> Graph:
    if name not in GALLERY:
        raise Refusal(f"The gallery has no graph {name!r}. Choose from: {', '.join(GALLERY)}.")
    key = name, str(datasets.data_dir())
    if key not in _built:
        try:
            _built[key] = GALLERY[name].build(progress)
        except Unreachable as error:
            raise Unreachable(f"{error}\nThese work offline: {', '.join(OFFLINE)}.") from error
    return _built[key]
