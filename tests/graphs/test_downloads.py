"""Real downloads through PyG, from servers on this machine."""

import errno
import io
import shutil
import socket
import ssl
import subprocess
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from torch_geometric.datasets import Planetoid, TUDataset, WebKB

from explorer.errors import Refusal
from explorer.graphs.catalog import datasets
from explorer.graphs.catalog.gallery import GALLERY

MUTAG = {
    "A": "1, 2\n2, 1\n3, 4\n4, 3\n",
    "graph_indicator": "1\n1\n2\n2\n",
    "graph_labels": "1\n-1\n",
    "node_labels": "0\n1\n2\n6\n",
}
EVERY_WAY = pytest.mark.parametrize("name", ["cora", "mutag", "texas"])  # PyG fetches each in another way


def get(name):
    return getattr(datasets, name)(lambda message: None)


class Handler(BaseHTTPRequestHandler):
    """Answers every request with the server's `status` and a small MUTAG.zip. It forwards nothing."""

    def do_HEAD(self):
        self.server.asked.append(self.path)
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(self.server.body) + self.server.withheld))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.body)

    do_CONNECT = do_HEAD

    def log_message(self, *args):
        pass


@pytest.fixture
def point_at(monkeypatch, tmp_path):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("GNN_EXPLORER_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("PYG_HOME", str(tmp_path / "pyg"))

    def point(url):
        for kind in (Planetoid, TUDataset, WebKB):
            monkeypatch.setattr(kind, "url", url)

    return point


@pytest.fixture
def server(point_at):
    with zipfile.ZipFile(body := io.BytesIO(), "w") as archive:
        archive.mkdir("MUTAG")
        for name, text in MUTAG.items():
            archive.writestr(f"MUTAG/MUTAG_{name}.txt", text)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        vars(server).update(status=200, body=body.getvalue(), withheld=0, asked=[])
        server.url = f"http://127.0.0.1:{server.server_port}"
        point_at(server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def dead_address():
    """A port that this test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@EVERY_WAY
@pytest.mark.parametrize(("status", "words"), [(404, "404 Not Found.*moved"), (429, "429.*Wait"), (503, "503.*later")])
def test_the_servers_answer_is_named(server, name, status, words):
    server.status = status
    with pytest.raises(Refusal, match=words):
        get(name)


@EVERY_WAY
def test_no_connection_is_no_network(point_at, dead_address, name):
    point_at(f"http://{dead_address}")
    with pytest.raises(Refusal, match="no network"):
        get(name)


@pytest.mark.parametrize("name", ["cora", "mutag"])
def test_a_bad_certificate_is_named(server, point_at, tmp_path, name):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    point_at(server.url.replace("http", "https"))
    with pytest.raises(Refusal, match="certificate was not accepted.*SSL_CERT_FILE"):
        get(name)


def test_a_download_that_breaks_off_leaves_nothing(server, tmp_path):
    server.withheld = 100
    with pytest.raises(Refusal, match="connection was lost"):
        get("mutag")
    assert not [path for path in (tmp_path / "data").iterdir() if path.is_dir()]


def test_a_full_disk_is_named(point_at, monkeypatch):
    def download(dataset):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(TUDataset, "download", download)
    with pytest.raises(Refusal, match="disk is full"):
        get("mutag")


def test_a_download_goes_through_the_proxy(server, point_at, dead_address, monkeypatch):
    point_at(f"http://{dead_address}")
    monkeypatch.setenv("HTTP_PROXY", server.url)
    assert get("mutag").num_graphs == 2 and f"http://{dead_address}/MUTAG.zip" in server.asked


@pytest.mark.parametrize("name", ["cora", "mutag", "texas"])
def test_a_proxy_that_refuses_is_named(server, point_at, dead_address, monkeypatch, name):
    point_at(f"https://{dead_address}")
    monkeypatch.setenv("HTTPS_PROXY", server.url)
    server.status = 407
    with pytest.raises(Refusal, match="the proxy.*407"):
        get(name)


@pytest.mark.parametrize("lacking", list(MUTAG))
def test_half_a_folder_is_completed_or_the_missing_file_is_named(server, tmp_path, lacking):
    raw = tmp_path / "data" / "MUTAG" / "raw"
    raw.mkdir(parents=True)
    own = {raw / f"MUTAG_{name}.txt": text.replace(", ", ",") for name, text in MUTAG.items() if name != lacking}
    for path, text in own.items():
        path.write_text(text)
    if "labels" in lacking:
        TUDataset(str(tmp_path / "data"), "MUTAG")  # PyG accepts the half, and keeps a processed copy of it
    assert not GALLERY["mutag"].at_hand
    server.status = 404
    with pytest.raises(Refusal, match=f"put the missing MUTAG_{lacking}.txt in"):
        get("mutag")
    server.status = 200
    graph = get("mutag")
    assert graph.names.tolist() == ["C", "N", "O", "Br"] and graph.graph_labels.values.tolist() == [1, 0]
    assert {path: path.read_text() for path in own} == own
