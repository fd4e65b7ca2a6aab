"""Every setting, as one frozen model: its type, range, default and help line stand here once."""

from collections.abc import Mapping
from typing import Any, Self, get_args

from pydantic import ValidationError, model_validator

from explorer.errors import Refusal
from explorer.experiment.fields import Shown
from explorer.experiment.inputs import InputSettings
from explorer.experiment.model import ModelSettings
from explorer.experiment.task import TaskSettings
from explorer.experiment.training import TrainingSettings


class Experiment(TrainingSettings, InputSettings, TaskSettings, ModelSettings):
    """A model, a task and how to train. Settings left out take the defaults that suit the graph."""

    @property
    def fanouts(self) -> list[int]:
        """For layers 1 to L. The setting counts hops from the listener, and the last layer makes the first hop."""
        counts = [int(count) for count in self.fanout.split(",") if count]
        return (counts + counts[-1:] * self.depth)[: self.depth][::-1]

    @model_validator(mode="after")
    def _sampling_fits(self) -> Self:
        if (self.fanout or self.subgraph) and "fanout" not in self.task_spec.settings:
            raise ValueError("fanout and subgraph work with task=node only.")
        return self


def validated(settings: Mapping[str, Any]) -> Experiment:
    """The experiment with these settings, which may be text, or a Refusal that names what is valid."""
    try:
        return Experiment.model_validate(settings)
    except ValidationError as error:
        fault = error.errors()[0]
    if fault["type"] == "value_error":
        raise Refusal(str(fault["ctx"]["error"]))
    key = str(fault["loc"][0])
    if key not in Experiment.model_fields:
        raise Refusal(f"There is no setting {key!r}. Choose from: {', '.join(Experiment.model_fields)}.")
    raise Refusal(f"{key} cannot be {fault['input']!r}. It takes {valid_values(key)}.")


def shown(key: str) -> Shown:
    return next(item for item in Experiment.model_fields[key].metadata if isinstance(item, Shown))


def options(key: str) -> tuple[str, ...]:
    """The values of a setting that is a choice, or a list of choices; none for a number or a switch."""
    values = get_args(Experiment.model_fields[key].annotation)
    return get_args(values[0]) if ... in values else values


def bounds(key: str) -> tuple[float, float]:
    metadata = Experiment.model_fields[key].metadata
    return next(m.ge for m in metadata if hasattr(m, "ge")), next(m.le for m in metadata if hasattr(m, "le"))


def valid_values(key: str) -> str:
    kind = Experiment.model_fields[key].annotation
    if kind is str:
        return "whole numbers with commas"
    if kind is bool:
        return "true or false"
    if kind in (int, float):
        low, high = bounds(key)
        return f"a {'whole number' if kind is int else 'number'} from {low} to {high}"
    return ", ".join(options(key))
