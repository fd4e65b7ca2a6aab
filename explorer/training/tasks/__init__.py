"""One file per task, which its description names. Each is built as `TASKS[name](graph, experiment, device)`."""

from pkgutil import resolve_name

from explorer.experiment.task_specs import TASK_SPECS
from explorer.training.tasks.base import Task

TASKS: dict[str, type[Task]] = {name: resolve_name(spec.runner) for name, spec in TASK_SPECS.items()}
