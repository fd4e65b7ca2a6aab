import networkx as nx
import pytest

from explorer import load_graph
from explorer.analysis.scene import nearest


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("most", [1, 7, 25, 100])
def test_the_nearest_nodes_are_those_of_a_search_that_ignores_direction(directed, most):
    network = nx.gnm_random_graph(60, 70, seed=1, directed=directed)
    graph = load_graph(network)
    for node in range(0, 60, 6):
        hops = nx.single_source_shortest_path_length(network.to_undirected(), int(graph.ids[node]))
        found = [int(id) for id in graph.ids[nearest(graph, node, most)]]
        assert len(set(found)) == len(found)
        assert [hops[each] for each in found] == sorted(hops.values())[:most]
