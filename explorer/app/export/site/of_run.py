"""The site of a run: every page that applies to it."""

from collections.abc import Callable, Sequence

from explorer.analysis.attention.history import sampled_epochs
from explorer.app.export.site.budget import Budget, Spending
from explorer.app.export.site.page import Site
from explorer.app.export.site.recorder import Recorder
from explorer.app.export.site.store import Store
from explorer.app.export.site.training import PatientRegistry
from explorer.app.headless import Viewer
from explorer.app.lenses.catalog import listed_pages
from explorer.app.ui.board import html, joined
from explorer.errors import Refusal
from explorer.graphs.graph import Graph
from explorer.inspection.sources import ForeignRun
from explorer.training.run import Run

BUDGET = Budget(megabytes=20, seconds=60)
MOST_NODES = 200_000
MOST_EDGES = 2_500_000
MOST_EPOCHS = 61
WEIGHTS = {"playground": 12, "attention": 4, "over-smoothing": 2, "explain": 2, "layer": 3}  # where others have 1
NODES_WEIGHT = 20  # readers of a run pick nodes freely, where a lesson names one
COMPANION_SECONDS = 10  # that a run to compare with may take

Progress = Callable[[float], None]  # it is given the share that is done


def check_size(graph: Graph) -> None:
    if graph.num_nodes > MOST_NODES or graph.num_edges > MOST_EDGES:
        raise Refusal(
            f"{graph.name} has {graph.num_nodes:,} nodes and {graph.num_edges:,} edges. "
            f"A site can be made of up to {MOST_NODES:,} nodes and {MOST_EDGES:,} edges. Share the saved run instead."
        )


def run_site(run: Run, progress: Progress = lambda share: None, budget: Budget = BUDGET) -> Site:
    check_size(run.graph)
    own = run if isinstance(run, ForeignRun) else None
    pages = {url: spec for url, spec in listed_pages(own).items() if spec.in_notebooks or url == "graph"}
    registry = None if own else PatientRegistry(COMPANION_SECONDS)
    store = Store()
    home = run.snap(run.best)
    spending = Spending(budget, store, progress)
    recorder = Recorder(spending, home, epochs_to_record(run), pages)
    recorder.nodes_weight = NODES_WEIGHT
    starts = {}
    for url in pages:
        viewer = Viewer.of(run, url, "describe" if url == "graph" else None)
        starts[url] = recorder.start(viewer.visit, registry, WEIGHTS.get(url, 1))
    recorder.add_epoch(0, 0)
    recorder.add_tabs()
    recorder.add_layers()
    spending.spend()
    index = store.put(recorder.index() | {"pages": starts}, {}, "index")
    links = joined(html('<a href="#page={0}" data-page="{0}">{1}</a>', url, spec.title) for url, spec in pages.items())
    return Site(title_of(run), store, {"run": index}, "run", html("<p>{}</p><div>{}</div>", title_of(run), links))


def title_of(run: Run) -> str:
    model = run.source.info.name if isinstance(run, ForeignRun) else run.experiment.layer.upper()
    return f"{model} on {run.graph.name}"


def epochs_to_record(run: Run) -> list[int]:
    """Coarse to fine, so that the first few span the run. Those of attention's curves cost least, and come first."""
    stops = [stop for stop in run.stops if stop <= run.epoch]
    first = sorted({stops[0], stops[-1], *sampled_epochs(run)} & set(stops))
    return list(dict.fromkeys(coarse_to_fine(first) + coarse_to_fine(stops)))[:MOST_EPOCHS]


def coarse_to_fine(epochs: Sequence[int]) -> list[int]:
    """The last, the first, and then ever closer ones between them."""
    last = len(epochs) - 1
    return [epochs[at] for at in sorted(range(last + 1), key=lambda at: (at != last, at != 0, -(at & -at)))]
