"""Which settings suit a graph, fit in memory, and have an effect on it."""
