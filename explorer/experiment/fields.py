"""How a setting is declared, so that the sidebar, links and the command line can derive from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Group = Literal["main", "model", "task", "training", "graph"]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True, eq=False)
class Shown:
    """Where a setting's control goes, when it matters, and what its values are called."""

    group: Group
    when: Callable[[Any], bool] = lambda experiment: True
    labels: Mapping[str, str] = field(default_factory=dict)


def setting(
    default: Any, title: str, help: str, shown: Shown, low: float | None = None, high: float | None = None
) -> Any:
    info: Any = Field(default, title=title, description=help, ge=low, le=high)
    info.metadata.append(shown)
    return info
