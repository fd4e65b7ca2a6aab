"""A small graph and settings for each task, head and split."""

from dataclasses import replace

import numpy as np

from explorer.graphs.catalog.friends import friends_and_foes
from explorer.graphs.catalog.triangles import triangles

CAMPS, RINGS = friends_and_foes(60), triangles(12, 10)
PLAIN = replace(CAMPS, relations=None)
WEIGHTED = replace(PLAIN, weights=np.float32(np.arange(CAMPS.num_edges) % 7))
EVERY_TASK = [
    (CAMPS, {}),
    (CAMPS, {"split": "inductive", "augment": "virtual-node"}),
    (RINGS, {"augment": "virtual-node,cycles"}),
    (CAMPS, {"task": "edge", "edge_head": "dot"}),
    (CAMPS, {"task": "edge", "split": "inductive", "layer": "gat"}),
    (WEIGHTED, {"task": "edge", "edge_head": "concat"}),
    (PLAIN, {"task": "link", "supervision_share": 0.3, "augment": "virtual-node"}),
    (replace(CAMPS, directed=True), {"task": "link", "layer": "rgcn", "split": "inductive"}),
    (RINGS, {"task": "link", "edge_head": "concat", "augment": "virtual-node"}),
    (RINGS, {"task": "graph", "pool": "max"}),
    (RINGS, {"task": "graph", "pool": "diffpool", "target": "class"}),
    (PLAIN, {"task": "cluster"}),
]
