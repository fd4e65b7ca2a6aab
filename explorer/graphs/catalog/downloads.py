"""Fetching a published data set through PyG's classes, and saying why if that fails."""

import errno
import os
import shutil
import socket
import ssl
from collections.abc import Callable, Iterator
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.request import getproxies, urlopen

from filelock import FileLock
from platformdirs import user_cache_path

from explorer.errors import Refusal

Progress = Callable[[str], None]

_PLANETOID = ("x", "tx", "allx", "y", "ty", "ally", "graph", "test.index")
_TU = ("A", "graph_indicator", "graph_labels", "node_labels")  # PyG looks for the first two only
RAW_FILES = {
    **{name: [f"ind.{name.lower()}.{part}" for part in _PLANETOID] for name in ("Cora", "CiteSeer", "PubMed")},
    **{name: [f"{name}_{part}.txt" for part in _TU] for name in ("MUTAG", "PROTEINS")},
    "ENZYMES": [f"ENZYMES_{part}.txt" for part in (*_TU, "node_attributes")],
    "texas": [
        "out1_node_feature_label.txt",
        "out1_graph_edges.txt",
        *(f"texas_split_0.6_0.2_{number}.npz" for number in range(10)),
    ],
    "minesweeper": ["minesweeper.npz"],
    "esol": ["delaney-processed.csv"],
    "bbbp": ["BBBP.csv"],
    "IMDB": ["adjM.npz", "features_0.npz", "features_1.npz", "features_2.npz", "labels.npy", "train_val_test_idx.npz"],
}


class Unreachable(Refusal):
    """A data set is not on disk, and its download failed."""


def data_dir() -> Path:
    return Path(os.environ.get("GNN_EXPLORER_DATA") or user_cache_path("gnn-explorer")).expanduser()


def missing_files(folder: str, root: Path) -> list[str]:
    return [name for name in RAW_FILES[folder] if not (root / folder / "raw" / name).is_file()]


def fetch(kind: str, folder: str, progress: Progress, **options: Any) -> Any:
    """PyG's data set of class `kind`, kept in `folder`."""
    import torch_geometric.datasets

    def load(root: Path, again: bool = False) -> Any:
        where = [str(root / folder)] if kind == "IMDB" else [str(root), folder]
        return getattr(torch_geometric.datasets, kind)(*where, force_reload=again, **options)

    return _loaded(load, folder, progress)


def fetch_molecules(folder: str, rows: int, progress: Progress) -> tuple[str, bytes]:
    """The name and content of a MoleculeNet table of this many rows, kept where PyG's class keeps it."""
    (name,) = RAW_FILES[folder]

    def load(root: Path, again: bool = False) -> tuple[str, bytes]:
        path = root / folder / "raw" / name
        if not path.exists():
            from torch_geometric.data import download_url
            from torch_geometric.datasets import MoleculeNet

            download_url(MoleculeNet.url.format(name), str(path.parent), log=False)
        content = path.read_bytes()
        if len(content.strip().splitlines()) <= rows:
            raise EOFError(f"{name} has fewer than its {rows:,} rows")
        return name, content

    return _loaded(load, folder, progress)


def _loaded(load: Callable[..., Any], folder: str, progress: Progress) -> Any:
    """One thread or process at a time works on a data set, and a download gets its place only once it is whole."""
    root = data_dir()
    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / f".{folder}.lock"):
            if missing_files(folder, root):
                progress(f"Downloading {folder} to {root / folder}")
                _download(load, root, folder)
            progress(f"Reading {folder}")
            try:
                return load(root)
            except Exception:  # PyG trusts its processed copy even if that was cut short
                return load(root, again=True)
    except Refusal:
        raise
    except Exception as error:  # whatever a damaged file makes PyG's parsers raise
        raise Refusal(
            f"{folder} cannot be read from {root / folder} ({error}). "
            "Delete that folder to download it again, or choose another with --data-dir."
        ) from error


