"""The networks. Shapes: N nodes, M messages, F features, H heads, B graphs, K clusters."""
