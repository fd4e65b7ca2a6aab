"""Features and virtual links that are added before a model sees a graph."""
