"""Rules of the house that no linter knows."""

import ast
from functools import cache
from pathlib import Path

from explorer.experiment.layers import LAYER_SPECS

ROOT = Path(__file__).parents[1]
MAY_NAME_LAYERS = (
    "explorer/experiment/layers/",
    "explorer/nn/layers/",
    "explorer/experiment/presets.py",
    "explorer/graphs/catalog/",  # a graph's default settings are its preset
)


@cache
def nodes():
    """Every node of the source's syntax, with its file."""
    paths = [*(ROOT / "explorer").rglob("*.py"), *(ROOT / "pages").glob("*.py")]
    trees = {path.relative_to(ROOT).as_posix(): ast.parse(path.read_text(encoding="utf-8")) for path in paths}
    return [(file, node) for file, tree in trees.items() for node in ast.walk(tree)]


def is_text(node):
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def test_no_layer_is_named_outside_its_description_and_the_presets():
    named = [
        f"{file}:{node.lineno} {node.value}"
        for file, node in nodes()
        if isinstance(node, ast.Constant) and node.value in LAYER_SPECS and not file.startswith(MAY_NAME_LAYERS)
    ]
    assert named == []


def test_no_text_is_multiplied_in_place_of_an_if():
    """One character may be repeated, as for a rule or an indent, but not by a comparison."""

    def stands_for_if(text, times):
        if not is_text(text):
            return False
        is_character = isinstance(text, ast.Constant) and len(set(text.value)) == 1
        return not is_character or isinstance(times, ast.Compare | ast.BoolOp | ast.UnaryOp)

    found = [
        f"{file}:{node.lineno}"
        for file, node in nodes()
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)
        if stands_for_if(node.left, node.right) or stands_for_if(node.right, node.left)
    ]
    assert found == []
