"""GraphML and GEXF.

networkx's readers stop at an empty number or an unexpected namespace, and invent a node for each mistyped
end. So the elements are read here, by their local names, and their values stay text.
"""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from explorer.errors import Refusal
from explorer.graphs.readers.contents import Tables, from_records


def read_xml(text: str) -> Tables:
    try:
        root = ElementTree.fromstring(text.lstrip())
    except DefusedXmlException as error:
        raise Refusal("This XML defines entities, which can expand without limit, so it is not opened.") from error
    except ParseError as error:
        raise Refusal(f"The XML is broken or cut off ({error}).") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag not in ("graphml", "gexf"):
        what = {"svg": "a picture", "html": "a web page"}.get(root.tag.lower(), f"XML that starts with <{root.tag}>")
        raise Refusal(f"This is {what}, not GraphML or GEXF.")
    graphs = root.findall("graph")
    if not graphs:
        raise Refusal("It holds no <graph>.")
    notes = [f"The file holds {len(graphs)} graphs; the first was read."] * (len(graphs) > 1)
    return _graphml(root, graphs[0], notes) if root.tag == "graphml" else _gexf(graphs[0], notes)


def _graphml(root: Element, graph: Element, notes: list[str]) -> Tables:
    keys = root.findall("key")
    names = {key.get("id"): key.get("attr.name") or key.get("id", "") for key in keys}
    defaults = {
        kind: {names[k.get("id")]: k.findtext("default") for k in keys if k.get("for", "all") in (kind, "all")}
        for kind in ("node", "edge")
    }
    defaults = {kind: {name: text for name, text in given.items() if text} for kind, given in defaults.items()}

    def values(element: Element) -> dict[str, Any]:
        found: dict[str, Any] = dict(defaults[element.tag])
        for data in element.findall("data"):
            if len(data):
                found |= _drawn(data)
            else:
                found[names.get(data.get("key"), data.get("key", ""))] = data.text
        return found

    edges = list(graph.iter("edge"))
    usual = graph.get("edgedefault", "undirected").lower() == "directed"
    arrows = {edge.get("directed", str(usual)).lower() in ("true", "1") for edge in edges} or {usual}
    linked = {edge.get(end) for edge in edges for end in ("source", "target")}
    nodes = [node for node in graph.iter("node") if node.find("graph") is None or node.get("id") in linked]
    if groups := sum(1 for _ in graph.iter("node")) - len(nodes):
        notes.append(f"Boxes that only group other nodes are not nodes themselves ({groups:,}).")
    if graph.find("hyperedge") is not None:
        notes.append("Hyperedges were left out.")
    return _tables([(node.get("id"), values(node)) for node in nodes], edges, values, arrows, notes)


def _drawn(data: Element) -> Iterator[tuple[str, Any]]:
    """The name and the place that yEd keeps inside a node's picture."""
    for label in (*data.iter("NodeLabel"), *data.iter("EdgeLabel"), *data.iter("Label.Text")):
        if label.text and label.text.strip():
            yield "label", " ".join(label.text.split())
            break
    if (box := next(data.iter("Geometry"), None)) is not None:
        x, y, width, height = (float(box.get(name, 0)) for name in ("x", "y", "width", "height"))
        yield from (("x", x + width / 2), ("y", -y - height / 2))


def _gexf(graph: Element, notes: list[str]) -> Tables:
    names: dict[tuple[str, str | None], str] = {}
    defaults: dict[str, dict[str, Any]] = {"node": {}, "edge": {}}
    for group in graph.findall("attributes"):
        kind = group.get("class", "node")
        for attribute in group.findall("attribute"):
            name = names[kind, attribute.get("id")] = attribute.get("title") or attribute.get("id", "")
            if default := attribute.findtext("default"):
                defaults.setdefault(kind, {})[name] = default
    if any("weight" in edge.attrib for edge in graph.iter("edge")):
        defaults["edge"].setdefault("weight", "1")

    def values(element: Element) -> dict[str, Any]:
        found = defaults[element.tag] | {k: v for k, v in element.items() if k in ("label", "weight", "kind")}
        for value in element.findall("attvalues/attvalue"):
            key = value.get("for", value.get("id", ""))
            found[names.get((element.tag, key), key)] = value.get("value")
        if (position := element.find("position")) is not None:
            found |= {"x": position.get("x"), "y": position.get("y")}
        found.pop("networkx_key", None)
        return found

    if graph.get("mode") == "dynamic":
        notes.append("The graph changes over time; all its moments were read as one.")
    edges, usual = list(graph.iter("edge")), graph.get("defaultedgetype", "undirected")
    arrows = {kind.lower() == "directed" for kind in {edge.get("type", usual) for edge in edges} or {usual}}
    return _tables([(node.get("id"), values(node)) for node in graph.iter("node")], edges, values, arrows, notes)


def _tables(nodes: list[Any], edges: list[Element], values: Any, arrows: set[bool], notes: list[str]) -> Tables:
    if len(arrows) > 1:
        notes.append("The file mixes directed and undirected edges, and a graph has only one kind.")
    return from_records(nodes, [(e.get("source"), e.get("target"), values(e)) for e in edges], any(arrows), notes)
