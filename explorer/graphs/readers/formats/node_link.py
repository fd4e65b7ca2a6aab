"""JSON: node-link (networkx, D3, vis.js, Sigma), networkx's adjacency form, and Cytoscape's elements."""

import json
import unicodedata
from typing import Any

from explorer.errors import Refusal
from explorer.graphs.readers import words
from explorer.graphs.readers.contents import Tables, cell, from_records, quoted

Record = dict[str, Any]


def read_json(text: str) -> Tables:
    try:
        document = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise Refusal(f"The JSON is broken or cut off at line {error.lineno} ({error.msg}).") from error
    except RecursionError as error:
        raise Refusal("The JSON is nested too deeply to be a graph.") from error
    top = _graph(document)
    nodes = [_node(item) for item in _items(top.get("nodes", top.get("vertices")))]
    links = [_link(item) for item in _items(top.get("links", top.get("edges")))]
    key = _id_key(nodes, links)
    ids = [_id(node.pop(key, None)) for node in nodes] if key else [str(at) for at in range(len(nodes))]
    edges = [(_id(link.pop("source")), _id(link.pop("target")), link) for link in links]
    for source, row in zip(ids, top.get("adjacency", ()), strict=False):
        edges += [(source, _id(link.pop("id")), link) for link in row]
    notes = []
    ends = {end for edge in edges for end in edge[:2]}
    by_position = {str(at): name for at, name in enumerate(ids)}
    if key and ends <= by_position.keys() and not ends <= set(ids):
        edges = [(by_position[source], by_position[target], link) for source, target, link in edges]
        notes.append("Links refer to nodes by their position in the list, counting from 0.")
    stated = str(top.get("directed")).lower()
    return from_records(list(zip(ids, nodes, strict=True)), edges, {"true": True, "false": False}.get(stated), notes)


def _graph(document: Any) -> Record:
    """The object that holds the nodes and the links."""
    if isinstance(document, list):
        items = [_opened(item) for item in document]
        is_node = [isinstance(item, dict) and not words.named_ends(list(item)) for item in items]
        if all(is_node):
            raise Refusal("This JSON list has no links: none of its items has a source and a target.")
        return {
            "nodes": [item for item, node in zip(document, is_node, strict=True) if node],
            "links": [item for item, node in zip(document, is_node, strict=True) if not node],
        }
    top = {key.lower(): value for key, value in document.items()}
    if top.keys() & {"links", "edges", "adjacency"} or top.keys() == {"nodes"}:
        return top
    for key in ("elements", "graph", "data", "network"):
        if top.get(key) and isinstance(top[key], dict | list):
            return {"directed": top.get("directed")} | _graph(top[key])
    if top and all(isinstance(row, list) and not any(isinstance(v, dict | list) for v in row) for row in top.values()):
        return {"nodes": list(document), "links": [[name, other] for name, row in document.items() for other in row]}
    raise Refusal(f"This JSON has no “links”, “edges” or “elements”. Its keys are: {quoted(document) or 'none'}.")


def _items(value: Any) -> list[Any]:
    if isinstance(value, dict):  # keyed by id
        return [{"id": key, **item} if isinstance(item, dict) else item for key, item in value.items()]
    if value is not None and not isinstance(value, list):
        raise Refusal(f"Nodes and links should be lists, not {quoted([value])}.")
    return value or []


def _opened(item: Any) -> Any:
    """An item with its wrapped attributes brought to the top."""
    if not isinstance(item, dict):
        return item
    item = dict(item)
    for wrapper in ("data", "attributes", "properties", "metadata"):
        if isinstance(item.get(wrapper), dict):
            inner = item.pop(wrapper)
            if wrapper == "data" and item.get("group") in ("nodes", "edges"):
                del item["group"]
            item = inner | item
    return item


def _node(item: Any) -> Record:
    node = _opened(item) if isinstance(item, dict) else {"id": item}
    if isinstance(spot := node.get("position"), dict) and isinstance(spot.get("y"), int | float):
        node["position"] = spot | {"y": -spot["y"]}  # Cytoscape's y runs down the screen
    return node


def _link(item: Any) -> Record:
    if isinstance(item, list) and len(item) > 1:
        extra = item[2] if len(item) > 2 else {}
        return (extra if isinstance(extra, dict) else {"weight": extra}) | {"source": item[0], "target": item[1]}
    link = _opened(item)
    if isinstance(link, dict) and "source" in link and "target" in link:
        return link
    if not isinstance(link, dict) or not (ends := words.named_ends(list(link)) or words.twin_ends(list(link))):
        raise Refusal(f"The link {quoted([json.dumps(item)])} needs a source and a target.")
    source, target = (link.pop(end) for end in ends)
    return link | {"source": source, "target": target}


def _id_key(nodes: list[Record], links: list[Record]) -> str | None:
    """The attribute that links refer to, or that names each node once. None if nodes have only their position."""
    keys = words.named({key: None for node in nodes[:100] for key in node}, (*words.ID, *words.NAME))
    ends = {_id(link[end]) for link in links[:100] for end in ("source", "target")}
    values = {key: {_id(node.get(key)) for node in nodes} - {""} for key in keys}
    referred = [key for key in keys if ends <= values[key]]
    unique = [key for key in keys if len(values[key]) == len(nodes)]
    partly = [key for key in keys if ends & values[key] and not all(map(str.isdigit, ends))]
    return next(iter(referred + partly + unique), None)


def _id(value: Any) -> str:
    if isinstance(value, dict):  # D3 replaces an end with the node itself
        value = next((value[key] for key in ("id", "name", "index") if key in value), None)
    return unicodedata.normalize("NFC", cell(tuple(value) if isinstance(value, list) else value))
