"""How a setting is declared, so that the sidebar, links and the command line can derive from it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

Group = Literal["main", "model", "task", "training", "graph"]
_SWITCH = TypeAdapter(bool)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True, eq=False)
class Need:
    """What must hold of an experiment for a setting to count. `text` ends the sentence "It needs …"."""

    text: str
    holds: Callable[[Any], bool]


@dataclass(frozen=True, eq=False)
class Shown:
    """Where a setting's control goes, when it counts, and what its values are called."""

    group: Group
    need: Need | None = None
    labels: Mapping[str, str] = field(default_factory=dict)

    def when(self, experiment: Any) -> bool:
        """Whether the setting counts in this experiment."""
        return self.unmet(experiment) is None

    def unmet(self, experiment: Any) -> str | None:
        return None if self.need is None or self.need.holds(experiment) else self.need.text


def setting(
    default: Any, title: str, help: str, shown: Shown, low: float | None = None, high: float | None = None
) -> Any:
    info: Any = Field(default, title=title, description=help, ge=low, le=high)
    info.metadata.append(shown)
    return info


def is_on(value: Any) -> bool:
    """A switch that may still be text, as it is in a link. What is not valid is refused later."""
    try:
        return _SWITCH.validate_python(value)
    except ValidationError:
        return False


def one_of(key: str, names: Iterable[str]) -> str:
    """Such as "layer=sage, gin or custom"."""
    *others, last = names
    return f"{key}={', '.join(others)} or {last}" if others else f"{key}={last}"