def _download(load: Callable[..., Any], root: Path, folder: str) -> None:
    """Raw files that are already there are kept."""
    _use_the_proxy()
    scratch, raw = root / f".download-{folder}", root / folder / "raw"
    shutil.rmtree(scratch, ignore_errors=True)  # left by a program that was stopped half way
    try:
        load(scratch)
        if lacking := missing_files(folder, scratch):
            raise EOFError(f"{lacking[0]} is not in the download")
        if not (root / folder).exists():
            os.replace(scratch / folder, root / folder)
            return
        for part in ("processed", "raw"):  # in this order, so that whole raw files never meet a copy made from half
            (root / folder / part).mkdir(exist_ok=True)
            for path in (scratch / folder / part).glob("*"):
                if part == "processed" or not (raw / path.name).exists():
                    shutil.move(path, root / folder / part / path.name)
    except Exception as error:
        lacking = missing_files(folder, root)
        wanted = "its raw files" if lacking == RAW_FILES[folder] else f"the missing {', '.join(lacking)}"
        raise Unreachable(f"{folder} could not be downloaded: {_cause(error)}, or put {wanted} in {raw}.") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _use_the_proxy() -> None:
    """PyG fetches some data sets with urllib, which reads HTTP_PROXY and HTTPS_PROXY, and others with aiohttp."""
    import fsspec.config

    fsspec.config.conf.setdefault("http", {}).setdefault("client_kwargs", {}).setdefault("trust_env", True)


def _cause(error: BaseException) -> str:
    """What went wrong, and what to do. The libraries wrap the first error in vaguer ones."""
    import aiohttp

    chain = list(_chain(error))
    if isinstance(chain[-1], FileNotFoundError) and (url := str(chain[-1])).startswith("http"):
        try:  # fsspec says "not found" for a bad certificate too, and drops the cause
            urlopen(url, timeout=10).close()
        except (OSError, HTTPException) as again:
            chain = list(_chain(again))
    for each in chain:
        if isinstance(each, ssl.SSLCertVerificationError):
            return (
                "the server's certificate was not accepted. "
                "If your network inspects traffic, set SSL_CERT_FILE to its certificate"
            )
        if isinstance(each, aiohttp.ClientResponseError | HTTPError):
            by_proxy = isinstance(each, aiohttp.ClientHttpProxyError)
            return _refused(each.status or 0, "proxy" if by_proxy else "server")
        if isinstance(each, OSError) and "Tunnel connection failed" in str(each):
            return f"the proxy refused ({each}). Check HTTPS_PROXY"
        if isinstance(each, OSError) and each.errno in (errno.ENOSPC, errno.EDQUOT):
            return "the disk is full. Make room and try again"
        if isinstance(each, PermissionError) and each.filename:
            return f"{each.filename} cannot be written. Choose another --data-dir"
    if any(isinstance(each, TimeoutError) for each in chain):
        return "the server did not answer in time. Try again"
    if any(isinstance(each, ssl.SSLError) for each in chain):
        return "no secure connection could be made. Try another network"
    cut_off = aiohttp.ClientPayloadError | aiohttp.ServerDisconnectedError | HTTPException | ConnectionResetError
    if any(isinstance(each, cut_off) for each in chain):
        return "the connection was lost. Try again"
    if any(isinstance(each, aiohttp.ClientConnectionError | URLError | socket.gaierror) for each in chain):
        if getproxies().keys() & {"http", "https"}:
            return "there seems to be no network, or the proxy does not answer. Check HTTPS_PROXY and HTTP_PROXY"
        return "there seems to be no network. Connect and try again"
    return "it arrived incomplete. Try again"


def _refused(status: int, who: str) -> str:
    advice = {
        404: "The data set may have moved: update torch-geometric",
        407: "Put your user name and password in HTTPS_PROXY",
        429: "Wait a few minutes and try again",
    }
    phrase = {each.value: each.phrase for each in HTTPStatus}.get(status, "")
    return f"the {who} answered {status} {phrase}. {advice.get(status, 'Try again later')}"


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
