"""The graphs that can be asked for by name, or by a generator's recipe."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from explorer.errors import Refusal
from explorer.graphs.catalog import classics, datasets, generators, planted
from explorer.graphs.catalog.downloads import Progress, Unreachable, data_dir, missing_files
from explorer.graphs.catalog.friends import friends_and_foes
from explorer.graphs.catalog.houses import houses
from explorer.graphs.catalog.lookup import lookup
from explorer.graphs.catalog.shapes import community_shapes
from explorer.graphs.catalog.triangles import triangles
from explorer.graphs.catalog.trust import trust
from explorer.graphs.graph import Graph


@dataclass(frozen=True)
class Entry:
    title: str
    good_for: str
    credit: str
    build: Callable[[Progress], Graph]
    draw: Callable[[int], Graph] | None = None  # a generated graph, from any seed
    folder: str = ""  # where a download is kept
    size: str = ""  # of a download, to show before it is made

    @property
    def download(self) -> bool:
        return bool(self.folder)

    @property
    def at_hand(self) -> bool:
        """Whether it can be had without a network."""
        return not (self.folder and missing_files(self.folder, data_dir()))


def _generated(title: str, good_for: str, draw: Callable[..., Graph]) -> Entry:
    return Entry(title, good_for, "Generated", lambda _: draw(seed=0), lambda seed: draw(seed=seed))


def _shape(kind: type[generators.Generator], good_for: str) -> Entry:
    return _generated(kind.title, good_for, lambda seed: kind(seed=seed).build())


MOLECULE_NET = "MoleculeNet, Wu et al. (2018)"
PLANETOID = "split by Yang, Cohen and Salakhutdinov (2016)"

GALLERY = {
    "karate": Entry("Karate club", "Learning from two labels", "Zachary (1977)", lambda _: classics.karate()),
    "les-miserables": Entry(
        "Les Misérables", "Named nodes and weighted edges", "Knuth (1993)", lambda _: classics.les_miserables()
    ),
    "digits": Entry(
        "Digits", "A graph made from plain data", "Alpaydin and Kaynak (1998)", lambda _: classics.digits()
    ),
    "communities": _generated("Communities", "Neighbours average noise away", planted.communities),
    "barbell": _shape(generators.Barbell, "A bottleneck between two cliques"),
    "grid": _shape(generators.Grid, "A receptive field that grows slowly"),
    "tree": _shape(generators.Tree, "A receptive field that explodes"),
    "informants": _generated("Informants", "Attention that matters", planted.informants),
    "lookup": _generated("Lookup", "Attention that depends on who listens", lookup),
    "witnesses": _generated("Witnesses", "Heads that share out the work", planted.witnesses),
    "far-informants": _generated("Far informants", "Attention that reaches past the edges", planted.far_informants),
    "friends-and-foes": _generated("Friends and foes", "Edges whose type matters", friends_and_foes),
    "triangles": _generated("Triangles", "What messages alone cannot count", triangles),
    "trust": _generated("Trust", "Edge features that decide", trust),
    "houses": _generated("Houses", "Explanations that can be checked", houses),
    "community-shapes": _generated("Community shapes", "Clusters that DiffPool can find", community_shapes),
    "cora": Entry(
        "Cora",
        "The usual benchmark, and over-smoothing",
        f"McCallum et al. (2000); Sen et al. (2008); {PLANETOID}",
        datasets.cora,
        folder="Cora",
        size="2,708 nodes, 5,278 edges",
    ),
    "citeseer": Entry(
        "CiteSeer",
        "A sparser citation graph, in many pieces",
        f"Giles, Bollacker and Lawrence (1998); Sen et al. (2008); {PLANETOID}",
        lambda progress: datasets.planetoid("CiteSeer", progress),
        folder="CiteSeer",
        size="3,327 nodes, 4,552 edges",
    ),
    "pubmed": Entry(
        "PubMed",
        "A graph too large to draw whole",
        f"Sen et al. (2008); {PLANETOID}",
        lambda progress: datasets.planetoid("PubMed", progress),
        folder="PubMed",
        size="19,717 nodes, 44,324 edges",
    ),
    "texas": Entry(
        "Texas",
        "Unlike neighbours: edges that mislead",
        "Craven et al. (1998); prepared by Pei et al. (2020)",
        datasets.texas,
        folder="texas",
        size="183 nodes, 279 edges",
    ),
    "minesweeper": Entry(
        "Minesweeper",
        "Unlike neighbours: heads that differ",
        "Platonov, Kuznedelev, Diskin, Babenko and Prokhorenkova (2023)",
        datasets.minesweeper,
        folder="minesweeper",
        size="10,000 nodes, 39,402 edges",
    ),
    "esol": Entry(
        "ESOL",
        "Predicting a molecule's solubility",
        f"Delaney (2004); {MOLECULE_NET}",
        datasets.esol,
        folder="esol",
        size="1,128 graphs, 14,991 nodes",
    ),
    "bbbp": Entry(
        "BBBP",
        "Molecules unlike those trained on",
        f"Martins, Teixeira, Pinheiro and Falcao (2012); {MOLECULE_NET}",
        datasets.bbbp,
        folder="bbbp",
        size="2,039 graphs, 49,068 nodes",
    ),
    "mutag": Entry(
        "MUTAG",
        "Classifying whole molecules",
        "Debnath et al. (1991)",
        datasets.mutag,
        folder="MUTAG",
        size="188 graphs, 3,371 nodes",
    ),
    "proteins": Entry(
        "PROTEINS",
        "DiffPool's benchmark",
        "Borgwardt et al. (2005); Dobson and Doig (2003)",
        datasets.proteins,
        folder="PROTEINS",
        size="1,113 graphs, 43,471 nodes",
    ),
    "enzymes": Entry(
        "ENZYMES",
        "Six classes of graph, and hard",
        "Borgwardt et al. (2005); Schomburg et al. (2004)",
        datasets.enzymes,
        folder="ENZYMES",
        size="600 graphs, 19,580 nodes",
    ),
    "imdb": Entry(
        "IMDB",
        "Types of node and of relation",
        "IMDb; prepared by Fu, Zhang, Meng and King (2020)",
        datasets.imdb,
        folder="IMDB",
        size="11,616 nodes, 17,106 edges",
    ),
}
OFFLINE = [name for name, entry in GALLERY.items() if not entry.download]

_built: dict[tuple[str, str], Graph] = {}


def is_named(text: str) -> bool:
    """Whether `gallery_graph` is the one to build, or to refuse, this text."""
    return text in GALLERY or text.partition(":")[0] in generators.GENERATORS


def gallery_graph(name: str, progress: Progress = lambda message: None) -> Graph:
    """A gallery graph such as `karate`, or a generated one such as `ring:nodes=30`. It never reads a user's file."""
    if not is_named(name):
        raise Refusal(f"The gallery has no graph {name!r}. Choose from: {', '.join(GALLERY)}.")
    if name not in GALLERY:
        return _from_recipe(generators.parse(name))
    key = name, str(data_dir())
    if key not in _built:
        try:
            _built.setdefault(key, replace(GALLERY[name].build(progress), recipe=name))
        except Unreachable as error:
            raise Unreachable(f"{error}\nThese work offline: {', '.join(OFFLINE)}.") from error
    return _built[key]


@lru_cache(32)
def _from_recipe(generator: generators.Generator) -> Graph:
    return generator.build()


def redraw(graph: Graph, seed: int) -> Graph | None:
    """Another draw of a generated graph, or None for any other. Its seed is the graph's own plus this one."""
    if graph.recipe is None:
        return None
    if graph.recipe in GALLERY:
        draw = GALLERY[graph.recipe].draw
        return replace(draw(seed), recipe=None) if draw else None
    generator = generators.parse(graph.recipe)
    return _from_recipe(generator.model_copy(update={"seed": (generator.seed + seed) % 2**31}))
