"""networkx graphs, and the formats that networkx reads well: GML and its own edge lists."""

import re

import networkx as nx

from explorer.errors import Refusal
from explorer.graphs.readers.contents import Tables, from_records


def network_tables(network: nx.Graph) -> Tables:
    return from_records(list(network.nodes(data=True)), list(network.edges(data=True)), network.is_directed())


def read_gml(text: str) -> Tables:
    # Real files repeat edges without declaring a multigraph, which networkx would refuse.
    text = re.sub(r"(?m)^[ \t]*multigraph[ \t]+\d", "", text)
    text = re.sub(r"(?m)(^|\s)graph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    try:
        network = nx.parse_gml(text, label=None)
    except nx.NetworkXError as error:
        cause = re.sub(r"at \((\d+), \d+\)", r"at line \1", str(error).splitlines()[0][:200])
        raise Refusal(f"The GML is broken or cut off ({cause}).") from error
    return network_tables(network)


def read_dict_edges(text: str) -> Tables:
    """Lines such as `a b {'weight': 2}`."""
    network = nx.parse_edgelist(text.split("\n"), create_using=nx.MultiDiGraph)
    return from_records([], list(network.edges(data=True)), None)
