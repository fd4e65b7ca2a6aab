"""A graph that a lesson names by its file. Only files in the lesson's own folder are ever read."""

from functools import lru_cache
from pathlib import Path

from explorer.errors import Refusal
from explorer.graphs.catalog.gallery import GALLERY
from explorer.graphs.graph import Graph
from explorer.lessons.model import Setup, Source

Stamp = tuple[Path, int, int] | None  # a file, the time of its last change, and its size


def file_graph(folder: Path, setup: Setup) -> Graph:
    """The same object for as long as its files are unchanged, so that a class shares its runs."""
    source = Source(**{key: getattr(setup, key) for key in Source.model_fields})
    if "://" in source.graph or "://" in (source.nodes or ""):
        raise Refusal("A lesson fetches nothing from a URL. Save the file beside the lesson, and give its name.")
    if not _is_inside(folder, source.graph):
        raise Refusal(
            f"There is no graph {source.graph!r} in the lesson's folder, and files elsewhere are not read. "
            f"Name a file beside the lesson, or one of the gallery: {', '.join(GALLERY)}."
        )
    if source.nodes is not None and not _is_inside(folder, source.nodes):
        raise Refusal(f"There is no nodes file {source.nodes!r} in the lesson's folder. Files elsewhere are not read.")
    graph = _read(folder, source, stamps(folder, setup))
    if isinstance(graph, str):
        raise Refusal(graph)
    return graph


def stamps(folder: Path, setup: Setup) -> tuple[Stamp, ...]:
    """Something that changes whenever one of the step's files does."""
    return tuple(_stamp(path) for name in (setup.graph, setup.nodes) if name for path in _files(folder, name))


def _stamp(path: Path) -> Stamp:
    status = path.stat() if path.is_file() else None
    return (path, status.st_mtime_ns, status.st_size) if status else None


def _files(folder: Path, name: str) -> list[Path]:
    """The file, or those in a folder of this name, with links followed."""
    try:
        path = (folder / name).resolve()
        return [each.resolve() for each in sorted(path.iterdir())] if path.is_dir() else [path]
    except (OSError, ValueError, RuntimeError):  # no file can have this name
        return []


def _is_inside(folder: Path, name: str) -> bool:
    files = _files(folder, name)
    inside = all(path.is_relative_to(folder.resolve()) and path.exists() for path in files)
    return bool(files) and inside and (folder / name).resolve() != folder.resolve()


@lru_cache(32)
def _read(folder: Path, source: Source, version: tuple[Stamp, ...]) -> Graph | str:
    from explorer.graphs.loading import load  # the readers are slow to import, and most lessons need none

    nodes = None if source.nodes is None else folder / source.nodes
    try:
        return load(folder / source.graph, nodes=nodes, **source.model_dump(exclude={"graph", "nodes"}))
    except Refusal as refusal:
        return f"{source.graph}: {refusal}".replace(str(folder), "…")  # students read this too
