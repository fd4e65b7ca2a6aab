"""Pictures of the gallery's graphs and the generators', drawn once, in the background, from the graphs themselves."""

import json
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote

import streamlit as st

from explorer.app.lenses.graph.showing import size
from explorer.app.session.events import Rerun
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.context import PageContext
from explorer.figures.thumbnail import thumbnail
from explorer.graphs.catalog.datasets import data_dir
from explorer.graphs.catalog.gallery import GALLERY, gallery_graph


class Picture(NamedTuple):
    svg: str
    size: str


_painter = ThreadPoolExecutor(1, "pictures")
_pictures: dict[str, Future[Picture]] = {}


def _painted(name: str) -> Picture:
    """Reading a data set takes seconds, so its picture is kept beside it."""
    kept = data_dir() / GALLERY[name].folder / "picture.json" if name in GALLERY and GALLERY[name].download else None
    if kept:
        with suppress(OSError, ValueError, TypeError):
            return Picture(*json.loads(kept.read_text(encoding="utf-8")))
    graph = gallery_graph(name)
    picture = Picture(thumbnail(graph), size(graph))
    if kept:
        with suppress(OSError):
            kept.write_text(json.dumps(picture), encoding="utf-8")
    return picture


@dataclass
class _Sent(State):
    """The pictures in the page's style sheet."""

    owner = Owner.PAGE
    names: set[str] = field(default_factory=set)


def ready(names: Iterable[str]) -> tuple[dict[str, Picture], bool]:
    """The pictures that are done, and whether more are to come. Nothing is downloaded for a picture."""
    wanted = [name for name in names if name not in GALLERY or GALLERY[name].at_hand]
    for name in sorted(wanted, key=lambda name: name == "digits"):  # which must first import scikit-learn
        if name not in _pictures:
            _pictures[name] = _painter.submit(_painted, name)
    done = {name: job for name in wanted if (job := _pictures[name]).done()}
    return {name: job.result() for name, job in done.items() if not job.exception()}, len(done) < len(wanted)


def watch(context: PageContext, names: Iterable[str]) -> dict[str, Picture]:
    """The pictures that are done. A new one makes the page run again, so that `send` adds it."""
    pictures, more = ready(names)
    if not context.state(_Sent).names.issuperset(pictures):
        context.follow_up(Rerun())
    context.waiting |= more
    return pictures


def send(visit: Visit, names: Iterable[str]) -> None:
    """Pictures travel as a style sheet, which is sent once, and not with every frame."""
    pictures = ready(names)[0]
    visit.kept(_Sent).names = set(pictures)
    rules = (
        f'.stage [data-picture="{name}"]{{background-image:url("data:image/svg+xml,{quote(picture.svg, " =/:")}")}}'
        for name, picture in pictures.items()
    )
    st.html(f"<style>{''.join(rules)}</style>")
