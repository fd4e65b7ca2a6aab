"""Finished runs on gallery graphs, kept on disk so that nobody waits for them twice. Uploads never come here."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from explorer.errors import Refusal
from explorer.files import write_whole
from explorer.graphs.catalog.downloads import data_dir
from explorer.graphs.catalog.gallery import GALLERY
from explorer.graphs.graph import Graph
from explorer.limits import limit
from explorer.training import saved
from explorer.training.run import Run

WORTH_KEEPING = 1.0  # seconds of training
SHELVED = re.compile(r"[0-9a-f]{12}-[0-9a-f]{64}\.zip")  # any other file in the folder is the user's, and stays


@cache
def _engine_version() -> str:
    """Runs made by other code are not what this code would give."""
    package = Path(__file__).parents[1]
    sources = sorted(path for part in ("graphs", "nn", "training") for path in (package / part).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


class RunCache:
    """A cache: a file that cannot be read or written only means that the run is trained again."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or data_dir() / "runs"

    def _path(self, key: str) -> Path:
        return self.folder / f"{_engine_version()}-{key}.zip"

    def get(self, key: str, graph: Graph) -> Run | None:
        if graph.recipe in GALLERY:
            with suppress(OSError, Refusal):
                os.utime(self._path(key))  # the least recently used go first
                return replace(saved.from_bytes(self._path(key).read_bytes()), graph=graph)
        return None

    def put(self, key: str, run: Run) -> None:
        if run.graph.recipe not in GALLERY or run.seconds < WORTH_KEEPING:
            return
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            write_whole(self._path(key), saved.to_bytes(run))
            shelved = [path for path in self.folder.iterdir() if SHELVED.fullmatch(path.name)]
            size = 0
            for path in sorted(shelved, key=lambda path: -path.stat().st_mtime):
                if (size := size + path.stat().st_size) > limit("shelf_mb") * 2**20:
                    path.unlink()
