"""File formats that say how they hold a graph: GraphML, GEXF, GML, DOT, JSON and others."""
