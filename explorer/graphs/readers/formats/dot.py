"""Graphviz's DOT language.

pydot needs minutes for a megabyte, and networkx's use of it drops whatever is inside a subgraph.
"""

import html
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from explorer.errors import Refusal
from explorer.graphs.graph import check_size
from explorer.graphs.readers.contents import Tables, from_records, quoted

TOKEN = re.compile(
    r'(?P<skip>\s+|//[^\n]*|/\*.*?\*/|#[^\n]*)|"(?P<quoted>(?:[^"\\]|\\.)*+)"|<(?P<markup>(?:[^<>]|<[^<>]*>)*+)>'
    r"|(?P<sign>->|--|[{}\[\]=;,:+])|(?P<word>-?(?:[\w.]|[^\x00-\x7f])+)|(?P<stray>.)",
    re.DOTALL,
)
DEEPEST = 100


class Token(NamedTuple):
    kind: str  # "id", or a sign or keyword itself
    text: str
    start: int


def read_dot(text: str) -> Tables:
    parser = _Parser(text)
    parser.accept("strict")
    directed = parser.accept("digraph")
    parser.accept("graph")
    parser.accept("id")
    parser.block({"node": {}, "edge": {}}, 0)
    for name, node in parser.nodes.items():
        if "label" in node:
            node["name"] = " ".join(re.sub(r"\\[nlr]", " ", node.pop("label").replace("\\N", name)).split())
        if spot := re.match(r"([^,]+),([^,!]+)", node.pop("pos", "")):
            node |= {"x": spot[1], "y": spot[2]}
    notes = ["The file holds several graphs; the first was read."] * (parser.next.kind != "end")
    return from_records(list(parser.nodes.items()), parser.edges, directed, notes)


def _tokens(text: str) -> Iterator[Token]:
    for match in TOKEN.finditer(text):
        kind = match.lastgroup or ""
        value = match[kind]
        if kind == "quoted":
            yield Token("id", value.replace("\\\n", "").replace('\\"', '"'), match.start())
        elif kind == "markup":
            yield Token("id", html.unescape(re.sub("<[^<>]*>", " ", value)), match.start())
        elif kind == "word":
            keyword = value.lower() in ("strict", "graph", "digraph", "subgraph", "node", "edge")
            yield Token(value.lower() if keyword else "id", value, match.start())
        elif kind != "skip":
            yield Token(value, value, match.start())


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.tokens = text, _tokens(text)
        self.nodes: dict[str, dict[str, Any]] = {}
        self.edges: list[tuple[str, str, dict[str, Any]]] = []
        self.next = next(self.tokens)

    def accept(self, *kinds: str) -> bool:
        if found := self.next.kind in kinds:
            self.next = next(self.tokens, Token("end", "", len(self.text)))
        return found

    def take(self, kind: str) -> str:
        token = self.next
        if not self.accept(kind):
            line = self.text.count("\n", 0, token.start) + 1
            if token.kind == "end":
                raise Refusal(f"The DOT ends at line {line}, before its last bracket. The file may be cut off.")
            raise Refusal(f"Line {line} has {quoted([token.text])}, which DOT does not allow there. Put it in quotes.")
        return token.text + self.take("id") if kind == "id" and self.accept("+") else token.text

    def block(self, outer: dict[str, dict[str, Any]], depth: int) -> list[str]:
        """Read from { to }, and give the nodes named inside."""
        if depth > DEEPEST:
            raise Refusal(f"Its subgraphs are nested more than {DEEPEST} deep.")
        defaults = {kind: dict(values) for kind, values in outer.items()}
        named: list[str] = []
        self.take("{")
        while not self.accept("}"):
            kind = self.next.kind
            if self.accept("graph", "node", "edge"):
                defaults.setdefault(kind, {}).update(self.attributes())
            elif not self.accept(";", ","):
                named += self.statement(defaults, depth)
        return list(dict.fromkeys(named))

    def statement(self, defaults: dict[str, dict[str, Any]], depth: int) -> list[str]:
        of_nodes = self.next.kind == "id"
        chain = [self.operand(defaults, depth)]
        while self.accept("->", "--"):
            chain.append(self.operand(defaults, depth))
        values = self.attributes()
        for name in chain[0] if len(chain) == 1 and of_nodes else ():
            self.nodes[name] |= values
        values = defaults["edge"] | values
        for sources, targets in zip(chain, chain[1:], strict=False):
            check_size(0, len(self.edges) + len(sources) * len(targets))
            self.edges += [(source, target, values) for source in sources for target in targets]
        return [name for names in chain for name in names]

    def operand(self, defaults: dict[str, dict[str, Any]], depth: int) -> list[str]:
        if self.accept("subgraph") or self.next.kind == "{":
            title = self.take("id") if self.next.kind == "id" else ""
            members = self.block(defaults, depth + 1)
            for name in members if title.startswith("cluster") else ():
                self.nodes[name].setdefault("cluster", title.removeprefix("cluster").lstrip("_") or title)
            return members
        names: list[str] = []
        while not names or (self.accept(",") and self.next.kind == "id"):
            name = self.take("id")
            if self.accept("="):  # a setting of the graph
                self.take("id")
                break
            while self.accept(":"):  # a port
                self.take("id")
            self.nodes.setdefault(name, dict(defaults["node"]))
            names.append(name)
        return names

    def attributes(self) -> dict[str, str]:
        values = {}
        while self.accept("["):
            while not self.accept("]"):
                name = self.take("id")
                values[name] = self.take("id") if self.accept("=") else "true"
                self.accept(",", ";")
        return values
