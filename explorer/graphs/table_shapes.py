"""The ways in which a table can hold a graph. This imports nothing, so the command's --help can list them."""

SHAPES = {
    "edges": "an edge list",
    "counted-edges": "an edge list below its counts",
    "matrix": "an adjacency matrix",
    "two-mode": "a table of two node types",
    "adjacency-list": "an adjacency list",
    "neighbours": "nodes with their neighbours",
    "edge-index": "an edge_index",
    "molecules": "a table of molecules",
}
