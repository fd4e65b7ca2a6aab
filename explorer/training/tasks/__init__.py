"""One file per task. Each is built as `TASKS[name](graph, experiment, device)`."""

from explorer.training.tasks.base import Task
from explorer.training.tasks.cluster import ClusterTask
from explorer.training.tasks.edge import EdgeTask
from explorer.training.tasks.graph import GraphTask
from explorer.training.tasks.link import LinkTask
from explorer.training.tasks.node import NodeTask

TASKS: dict[str, type[Task]] = {
    "node": NodeTask,
    "edge": EdgeTask,
    "link": LinkTask,
    "graph": GraphTask,
    "cluster": ClusterTask,
}
