"""How a link or a pin names its graph: by a gallery name, a recipe or a lesson's graph, or by holding a drawing.

It never names a file. A lesson's graph goes by its fingerprint, and is found only among the lessons being served.
"""

import base64
import zlib
from dataclasses import replace
from functools import lru_cache

from explorer.app.lenses.catalog import check_place
from explorer.app.session.own_graphs import GENERATED, OF_A_LESSON
from explorer.app.session.visit import Visit
from explorer.errors import Refusal
from explorer.graphs.catalog.gallery import GALLERY, gallery_graph
from explorer.graphs.fingerprint import fingerprint
from explorer.graphs.graph import Graph
from explorer.graphs.packing import MALFORMED, MALFORMED_TENSORS, flaw_of, pack, unpack
from explorer.lessons.library import library
from explorer.memo import memo

OWN = "own"  # stands for a graph that does not travel
LESSON = "lesson-"  # before the fingerprint of a lesson's graph
LONGEST_DRAWING = 6_000  # characters; proxies commonly refuse a URL past 8,000
LARGEST_DRAWING = 2**18  # bytes, once inflated
WIDEST_DRAWING = 5_000  # features


def naming(visit: Visit, graph: Graph) -> dict[str, str]:
    """The part of a query that names this graph of the visitor's."""
    if graph.recipe:
        return {"graph": graph.recipe}
    is_public = any(visit.uploads.get(source) is graph for source in visit.own_graphs.public)
    if is_public and (text := _drawing(graph)):
        return {"drawn": text}
    of_lessons = library(check_place).graphs
    if of_lessons and fingerprint(graph) in of_lessons:
        return {"graph": LESSON + fingerprint(graph)}
    return {"graph": OWN}


def named_graph(name: str) -> Graph:
    if not name.startswith(LESSON):
        return gallery_graph(name)
    if graph := library(check_place).graphs.get(name.removeprefix(LESSON)):
        return graph
    raise Refusal("Its graph came with a lesson that is not served here, or has been changed since.")


def use_named(visit: Visit, name: str) -> bool:
    """Switch to a gallery graph, to a lesson's, or to the one that a recipe generates."""
    if name in GALLERY:
        return visit.use_graph(name)
    try:
        return visit.use_graph(OF_A_LESSON if name.startswith(LESSON) else GENERATED, named_graph(name))
    except Refusal as refusal:
        visit.notice = str(refusal)
        return False


@memo(1)
def _drawing(graph: Graph) -> str | None:
    content = b"\n".join(pack(graph))  # the JSON is one line
    if len(content) > LARGEST_DRAWING or graph.num_features > WIDEST_DRAWING:
        return None
    text = base64.urlsafe_b64encode(zlib.compress(content, 9)).decode().rstrip("=")
    return text if len(text) <= LONGEST_DRAWING else None


def use_drawn(visit: Visit, text: str) -> bool:
    try:
        graph = read_drawing(text)
    except Refusal as refusal:
        visit.notice = f"Its drawing cannot be read. {refusal}"
        return False
    held = (source for source in visit.own_graphs.public if _drawing(visit.uploads[source]) == text)
    if source := next(held, None):
        return visit.use_graph(source)
    return visit.use_drawing(visit.free_name(graph.name), graph, edited=False, public=True)


@lru_cache(32)
def read_drawing(text: str) -> Graph:
    if len(text) > LONGEST_DRAWING:
        raise Refusal(f"It has {len(text):,} characters, and a link takes {LONGEST_DRAWING:,}.")
    inflater = zlib.decompressobj()
    try:
        content = inflater.decompress(base64.urlsafe_b64decode(text + "=="), LARGEST_DRAWING)
    except (ValueError, zlib.error):
        content = b""
    if len(content) == LARGEST_DRAWING and not inflater.eof:
        raise Refusal(f"It unpacks to more than {LARGEST_DRAWING >> 10} kB, the most that a link takes.")
    if not inflater.eof:
        raise Refusal("Perhaps the link was cut short or changed when it was pasted.")
    try:
        graph = unpack(*content.split(b"\n", 1))
    except Refusal:
        raise
    except (*MALFORMED, MALFORMED_TENSORS) as error:
        raise Refusal(f"It is damaged: {flaw_of(error)}.") from None
    if graph.num_features > WIDEST_DRAWING:
        raise Refusal(f"It has {graph.num_features:,} features, and a link takes {WIDEST_DRAWING:,}.")
    return replace(graph, recipe=None)
