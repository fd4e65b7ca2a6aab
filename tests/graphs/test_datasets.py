import multiprocessing
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.error import URLError

import numpy as np
import pytest
from torch_geometric.datasets import TUDataset

from explorer.api import train
from explorer.errors import Refusal
from explorer.graphs.catalog import datasets
from explorer.graphs.catalog.gallery import GALLERY, gallery_graph
from explorer.graphs.graph import Role

FILES = {
    "A": "1, 2\n2, 1\n3, 4\n4, 3\n",
    "graph_indicator": "1\n1\n2\n2\n",
    "graph_labels": "1\n-1\n",
    "node_labels": "0\n1\n2\n6\n",
}


def quiet(message):
    pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Stands in for the download of MUTAG. Set `files` to what arrives, and `error` to what then goes wrong."""

    class Server:
        files, error, root, log = FILES, None, tmp_path / "data", tmp_path / "log"

    def download(dataset):
        with Server.log.open("a") as log:
            log.write("download\n")
        for name, text in Server.files.items():
            (Path(dataset.raw_dir) / f"MUTAG_{name}.txt").write_text(text)
            time.sleep(0.02)
        if Server.error:
            raise Server.error

    monkeypatch.setattr(TUDataset, "download", download)
    monkeypatch.setenv("GNN_EXPLORER_DATA", str(Server.root))
    return Server


def test_without_a_network_the_refusal_names_what_works(server):
    server.files, server.error = {}, URLError("no route")
    with pytest.raises(Refusal, match="(?s)no network.*MUTAG.raw.*These work offline: karate"):
        gallery_graph("mutag")
    assert not GALLERY["mutag"].at_hand


@pytest.mark.parametrize(
    ("error", "message"), [(ConnectionResetError(), "connection was lost"), (None, "arrived incomplete")]
)
def test_a_half_finished_download_leaves_nothing_and_can_be_repeated(server, error, message):
    server.files, server.error = {**FILES, "A": "1, 2\n2,"}, error
    with pytest.raises(Refusal, match=message):
        gallery_graph("mutag")
    assert not [path for path in server.root.iterdir() if path.is_dir()]
    server.files, server.error = FILES, None
    assert gallery_graph("mutag").names.tolist() == ["C", "N", "O", "Br"]
    assert GALLERY["mutag"].at_hand


def test_what_a_killed_program_left_is_not_trusted(server):
    left = server.root / ".download-MUTAG" / "MUTAG" / "raw"
    left.mkdir(parents=True)
    for name in FILES:
        (left / f"MUTAG_{name}.txt").write_text("1")
    assert datasets.mutag(quiet).num_edges == 2
    (server.root / "MUTAG" / "processed" / "data.pt").write_bytes(b"PK")
    assert datasets.mutag(quiet).num_edges == 2
    assert server.log.read_text() == "download\n"


def test_threads_asking_at_once_download_once(server):
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(gallery_graph, ["mutag"] * 3)
    assert all(graph is first for graph in others) and first.num_graphs == 2
    assert server.log.read_text() == "download\n"


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="the stand-in is inherited by fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_processes_asking_at_once_download_once(server):
    fork = multiprocessing.get_context("fork")
    workers = [fork.Process(target=datasets.mutag, args=(quiet,), daemon=True) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(60)
    assert [worker.exitcode for worker in workers] == [0, 0]
    assert server.log.read_text() == "download\n"


@pytest.mark.parametrize("name", [name for name, entry in GALLERY.items() if entry.download])
def test_a_download_has_the_size_on_its_card(name, real):
    real(f"pyg/{GALLERY[name].folder}")
    graph = gallery_graph(name)
    single = f"{graph.num_nodes:,} nodes, {graph.num_edges:,} edges"
    assert GALLERY[name].size in (single, f"{graph.num_graphs:,} graphs, {graph.num_nodes:,} nodes")
    assert len(graph.feature_names) in (0, graph.num_features)


def test_imdb_keeps_its_types_and_its_split(real):
    real("pyg/IMDB")
    imdb = gallery_graph("imdb")
    kind = imdb.node_types.text()
    ends = set(zip(kind[imdb.edges[0]], imdb.relations.text(), kind[imdb.edges[1]], strict=True))
    assert ends == {("movie", "directed by", "director"), ("movie", "stars", "actor")}
    assert np.bincount(imdb.node_roles)[Role.TRAIN :].tolist() == [400, 400, 3478]
    assert (imdb.node_labels.known == (kind == "movie")).all()


@pytest.mark.slow
def test_on_texas_the_edges_mislead(real):
    real("pyg/texas")
    gcn, mlp = (train("texas", layer=layer, epochs=40).scores()["val"] for layer in ("gcn", "mlp"))
    assert mlp > gcn + 0.1


@pytest.mark.slow
def test_digits_train_from_a_few_labels():
    assert train("digits", epochs=40).scores()["test"] > 0.85
