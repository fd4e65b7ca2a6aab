"""What every format is read into, and the choices that turn it into a graph."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.errors import Refusal
from explorer.graphs.graph import check_size
from explorer.limits import limit

TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


@dataclass(frozen=True, eq=False)
class Tables:
    """Every cell is text, and a missing one is empty. Each index says where a row stood in its file."""

    edges: pd.DataFrame
    nodes: pd.DataFrame = field(default_factory=pd.DataFrame)  # empty where there is no node table
    directed: bool | None = None  # None where the file does not say
    notes: tuple[str, ...] = ()
    name: str = "Your graph"
    x: np.ndarray | sparse.csr_array | None = None  # features that came as an array, a row for each of `nodes`
    splits: np.ndarray | None = None  # [N, S] Role values, where several splits came as arrays
    decimal_comma: bool = False  # whether 1,234 is nearer to one than to a thousand
    shape: str | None = None  # of the table that held the edges; None for other formats
    first_rows: tuple[tuple[str, ...], ...] = ()  # of that table, as they were written
    two_kinds: bool = False  # whether sources are one kind of node, and targets another
    exact_names: bool = False  # whether names that differ only in case, spaces or dots stay apart
    memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def holds_molecules(self) -> bool:
        """Whether each row of `nodes` is a whole molecule. There are no `edges` then."""
        return self.shape == "molecules"


@dataclass(frozen=True)
class Choices:
    """Which column plays which part. None means that no column does."""

    source: str
    target: str
    directed: bool = False
    weight: str | None = None
    relation: str | None = None
    edge_label: str | None = None
    edge_features: tuple[str, ...] = ()

    node_id: str | None = None
    name: str | None = None
    label: str | None = None
    numeric_label: bool = False  # a number to predict, not a class
    no_label: tuple[str, ...] | None = None  # the values that mean "no label"; None for the usual ones
    features: tuple[str, ...] = ()
    scale: bool = True  # standardise features with large values
    node_type: str | None = None
    role: str | None = None
    positions: tuple[str, str] | None = None
    graph: str | None = None  # in a collection, the graph that each node belongs to
    graph_label: str | None = None
    smiles: str | None = None  # in a table of molecules, where `name`, `label` and `role` are of whole molecules


def table(columns: Mapping[str, Any], unit: str) -> pd.DataFrame:
    """Arrays or lists as text columns, with rows called `unit` 1, `unit` 2, …"""
    frame = pd.DataFrame({name: pd.Series(values).astype(TEXT).fillna("") for name, values in columns.items()})
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name=unit))


def from_records(
    nodes: Sequence[tuple[Any, Mapping[str, Any]]],
    edges: Sequence[tuple[Any, Any, Mapping[str, Any]]],
    directed: bool | None,
    notes: Iterable[str] = (),
) -> Tables:
    """Tables from (id, attributes) and (source, target, attributes)."""
    check_size(len(nodes), len(edges))
    return Tables(_spread(edges, ("source", "target"), "edge"), _spread(nodes, ("id",), "node"), directed, tuple(notes))


def from_links(links: Sequence[tuple[int, str, str]], names: Iterable[str], unit: str) -> Tables:
    """Tables from (line, source, target). Nodes are listed only if some of `names` have no link."""
    check_size(0, len(links))
    edges = table({"source": [link[1] for link in links], "target": [link[2] for link in links]}, unit)
    edges.index = pd.Index([link[0] for link in links], name=unit)
    ids = list(dict.fromkeys(names))
    if len(ids) == len({name for link in links for name in link[1:]}):
        return Tables(edges)
    if all(name.isdecimal() for name in ids):
        ids.sort(key=lambda name: (len(name), name))
    return Tables(edges, table({"id": ids}, "node"))


def _spread(records: Sequence[tuple[Any, ...]], keys: tuple[str, ...], unit: str) -> pd.DataFrame:
    columns = {key: [cell(record[at]) for record in records] for at, key in enumerate(keys)}
    for row, record in enumerate(records):
        for name, value in _flat(record[-1]):
            name = f"{name} (attribute)" if name in keys else name
            if name not in columns:
                check_cells(len(records) * len(columns))
                columns[name] = [""] * len(records)
            columns[name][row] = cell(value)
    return table(columns, unit)


def _flat(attributes: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested attributes as "outer.inner", and a vector as "name 1", "name 2", …"""
    for key, value in attributes.items():
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        elif isinstance(value, list | tuple) and all(isinstance(item, int | float) for item in value):
            yield from ((f"{prefix}{key} {at}", item) for at, item in enumerate(value, 1))
        else:
            yield f"{prefix}{key}".strip(), value


def cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    return "" if value is None else str(value).strip()


def check_cells(count: int) -> None:
    most = limit("file_mb") * 500_000  # as many as the largest CSV file can hold
    if count > most:
        raise Refusal(f"This table has more than {most:,} cells, which is the limit. Use a part of it.")


def place(rows: pd.DataFrame | pd.Series, position: int | np.integer) -> str:
    """Where a row stood in its file, such as "line 12"."""
    return f"{rows.index.name or 'row'} {rows.index[position]}"


def quoted(names: Iterable[Any], most: int = 8) -> str:
    """A short list for a message: “a”, “b” and 3 more."""
    names = [str(name) for name in names]
    shown = ", ".join(f"“{name[:60]}…”" if len(name) > 60 else f"“{name}”" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int | np.integer, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
