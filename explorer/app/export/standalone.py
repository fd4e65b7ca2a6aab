"""Boards as one HTML file that needs no network: the stage's own scripts draw them, so they look as on screen."""

from collections.abc import Mapping

from explorer.app.export.site.frames import keep_frame
from explorer.app.export.site.page import Site
from explorer.app.export.site.store import Store
from explorer.app.ui.board import Board, html
from explorer.figures.theme import Figure

BAR = (
    '<div class="transport" data-key="transport"><button class="button primary play" data-send="play"></button>'
    '<span class="epoch">Epoch <b>{epoch}</b> <small>of {last}</small></span>'
    '<input type="range" aria-label="Epoch" data-send="epoch" min="0" max="{last}" value="{epoch}"'
    ' style="--at:{at:.1%};--trained:100%"><span class="device">{title}</span></div>'
)


def standalone(title: str, boards: Mapping[int, Board], dark: bool = False, autoplay: bool = False) -> str:
    """A board for each of some epochs. With more than one, the page has Play and a slider."""
    store = Store()
    last = max(boards)
    frames = {}
    for epoch, board in sorted(boards.items()):
        figures: dict[str, Figure] = {}
        markup = board.render(figures)
        if len(boards) > 1:
            markup = html(BAR, epoch=epoch, last=last, at=epoch / last, title=title) + markup
        frames[epoch] = keep_frame(store, "frames", markup, figures)
    view = {"address": {}, "frames": frames, "nodes": {}, "moves": {}}
    index = store.put({"home": last, "views": [view], "autoplay": autoplay}, {}, "frames")
    return Site(title, store, {"run": index}, "still", theme="dark" if dark else "light").one_file()
