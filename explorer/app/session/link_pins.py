"""Pins in a link, as pin1=…&pin2=…. Those on an upload stay behind: not even the file's name travels."""

from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import parse_qsl, quote_plus

from explorer.analysis.compare.entries import MOST_ENTRIES
from explorer.app.session import pins
from explorer.app.session.visit import Visit
from explorer.errors import Refusal

KEYS = tuple(f"pin{number}" for number in range(1, MOST_ENTRIES + 1))
LONGEST_QUERY = 7_500  # characters; proxies commonly refuse a URL past 8,000
SAME_DRAWING = "drawn=same&"  # the link's own drawing, which it need not hold again


def carried(visit: Visit, drawing: str | None, length: int) -> dict[str, str]:
    """The pins that fit in a query that already has this drawing and this length."""
    lines = []
    for line in visit.state(pins.Pins).lines:
        short = line.replace(f"drawn={drawing}&", SAME_DRAWING)
        longer = length + len(f"&{KEYS[-1]}={quote_plus(short)}")
        if pins.Pinned(line, None).travels and longer <= LONGEST_QUERY:
            lines.append(short)
            length = longer
    return dict(zip(KEYS, lines, strict=False))


def count(query: str) -> int:
    return sum(key in KEYS for key, _ in parse_qsl(query))


def receive(visit: Visit, parameters: Mapping[str, str]) -> list[str]:
    """Add the link's pins after the visitor's own. The result says why any were left out."""
    faults = []
    for key in KEYS:
        if key not in parameters:
            continue
        line = parameters[key].replace(SAME_DRAWING, f"drawn={parameters.get('drawn', '')}&", 1)
        try:
            _check(visit, line)
        except Refusal as refusal:
            faults.append(f"{key}: {refusal}")
        else:
            pins.add_lines(visit, [line])
    return faults


def _check(visit: Visit, line: str) -> None:
    held = visit.state(pins.Pins).lines
    if line in held:
        return
    if len(line) > pins.LONGEST_PIN:
        raise Refusal(f"It has {len(line):,} characters, and a pin takes {pins.LONGEST_PIN:,}.")
    if len(held) >= pins.MOST_KEPT:
        raise Refusal(f"Up to {pins.MOST_KEPT} pins are kept.")
    if not pins.Pinned(line, None).travels:
        raise Refusal("It is of an uploaded graph, which links do not carry.")
    with suppress(pins.Absent):  # it waits for its download
        pins.entry_of(visit, line)
