"""A run's site as a zip, made in a process of its own, so that the server's other visitors keep their speed."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from explorer.analysis.checkup import run_file
from explorer.app.export.site.folder import zipped
from explorer.app.export.site.of_run import run_site
from explorer.errors import Refusal
from explorer.inspection.files import from_file
from explorer.training.run import Run

ENDED = "The site could not be made, perhaps for lack of memory. Save the run, and try: gnn-explorer publish run.zip"
_turn = threading.Lock()  # each process holds its own torch


def site_zip(run: Run, progress: Callable[[float, str], object]) -> bytes:
    """`progress` is given the share that is done, and words for it. If it raises, the work is called off."""
    while not _turn.acquire(timeout=0.5):
        progress(0, "Waiting for another visitor's site")
    try:
        with tempfile.TemporaryDirectory() as folder:
            progress(0, "Starting")
            Path(folder, "run.zip").write_bytes(run_file(run))
            _record(Path(folder), progress)
            return Path(folder, "site.zip").read_bytes()
    finally:
        _turn.release()


def _record(folder: Path, progress: Callable[[float, str], object]) -> None:
    package = str(Path(__file__).parents[4])
    paths = os.pathsep.join(filter(None, [package, os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": paths}
    command = [sys.executable, "-m", __name__, str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, text=True) as process:
        try:
            for line in process.stdout or ():
                if line.strip().isdigit():
                    progress(int(line) / 100, "Recording the pages")
            process.wait()
        finally:
            process.kill()
    if process.returncode:
        refusal = folder / "refusal.txt"
        raise Refusal(refusal.read_text(encoding="utf-8") if refusal.exists() else ENDED)


def _main(folder: Path) -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    try:
        site = run_site(from_file(folder / "run.zip"), lambda share: print(round(100 * share), flush=True))
    except Refusal as refusal:
        (folder / "refusal.txt").write_text(str(refusal), encoding="utf-8")
        sys.exit(2)
    (folder / "site.zip").write_bytes(zipped(site.files()))


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
