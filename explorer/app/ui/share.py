"""The Share dialog: the link, its QR code, presenter mode, and a frame for a course page."""

from dataclasses import replace
from urllib.parse import urlsplit

import segno
import streamlit as st
from markupsafe import Markup

from explorer.app.server import classroom
from explorer.app.session import link_pins, links, pins
from explorer.app.session.visit import Visit
from explorer.app.ui.board import html

LOOPBACK = ("localhost", "127.0.0.1", "::1")
LONGEST_CODE = 900  # characters; a denser QR code cannot be read across a room


def share(visit: Visit) -> None:
    if visit.hosted:
        _own_link(visit)
    elif links.travels(visit):
        _links(visit)
    else:
        why = "Your own graph stays private"
        if visit.own_run:
            why = "A recording stays private"
        elif visit.source in visit.own_graphs.public:
            why = "This drawing is too large for a link"
        st.info(f"{why}, so a link cannot show it. Send the saved run: whoever opens it sees the same numbers.")
        if st.button("Save the run…", type="primary"):
            visit.dialog = "export"
            st.rerun()
    if st.button("Present", help="Large type, and the controls hidden. Space plays; Esc leaves."):
        visit.presenting = True
        visit.dialog = None
        st.rerun()


def _own_link(visit: Visit) -> None:
    link = f"{st.context.url or ''}?{links.query(visit)}".rstrip("?")
    st.html(html('<div class="share"><div>{}</div></div>', _field("Link", "This page, epoch and node.", link)))
    st.caption("It works on this computer, while your program runs. To show others, save the run under Export.")


def _links(visit: Visit) -> None:
    page, local = address(st.context.url or "", *classroom.listening())
    count = len(pins.every_pin(visit))
    with_pins = count > 0 and st.checkbox("With my pins", True, help="They are added to the receiver's own.")
    queries = [links.query(replace(visit, presenting=mode), with_pins) for mode in (False, True)]
    link, large = (f"{page}?{query}".rstrip("?") for query in queries)
    frame = html('<iframe src="{}" title="GNN Explorer" width="100%" height="720" style="border:0"></iframe>', large)
    fields = html(
        "{}{}{}",
        _field("Link", "This page, with these settings, this epoch and this node.", link),
        _field("Presenter link", "Large type, and the controls hidden.", large),
        _field("Embed", "Paste it into the HTML of a course page.", str(frame)),
    )
    code = Markup()
    if len(link) <= LONGEST_CODE and not local:
        picture = segno.make_qr(link, error="l").png_data_uri(scale=8, border=3)
        code = html('<img src="{}" alt="QR code of the link">', picture)
    st.html(html('<div class="share"><div>{}</div>{}</div>', fields, code))
    if local:
        st.caption("This address works on this computer only. For a class, start with `gnn-explorer --host 0.0.0.0`.")
    if with_pins and (carried := link_pins.count(queries[0])) < count:
        why = "A pin stays behind if its graph is an upload, or if the link is full."
        st.caption(f"The link carries {carried} of your {count} pins. {why}")
    if visit.opened:
        st.caption("A link trains these settings afresh. To pass on these very weights, send the saved run.")
    if visit.applied_to:
        st.caption("The link shows the graph that was trained on, not the one that the weights are applied to.")


def address(url: str, host: str | None, port: int) -> tuple[str, bool]:
    """The page's address as others should use it, and whether it works on this computer only."""
    parts = urlsplit(url)
    if parts.hostname in LOOPBACK and host in ("0.0.0.0", "::"):
        parts = parts._replace(netloc=urlsplit(classroom.addresses(host, port)[0]).netloc)
    return parts._replace(path=parts.path or "/", query="", fragment="").geturl(), parts.hostname in LOOPBACK


def _field(label: str, help: str, text: str) -> Markup:
    return html(
        '<p><b>{0}</b> <small>{1}</small></p><div class="copyable">'
        '<textarea readonly rows="1" wrap="off" aria-label="{0}">{2}</textarea>'
        '<button data-copy aria-label="Copy: {0}">Copy</button></div>',
        label,
        help,
        text,
    )
