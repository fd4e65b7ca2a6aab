"""A collection of graphs in the TU format (Morris et al. 2020): NAME_A.txt and the files beside it."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from explorer.errors import Refusal
from explorer.graphs.graph import check_size
from explorer.graphs.readers import words
from explorer.graphs.readers.contents import Tables, table
from explorer.graphs.readers.simplifying import two_way_share
from explorer.graphs.readers.unpacking import File


def is_collection(files: Sequence[File]) -> bool:
    return any(name.endswith(("_graph_indicator.txt", "_graph_labels.txt")) for name, _ in files)


def read_collection(files: Sequence[File]) -> Tables:
    titles = {name.removesuffix("_A.txt") for name, _ in files if name.endswith("_A.txt")}
    if len(titles) != 1:
        raise Refusal(f"A TU collection has one NAME_A.txt, with its edges; here there are {len(titles)}.")
    title, given = titles.pop(), dict(files)

    def part(name: str, rows: int | None = None) -> Any:
        if (file := f"{title}_{name}.txt") not in given:
            return None
        values = pd.read_csv(io.BytesIO(given[file]), header=None, skipinitialspace=True).to_numpy()
        if rows is not None and len(values) != rows:
            raise Refusal(f"{file} has {len(values):,} lines where {rows:,} are needed. It may be cut off.")
        return values

    links, member = part("A"), part("graph_indicator")
    if member is None:
        raise Refusal(f"{title}_graph_indicator.txt is missing. It says which graph each node belongs to.")
    count = len(member)
    check_size(count, len(links) // 2)
    if (outside := ~((links >= 1) & (links <= count)).all(axis=1)).any():
        raise Refusal(f"Line {outside.argmax() + 1} of {title}_A.txt should name two nodes from 1 to {count:,}.")
    graphs, number = np.unique(member[:, 0], return_inverse=True)
    nodes = {"id": np.arange(count) + 1, "graph_id": member[:, 0]}
    if (labels := part("graph_labels", len(graphs))) is not None:
        nodes[f"{words.OF_GRAPH}{words.CLASS}label"] = labels[number, 0]
    elif (amounts := part("graph_attributes", len(graphs))) is not None:
        nodes[f"{words.OF_GRAPH}{words.NUMBER}value"] = amounts[number, 0]
    if (kinds := part("node_labels", count)) is not None:
        nodes[f"{words.FEATURE}kind"] = np.char.add("kind ", kinds[:, 0].astype(str))
    if (attributes := part("node_attributes", count)) is not None:
        nodes |= {f"attribute {at}": column for at, column in enumerate(attributes.T, 1)}
    edges = {"source": links[:, 0], "target": links[:, 1]}
    if (relations := part("edge_labels", len(links))) is not None:
        edges["relation"] = relations[:, 0]
        edges[f"{words.FEATURE}kind"] = np.char.add("kind ", relations[:, 0].astype(str))
    if (attributes := part("edge_attributes", len(links))) is not None:
        edges |= {f"attribute {at}": column for at, column in enumerate(attributes.T, 1)}
    directed = 0 < two_way_share(links.T.astype(np.int64)) < 1
    return Tables(table(edges, "line"), table(nodes, "node"), directed, name=title)
