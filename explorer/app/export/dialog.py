"""The Export dialog: the saved run, its tables, its code, an animation, a site, and a saved run to open."""

import io
import time
import zipfile
from collections.abc import Callable
from typing import Any

import streamlit as st
from markupsafe import Markup

from explorer.analysis.checkup import run_file
from explorer.analysis.export import table_files
from explorer.app.export.animation import Film
from explorer.app.export.site import privacy
from explorer.app.export.site.job import site_zip
from explorer.app.export.site.of_run import check_size
from explorer.app.export.standalone import standalone
from explorer.app.server import engine
from explorer.app.session import links
from explorer.app.session.visit import Visit
from explorer.app.ui.board import html
from explorer.code import bundle, script
from explorer.errors import Refusal
from explorer.inspection import files
from explorer.training.registry import Registry
from explorer.training.run import Run

MOST_FRAMES = 61
TRAINING_SECONDS = 30  # that an animation or a site may wait for
DRAWING_SECONDS = 20
AGREED = "publish-own-data"  # the key of the button under the warning


def export(visit: Visit) -> None:
    registry = engine.start().result()
    if (run := visit.run) is not None and run.epoch >= 0:
        _files(visit, registry, run)
    if not visit.hosted:
        _open_file(visit)


def _files(visit: Visit, registry: Registry, run: Run) -> None:
    epoch = run.snap(visit.playhead.epoch)
    shown = links.place(visit)
    holds = "curves and results, without the model's code" if visit.own_run else "settings, curves and weights"
    with _line("Saved run", f"The graph, {holds}, to epoch {run.epoch}."):
        _download("run.zip", lambda: run_file(registry.copy(run), shown), type="primary")
    with _line("Tables", f"Predictions, attention, embeddings and more, at epoch {epoch}."):
        _download("tables.zip", lambda: _tables(run, epoch))
    _animation(visit, registry, run)
    _site(visit, registry, run)
    if visit.own_run is None:
        with _line("Get the code", f"A script and a notebook in plain PyG, the graph, and epoch {epoch}'s weights."):
            _download("code.zip", lambda: bundle(run, epoch))
        with st.expander("Read train.py"):
            st.code(script(run, epoch), "python", height=400)


def _open_file(visit: Visit) -> None:
    if file := st.file_uploader("Open a saved run", type="zip", help="A run.zip. It is shown without training."):
        try:
            links.open_saved(visit, *files.read(file.getvalue()))
        except Refusal as refusal:
            st.html(_alert(refusal))
        else:
            visit.dialog = None
            st.rerun()


def _line(title: str, about: str) -> Any:
    """Say what a file is, and give the place for its button."""
    words, button = st.columns([3, 1], vertical_alignment="center")
    words.html(html('<p class="offer"><b>{}</b><br><small>{}</small></p>', title, about))
    return button


def _download(name: str, content: str | bytes | Callable[[], bytes | str], **options: Any) -> None:
    st.download_button(name, content, name, on_click="ignore", width="stretch", **options)


def _tables(run: Run, epoch: int) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in table_files(run, epoch):
            archive.writestr(name, content)
    return file.getvalue()


def _alert(reason: Refusal | str) -> Markup:
    return html('<p class="refused" role="alert">{}</p>', str(reason))


def _train_on(visit: Visit, registry: Registry, run: Run, bar: Any, is_ready: Callable[[], bool]) -> None:
    """To the run's end, and until `is_ready`, for a limited time. This fills the first half of the bar."""
    deadline = time.monotonic() + TRAINING_SECONDS
    while visit.own_run is None and time.monotonic() < deadline:
        bar.progress(0.5 * run.epoch / max(run.end, 1), f"Training: epoch {run.epoch} of {run.end}. Close to cancel.")
        registry.resume(run, run.end, id(visit))
        if registry.wait(run, run.end, 0.3) and is_ready():
            return


def _animation(visit: Visit, registry: Registry, run: Run) -> None:
    place = _line("Animation", "This page from the first epoch to the last, as one offline HTML file.").empty()
    if not place.button("Record", width="stretch"):
        return
    place.empty()
    film = Film(visit, str(visit.page), run, registry)
    bar = st.progress(0.0)

    def has_companions() -> bool:
        film.board(run.end)
        return not film.waiting

    try:
        _train_on(visit, registry, run, bar, has_companions)
        boards = {}
        count = min(MOST_FRAMES, len(run.stops))
        for epoch, board in film.boards(MOST_FRAMES, DRAWING_SECONDS):
            boards[epoch] = board
            bar.progress(0.5 + 0.5 * len(boards) / count, f"Drawing frame {len(boards)} of {count}. Close to cancel.")
    except Refusal as refusal:
        bar.html(_alert(refusal))
        return
    page = standalone(film.title, boards, dark=st.context.theme.type == "dark", autoplay=True)
    more = "" if run.stopped else f" Training has not reached {run.end}: record again for more."
    bar.caption(f"{len(boards)} frames, from epoch 0 to {max(boards)}.{more}")
    with place:
        _download("training.html", page, type="primary")


def _site(visit: Visit, registry: Registry, run: Run) -> None:
    """Somebody's own data takes a second click, under the warning."""
    place = _line("Site", "Every page of this run, to click through with no server. It takes about a minute.").empty()
    is_asked = place.button("Publish", width="stretch")
    if not (is_asked or st.session_state.get(AGREED)):
        return
    bar = st.empty()
    try:
        check_size(run.graph)
        if is_asked and (warning := privacy.warning([run.graph])):
            with bar.container():
                st.html(_alert(warning))
                st.button("Publish it, with my data", key=AGREED)
            return
        place.empty()
        _train_on(visit, registry, run, bar, lambda: True)
        copy = registry.copy(run)
        site = site_zip(copy, lambda share, doing: bar.progress(0.5 + 0.5 * share, f"{doing}. Close to cancel."))
    except Refusal as refusal:
        bar.html(_alert(refusal))
        return
    bar.caption(f"Epochs 0 to {copy.epoch}. Unpack the zip and open index.html, or put its files on any web host.")
    with place:
        _download("site.zip", site, type="primary")
