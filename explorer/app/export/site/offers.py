"""What a frame's controls offer, read from its markup."""

import re
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple

CONTROL = re.compile(r'<(\w+)( [^<>]*?\bdata-send="[^<>]*| data-send="[^<>]*)>')
ATTRIBUTE = re.compile(r'([\w-]+)(?:="([^"]*)")?')
OPTION = re.compile(r"<option( [^<>]*)>")
MOST_STEPS = 65  # of a slider or a number field


class Offer(NamedTuple):
    """What the browser would send."""

    key: str
    value: str
    is_current: bool  # the control has this value now


def offers_in(markup: str) -> list[Offer]:
    """A field for free text, or for one of very many numbers, offers nothing."""
    found: dict[tuple[str, str], bool] = {}
    for control in CONTROL.finditer(markup):
        attributes = _attributes(control[2])
        if control[1] == "select":
            values = _options(markup[control.end() : markup.index("</select>", control.end())])
        elif control[1] == "input":
            values = _field_values(attributes)
        else:
            values = iter([(attributes.get("data-value", ""), attributes.get("aria-pressed") == "true")])
        for value, is_current in values:
            offer = attributes["data-send"], value
            found[offer] = found.get(offer, False) or is_current
    return [Offer(key, value, is_current) for (key, value), is_current in found.items()]


def _attributes(text: str) -> dict[str, str]:
    return {name: unescape(value) for name, value in ATTRIBUTE.findall(text)}


def _options(markup: str) -> Iterator[tuple[str, bool]]:
    for option in map(_attributes, OPTION.findall(markup)):
        yield option.get("value", ""), "selected" in option


def _field_values(attributes: dict[str, str]) -> Iterator[tuple[str, bool]]:
    if attributes.get("type") == "checkbox":
        yield "true", "checked" in attributes
        yield "false", "checked" not in attributes
    elif attributes.get("step", "1") == "1" and all(attributes.get(end, "").isdigit() for end in ("min", "max")):
        steps = range(int(attributes["min"]), int(attributes["max"]) + 1)
        if len(steps) <= MOST_STEPS:
            yield from ((str(step), str(step) == attributes.get("value")) for step in steps)
