"""The names that people and programs give to columns. In each list, earlier names win."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations

ENDS = (
    "source target, from to, src dst, src dest, src tgt, src trg, src target, source destination, source dest, "
    "origin destination, origin dest, head tail, subject object, sender receiver, sender recipient, start end, "
    "parent child, ego alter, citing cited, follower followee, follower followed, quelle ziel, von nach, "
    "origen destino, source cible, caller callee, u v, i j"
)
ID = ("id", "nodeid", "node", "nodes", "vertex", "vertexid", "key", "identifier")
NAME = ("name", "label", "displayname", "fullname", "nodename", "title")
WEIGHT: tuple[str, ...] = (
    "weight",
    "weights",
    "edgeweight",
    "value",
    "count",
    "strength",
    "frequency",
    "freq",
    "w",
    "n",
    "score",
)
WEIGHT += ("gewicht", "poids", "peso", "rating")
TIME = re.compile(r"(?i)(.*[\W_])?(time|timestamp|ts|date|datetime|year|month|week|day|hour|season|start|end|at)")
MEASURE = re.compile(
    r"(?i)(.*[\W_])?(age|height|width|length|weight|size|price|cost|income|salary|score|grade|count|amount|total|"
    r"value|temperature|population|lat|latitude|lon|longitude)([\W_].*)?"
)
# What a column of ids may be named for. A neighbour is the same kind of node as the one that names it.
NEIGHBOUR = re.compile(
    "friend|neighbo|know|choice|nomin|contact|follow|partner|cite|citing|refer|parent|child|manager|mentor|advi[sc]|"
    "adjacen|connect|linked|links|related|similar|other"
)
PEOPLE = re.findall(r"\w+", "user customer client person student author actor member player patient reader voter")
THINGS = re.findall(
    r"\w+",
    "movie film item product book song track artist album game course class event group club team paper article "
    "page post video tag category genre business order recipe ingredient drug disease gene project company anime",
)
NO_AMOUNT = re.compile(r"(?i:column \d+|(is|has)[\W_].*|key|label|type|class|sign|layer|relation.*)|(is|has)[A-Z].*")
DIRECTION = ("type", "direction", "edgetype", "typ", "tipo", "тип", "类型")
DIRECTED = re.findall(
    r"\w+",
    "directed orienté orientée dirigé gerichtet dirigida dirigido direcionada direcionado orientato diretto "
    "gericht skierowana ориентированное направленное 有向 有向的",
)
UNDIRECTED = ["mutual", "无向", "无向的", "無向"]
UNDIRECTED += [no + word for no in ("un", "non", "no", "não", "in", "on", "nie", "не") for word in DIRECTED]
RELATION = ("relation", "relationtype", "edgetype", "etype", "rel", "predicate")
LOOSE_RELATION = ("relationship", "interaction", "type", "datatype", "kind")
EDGE_LABEL = ("class", "edgelabel", "sign", "label")
LABEL: tuple[str, ...] = (
    "gt",
    "groundtruth",
    "class",
    "classlabel",
    "y",
    "target",
    "label",
    "labels",
    "category",
    "community",
)
LABEL += ("group", "club", "faction", "party", "cluster", "modularityclass", "block", "partition", "department")
LABEL += ("subject", "topic", "type")
NODE_TYPE = ("nodetype", "ntype", "bipartite")
ROLE = ("role", "split", "set", "subset")
GRAPH = ("graphid", "graphindicator")
POSITIONS = (
    ("x", "y"),
    ("posx", "posy"),
    ("pos1", "pos2"),
    ("position1", "position2"),
    ("positionx", "positiony"),
    ("graphicsx", "graphicsy"),
    *((east, north) for east in ("longitude", "lng", "lon", "long") for north in ("latitude", "lat")),
)
VISUAL = re.compile(
    r".*colou?r|(label)?graphics.*|viz.*|font.*|size|shape|fill|style|width|height|radius|opacity|[rgbz]|"
    r"selected|highlight(ed)?|fixed(size)?|hidden|penwidth|peripheries|image|icon|[fvp][xy]"
)
EDGE_VISUAL = re.compile(r"arrow.*|dir|pos|lp|points?\d*|thickness|constraint|curv.*|line.*|(head|tail)port|dash.*")
OF_AN_END = re.compile(r"(?i)(source|target|src|dst|from|to)[\W_].*|.*[\W_](source|target|src|dst|from|to)")
IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|s?uid|uuid|index|url|uri)|unnamed.*|row number)|.*[a-z](Id|ID)")

# Downloads mark their columns with these, so that they read back the same whatever they are called.
CLASS, NUMBER, FEATURE, STRUCTURE, OF_GRAPH = "class: ", "number: ", "feature: ", "structure: ", "graph "
PACKED = re.compile(r"features \((\d+)\)")  # a sparse row in one cell: "3:1 17:0.5"


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def named(columns: Iterable[str], words: Sequence[str]) -> list[str]:
    """The columns that go by one of these words, best first."""
    return sorted((name for name in columns if plain(name) in words), key=lambda name: words.index(plain(name)))


def marked(columns: Iterable[str], *marks: str) -> list[str]:
    return [name for name in columns if name.casefold().startswith(marks)]


def unmarked(name: str) -> str:
    return re.sub(f"(?i)^(({OF_GRAPH})?({CLASS}|{NUMBER})|{FEATURE})", "", name)


def named_ends(columns: Sequence[str]) -> tuple[str, str] | None:
    """Source and target by name: from and to, IdSource and IdTarget, source_airport and target_airport."""
    by_name = {plain(name): name for name in reversed(columns[:40])}
    pairs = [pair.split() for pair in ENDS.split(", ")]
    for first, second in pairs:
        if first in by_name and second in by_name:
            return by_name[first], by_name[second]
    for first, second in pairs[:-2]:
        for word, name in reversed(by_name.items()):
            around = word.startswith(first) or word.endswith(first)
            if around and (other := word.replace(first, second, 1)) in by_name and not re.search("date|time", word):
                return name, by_name[other]
    return None


def twin_ends(columns: Sequence[str]) -> tuple[str, str] | None:
    """Two columns named alike, as node1 and node2, or gene_a and gene_b."""
    for first, second in combinations(columns[:5], 2):
        a, b = plain(first), plain(second)
        if len(a) > 1 and a[:-1] == b[:-1] and not a[-2].isdigit() and a[-1] + b[-1] in ("12", "ab"):
            return first, second
    return None
