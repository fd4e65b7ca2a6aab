"""Holds the browser's picture of a node to Python's. One Node.js process serves all tests."""

import atexit
import base64
import json
import re
import shutil
import subprocess
from functools import cache
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

from explorer.app.ui.picking import Picking

SCRIPT = Path(__file__).parents[1] / "js" / "parity.js"
NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]?\d+)?")
VOID = ("input", "br", "hr", "img", "col", "wbr")


def assert_parity(viewer, nodes, arrays=True):
    """From the frame of the first of `nodes`, the browser shows each other as Python does, but for what it calls stale.

    The result is the set of parts that were stale for any node: cards' keys, slots' names, "headline" and "toolbar".
    """
    first, *others = nodes
    markup, figures, picking = _drawn(viewer, first)
    question = {
        "html": markup,
        "plan": picking.plan,
        "arrays": _encoded(picking.arrays() if arrays else None),
        "figures": {key: _encoded(figure) for key, figure in figures.items()},
        "nodes": [int(node) for node in others],
    }
    stale = set()
    for node, result in zip(others, _ask(question), strict=True):
        true_markup, true_figures, _ = _drawn(viewer, node)
        where = f"from node {first} to node {node}"
        shown = _compare_markup(_Tree(result["html"]).root, _Tree(true_markup).root, where)
        for key in shown:
            _compare(result["figures"].get(key, figures[key]), true_figures[key], f"{where}: figure {key}")
        stale |= set(result["stale"])
    return stale


def listed_by_browser(viewer, node, texts):
    """The markup of the node field's matches for each of these texts."""
    _, _, picking = _drawn(viewer, node)
    return _ask({"plan": picking.plan, "arrays": _encoded(picking.arrays()), "nodes": [], "typed": texts})


def _drawn(viewer, node):
    viewer.visit.node = int(node)
    board = viewer.draw()
    return str(viewer.frame.markup), viewer.frame.figures, Picking(board, viewer.context)


@cache
def _process():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen(["node", SCRIPT], encoding="utf-8", **pipes)
    atexit.register(process.communicate)
    return process


def _ask(question):
    if not shutil.which("node"):
        pytest.skip("needs Node.js, to run the browser's code")
    process = _process()
    print(json.dumps(question), file=process.stdin, flush=True)
    answer = json.loads(process.stdout.readline())
    assert "error" not in answer, answer["error"]
    return answer["results"]


def _encoded(content):
    def encode(value):
        if value.dtype.kind not in "fiub" or value.ndim == 0:
            return value.tolist()
        kind = "f4" if value.dtype.kind == "f" else "i4"
        return {"$array": kind, "data": base64.b64encode(value.astype(kind).tobytes()).decode(), "shape": value.shape}

    return json.dumps(json.loads(json.dumps(content, default=encode), parse_constant=lambda _: None))


class _Tree(HTMLParser):
    """An element is (tag, attributes, children). The lesson and the notices are not a picker's to draw."""

    def __init__(self, markup):
        super().__init__()
        self.root = ("stage", {}, [])
        self.open = [self.root]
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        element = (tag, dict(attributes), [])
        if not {"take", "notice", "lesson"} & set(element[1].get("class", "").split()):
            self.open[-1][2].append(element)
        if tag not in VOID:
            self.open.append(element)

    def handle_endtag(self, tag):
        if tag not in VOID:
            self.open.pop()

    def handle_data(self, data):
        self.open[-1][2].append(data)


def _text(element):
    return element if isinstance(element, str) else "".join(map(_text, element[2]))


def _is_stale(element):
    if isinstance(element, str):
        return False
    is_group = element[1].get("class", "").split()[:1] in (["rows"], ["row"], ["column"])
    return "data-stale" in element[1] or (is_group and all(map(_is_stale, element[2])))


def _compare_markup(ours, true, where):
    """The keys of the figures that are not stale. Text is equal exactly, and numbers in attributes nearly."""
    if _is_stale(ours):
        return []
    if isinstance(ours, str) or isinstance(true, str):
        assert ours == true, f"{where}: the browser has {ours!r}, and Python {true!r}"
        return []
    (tag, attributes, children), (true_tag, true_attributes, true_children) = ours, true
    where = f"{where} > {attributes.get('data-key') or tag}"
    assert (tag, len(children)) == (true_tag, len(true_children)), (
        f"{where}: the browser has {_text(ours)!r} in {len(children)} parts, and Python {_text(true)!r}"
    )
    for name in {*attributes, *true_attributes} - {"data-x-title", "data-y-title"}:
        values = [str(each.get(name, "missing")) for each in (attributes, true_attributes)]
        said = f"{where}: {name} is {values[0]!r} in the browser, and {values[1]!r} in Python"
        assert NUMBER.sub("#", values[0]) == NUMBER.sub("#", values[1]), said
        if values[0] != values[1]:
            assert name not in ("title", "value", "aria-label"), said
            _compare(*([float(number) for number in NUMBER.findall(value)] for value in values), said)
    shown = [attributes["data-figure"]] if "data-figure" in attributes else []
    return shown + [key for pair in zip(children, true_children, strict=True) for key in _compare_markup(*pair, where)]


def _compare(ours, true, where):
    if isinstance(ours, dict) and isinstance(true, dict):
        assert set(ours) - {"follow"} == set(true) - {"follow"}, f"{where}: {set(ours) ^ set(true)} is on one side only"
        for key in set(true) - {"follow"}:
            _compare(ours[key], true[key], f"{where}.{key}")
    elif isinstance(true, np.ndarray) and true.dtype.kind in "fiub":
        ours = np.array(ours, dtype=float)
        assert ours.shape == true.shape or ours.size == true.size == 0, f"{where}: {ours.shape} is not {true.shape}"
        true = np.where(np.isfinite(true), true, np.nan).reshape(ours.shape)
        np.testing.assert_allclose(np.where(np.isfinite(ours), ours, np.nan), true, 1e-5, 1e-5, err_msg=where)
    elif isinstance(true, np.ndarray | list | tuple) and isinstance(ours, np.ndarray | list | tuple):
        assert len(ours) == len(true), f"{where}: the browser has {len(ours)} entries, and Python {len(true)}"
        if not all(isinstance(a, str) and a == b for a, b in zip(ours, true, strict=True)):
            for index, pair in enumerate(zip(ours, true, strict=True)):
                _compare(*pair, f"{where}[{index}]")
    elif isinstance(true, float | int | np.number) and not isinstance(ours, str | list | dict):
        _compare([ours], np.array([true]), where)
    else:
        assert ours == true, f"{where}: the browser has {ours!r}, and Python {true!r}"
