"""The folder that `--out` names. It gets one whole run or stays as it was, and a user's file is never replaced."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock

from explorer.analysis.checkup import run_file
from explorer.analysis.earlier import HEADERS, EarlierOutput
from explorer.analysis.tables import table_files, table_names
from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.files import check_writable, reported_as, write_draft
from explorer.training import saved
from explorer.training.run import Run

RUN = "run.zip"
MANIFEST = ".gnn-explorer-output"  # JSON: the SHA-256 of each file as it was written
NAMES = (*HEADERS, "embeddings.npz", RUN)


def write_tables(run: Run, folder: Path) -> None:
    """run.zip, and the tables at the best epoch."""
    OutFolder(folder).write(run)


class OutFolder:
    """`inputs` are the files, or folders of files, that the command reads."""

    def __init__(self, path: Path, inputs: Iterable[str | Path] = ()) -> None:
        self.path = path.expanduser()
        self.inputs = [Path(os.path.expanduser(each)) for each in inputs]
        self.earlier = EarlierOutput(self.path / RUN)

    def check(self, experiment: Experiment) -> None:
        """Refuse now what `write` would refuse after training."""
        nearest = next(path for path in (self.path, *self.path.absolute().parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise Refusal(f"{nearest} is not a folder. Choose another --out.")
        check_writable(nearest)
        self._check_replaceable([*table_names(experiment), RUN])

    def write(self, run: Run, source: Path | None = None) -> list[str]:
        """Write the run, and return notes on files that were kept. `source` is the file that it was opened from."""
        holds_source = source is not None and _same_file(source.expanduser(), self.path / RUN)
        self.path.mkdir(parents=True, exist_ok=True)
        with self._scratch() as (new, old):
            digests = {}
            for name, content in _contents(run, with_run=not holds_source):
                with reported_as(self.path / name):
                    write_draft(new / name, content, self.path / name)
                digests[name] = hashlib.sha256(content).hexdigest()
            with reported_as(self.path):
                write_draft(new / MANIFEST, json.dumps(digests, indent=1).encode(), self.path / MANIFEST)
            self._check_replaceable(digests)

            moves = []
            notes = []
            for name in NAMES:
                path = self.path / name
                if not os.path.lexists(path) or self._is_input(name) or (name == RUN and holds_source):
                    continue
                if self._is_ours(name):
                    moves.append((path, old / name))
                elif self._is_left_over(name):
                    moves.append((path, spare := _spare_name(path)))
                    notes.append(f"{path} seems to be from an older run, and may have been edited. It is now {spare}.")
                else:
                    notes.append(f"{path} is not from this run. It is yours, or was edited, so it stays.")
            if (self.path / MANIFEST).is_file():
                moves.append((self.path / MANIFEST, old / MANIFEST))
            # Every old file leaves before a new one comes, so that even a power cut cannot mix two runs.
            _move_all(moves + [(new / name, self.path / name) for name in (MANIFEST, *digests)])
        return notes

    def _check_replaceable(self, names: Iterable[str]) -> None:
        present = [name for name in names if os.path.lexists(self.path / name)]
        if inputs := [name for name in present if self._is_input(name)]:
            raise Refusal(f"--out would replace {self._listed(inputs)}, which this run reads. Choose another folder.")
        if foreign := [name for name in present if not (self._is_ours(name) or self._is_left_over(name))]:
            raise Refusal(
                f"--out would replace {self._listed(foreign)}, which GNN Explorer did not write, "
                "or which changed since.\nChoose another folder, or move that out of this one."
            )
        for name in present:
            check_writable(self.path / name)

    def _listed(self, names: list[str]) -> str:
        return ", ".join(str(self.path / name) for name in names)

    def _is_input(self, name: str) -> bool:
        return any(_same_file(self.path / name, each / name if each.is_dir() else each) for each in self.inputs)

    def _is_ours(self, name: str) -> bool:
        """Whether the file is an earlier run's output, unchanged."""
        path = self.path / name
        if not path.is_file():
            return False
        if name == RUN:
            return saved.is_saved_run(path)
        if (digest := self._manifest().get(name)) is None:
            return self.earlier.wrote(path)
        with path.open("rb") as file:
            return digest == hashlib.file_digest(file, "sha256").hexdigest()

    def _is_left_over(self, name: str) -> bool:
        return not self._manifest() and self.earlier.is_left_over(self.path / name)

    def _manifest(self) -> dict[str, str]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads((self.path / MANIFEST).read_bytes()))
        return {}

    @contextmanager
    def _scratch(self) -> Iterator[tuple[Path, Path]]:
        """Folders for the new files and the old, which one process at a time may use."""
        lock = self.path / f"{MANIFEST}.lock"
        scratch = self.path / f"{MANIFEST}.part"
        with FileLock(lock):
            try:
                shutil.rmtree(scratch, ignore_errors=True)  # left by a process that was killed
                with reported_as(self.path):
                    (scratch / "new").mkdir(parents=True)
                    (scratch / "old").mkdir()
                yield scratch / "new", scratch / "old"
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
                with suppress(OSError):  # Windows refuses, and there filelock removes it
                    lock.unlink()


def _contents(run: Run, with_run: bool) -> Iterator[tuple[str, bytes]]:
    yield from table_files(run, run.best)
    if with_run:
        yield RUN, run_file(run)


def _same_file(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.samefile(other)


def _spare_name(path: Path) -> Path:
    spares = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    return next(spare for spare in spares if not os.path.lexists(spare))


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """All of them or none. A move fails, for one, while Excel on Windows has the file open."""
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            os.replace(source, target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                os.replace(target, source)
        raise
