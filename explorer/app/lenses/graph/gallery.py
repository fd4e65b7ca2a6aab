"""The Gallery tab: a card for each graph that can be had by name."""

from dataclasses import dataclass

import streamlit as st
from markupsafe import Markup

from explorer.app.lenses.graph import pictures
from explorer.app.lenses.graph.describe import figures_card
from explorer.app.lenses.graph.showing import graph_card, held_out, introduced
from explorer.app.session.events import Event
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Column, Row, html, joined
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS
from explorer.graphs.catalog.gallery import GALLERY


@dataclass
class _Picked(State):
    owner = Owner.PAGE
    name: str | None = None  # until it is loaded


def _tile(name: str, picture: pictures.Picture | None, chosen: bool) -> Markup:
    entry = GALLERY[name]
    return html(
        '<button class="tile" data-send="graph-pick" data-value="{name}" aria-label="{title}"'
        ' aria-current="{chosen}" title="{good_for}. {credit}.">'
        '<span class="picture" data-picture="{name}">{blank}</span><b>{title}</b><span>{good_for}</span>'
        "<small>{size}</small><small>{credit}</small></button>",
        name=name,
        title=entry.title,
        good_for=entry.good_for,
        credit=entry.credit,
        chosen=str(chosen).lower(),
        blank="" if entry.at_hand else html("<em>↓ Downloads on first use</em>"),
        size=picture.size if picture else entry.size or "…",
    )


@dataclass(frozen=True)
class Pick(Event):
    """The value is a gallery name. A data set is left to `widgets`: only there can its download show progress."""

    def apply(self, visit: Visit, value: str) -> None:
        if value in GALLERY and GALLERY[value].download:
            visit.kept(_Picked).name = value
            visit.changed = True
        elif value in GALLERY:
            visit.use_graph(value)


def widgets(visit: Visit) -> None:
    pictures.send(visit, GALLERY)
    picked = visit.kept(_Picked)
    if name := picked.name:
        picked.name = None
        visit.use_graph(name)
        st.rerun()


def board(context: PageContext) -> Board:
    visit = context.visit
    drawn = pictures.watch(context, GALLERY)
    context.waiting |= context.state(_Picked).name is not None
    context.on("graph-pick", Pick())
    tiles = joined(_tile(name, drawn.get(name), name == visit.source) for name in GALLERY)
    choices = Card("gallery", body=html('<div class="tiles">{}</div>', tiles), grow=0.95)
    current = graph_card(context)
    if entry := GALLERY.get(visit.source):
        current.footer += html('<span class="credit">{}</span>', entry.credit)
    return Board(
        introduced(context.source) + held_out(context),
        [Row([Column([current, figures_card(context.source)]), choices])],
        picker=RINGS,
    )
