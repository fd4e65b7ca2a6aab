"""The part that each column of an upload plays, as a person corrects it one column at a time."""

from dataclasses import dataclass, replace
from typing import Any

from explorer.errors import Refusal
from explorer.graphs.readers import Choices

UNUSED = {"": "not used"}
PARTS = {
    "edges": UNUSED
    | {"source": "source", "target": "target", "weight": "weight", "relation": "relation type"}
    | {"edge_label": "edge label", "feature": "feature"},
    "nodes": UNUSED
    | {"node_id": "id", "name": "name", "label": "label: class", "number": "label: number"}
    | {"feature": "feature", "node_type": "node type", "role": "split", "x": "position x", "y": "position y"}
    | {"graph": "graph id", "graph_label": "graph label"},
    "molecules": UNUSED
    | {"smiles": "SMILES", "name": "name", "label": "label: class", "number": "label: number", "role": "split"},
}
NEEDED = ("source", "target", "node_id", "smiles")


@dataclass(frozen=True)
class Columns:
    """Choices, and what is remembered between changes."""

    choices: Choices
    x: str | None = None  # only one of the two positions may have been picked so far
    y: str | None = None
    features: tuple[str, ...] = ()  # also those that play another part for now, and are features again afterwards

    @classmethod
    def of(cls, choices: Choices) -> "Columns":
        x, y = choices.positions or (None, None)
        return cls(choices, x, y, choices.features)

    def part(self, table: str, column: str) -> str:
        for part, holder in self._holders(table).items():
            if holder == column:
                return "number" if part == "label" and self.choices.numeric_label else part
        features = self.choices.edge_features if table == "edges" else self.choices.features
        return "feature" if column in features else ""

    def assign(self, table: str, column: str, part: str) -> "Columns":
        """The column takes this part from whichever had it. A part that is needed is swapped, never left empty."""
        if part not in PARTS[table]:
            raise Refusal(f"A column of {table} cannot be {part!r}.")
        before = self._holders(table)
        wanted = "label" if part == "number" else part
        after: dict[str, Any] = {key: None if holder == column else holder for key, holder in before.items()}
        after |= {wanted: column} if wanted in after else {}
        for key in NEEDED:
            if before.get(key) and not after[key]:
                if wanted not in NEEDED:
                    raise Refusal(f"Choose another column as the {PARTS[table][key]} first.")
                after[key] = before[wanted]
        if table == "edges":
            others = tuple(name for name in self.choices.edge_features if name != column)
            after["edge_features"] = (*others, column) if part == "feature" else others
            return replace(self, choices=replace(self.choices, **after))
        features = tuple(name for name in self.features if part or name != column)
        if part == "feature" and column not in features:
            features += (column,)
        taken = set(after.values())
        x, y = after.pop("x", None), after.pop("y", None)
        after |= {
            "features": tuple(name for name in features if name not in taken),
            "numeric_label": part == "number" if wanted == "label" else self.choices.numeric_label,
            "positions": (x, y) if x and y else None,
        }
        if after["label"] != self.choices.label:
            after["no_label"] = None
        return Columns(replace(self.choices, **after), x, y, features)

    def _holders(self, table: str) -> dict[str, str | None]:
        single = (part for part in PARTS[table] if part not in ("", "number", "feature"))
        return {part: getattr(self if part in ("x", "y") else self.choices, part) for part in single}
