"""`gnn-explorer publish`."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explorer.app.server.guest import import_streamlit
from explorer.errors import Refusal

if TYPE_CHECKING:
    from explorer.app.export.site.page import Site
    from explorer.graphs.graph import Graph


def publish(run: Path | None, lessons: bool, only: Sequence[str] | None, out: Path, yes: bool) -> dict[str, Any]:
    """Everything that can be refused is refused before the recording begins."""
    if lessons == (run is not None):
        raise Refusal("Give either a saved run or --lessons, as in: gnn-explorer publish run.zip --out site")
    if only is not None and not lessons:
        raise Refusal("--only chooses lessons, so it goes with --lessons.")
    import_streamlit()
    from explorer.app.export.site.folder import check_folder, write_site
    from explorer.app.export.site.page import INDEX

    out = out.expanduser()
    check_folder(out)
    files = (_of_run(run, yes) if run else _of_lessons(only, yes)).files()
    if sys.stderr.isatty():
        print(file=sys.stderr)
    write_site(files, out)
    return {"site": out / INDEX, "files": len(files), "megabytes": f"{sum(map(len, files.values())) / 1e6:.1f}"}


def _of_run(path: Path, yes: bool) -> "Site":
    from explorer.app.export.site.of_run import check_size, run_site
    from explorer.inspection.files import from_file

    run = from_file(path)
    check_size(run.graph)
    _warn([run.graph], yes)
    return run_site(run, _show_progress)


def _of_lessons(only: Sequence[str] | None, yes: bool) -> "Site":
    import torch

    from explorer.app.export.site.of_lessons import chosen_lessons, lessons_site
    from explorer.app.session.course import lessons

    library = lessons()
    if library.faults:
        raise Refusal("\n".join(library.faults))
    chosen = chosen_lessons(library, only)
    _warn((step.graph for lesson in chosen for step in lesson.steps if step.graph is not None), yes)
    torch.set_num_threads(1)  # round as the app's workers do, since DiffPool magnifies the least difference
    return lessons_site(chosen, _show_progress)


def _warn(graphs: Iterable["Graph"], yes: bool) -> None:
    """A person at a terminal is asked. A script goes on."""
    from explorer.app.export.site.privacy import warning

    if not (text := warning(graphs)):
        return
    print(f"Warning: {text}", file=sys.stderr, flush=True)
    if not yes and sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty():
        print("Publish it? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Refusal("Nothing was published.")


def _show_progress(share: float) -> None:
    if sys.stderr.isatty():
        print(f"\rRecording: {share:.0%}", end="", file=sys.stderr, flush=True)
