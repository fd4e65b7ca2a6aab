"""Vectors as strips of coloured cells, with their numbers when they are few."""

import math
from collections.abc import Collection
from functools import cache

import numpy as np
from markupsafe import Markup

from explorer.app.ui.board import html, joined
from explorer.figures.weights import heat

MOST_CELLS = 64
_CELL_CLASSES = {(False, False): "", (True, False): "on", (False, True): "deep", (True, True): "on deep"}


def number(value: float) -> str:
    """Whole numbers stay whole; the others get about two decimals."""
    size = abs(value := float(value))
    if size >= 1e4 or not math.isfinite(size):
        text = f"{value:.1e}".replace("e+0", "e").replace("e+", "e")
    elif size < 5e-4 or size >= 100 or abs(value - round(value)) < 1e-6:
        text = str(round(value))
    else:
        text = f"{value:.{3 if size < 0.01 else 2 if size < 10 else 1}f}"
    return text.replace("-", "−")


def classes(**wanted: object) -> str:
    """The CSS classes whose conditions hold."""
    return " ".join(name for name, holds in wanted.items() if holds)


def strip(
    values: np.ndarray, numbers_up_to: int = 8, marked: Collection[int] = (), send: str = "", upright: bool = False
) -> Markup:
    """A long vector is cut into MOST_CELLS runs, each shown by its largest entry. With `send`, a click picks one."""
    count = len(values)
    run = -(-count // MOST_CELLS)
    entries = np.arange(count)
    if run > 1:
        sizes = np.append(np.abs(values), np.zeros(-count % run))
        entries = entries[::run] + sizes.reshape(-1, run).argmax(axis=1)
    written = count <= numbers_up_to
    lit = {entry // run for entry in marked}
    cells = []
    shown = values[entries].astype(np.float64)
    for entry, value, level in zip(entries.tolist(), shown.tolist(), heat(shown).tolist(), strict=True):
        kinds = _CELL_CLASSES[entry // run in lit, written and abs(level) > 0.7]
        click = f' data-send="{send}" data-value="{entry + 1}"' if send else ""
        text = number(value) if value else "0"
        inside = f"<b>{text}</b>" if written else ""
        cells.append(
            f'<i style="--v:{level:.2f}" class="{kinds}" title="entry {entry + 1}: {text}"{click}>{inside}</i>'
        )
    kind = classes(strip=True, upright=upright, written=written, fine=len(cells) > (32 if upright else 16))
    return Markup(f'<span class="{kind}" style="--cells:{len(cells)}">{"".join(cells)}</span>')


@cache
def scale() -> Markup:
    """The key to the colours."""
    return html('<span class="scale">{}</span>', strip(np.array([-5, -1, -0.1, 0, 0.1, 1, 5]), 7).replace(".10", ".1"))


def bar(share: float, text: str) -> Markup:
    return html('<span class="bar"><i style="width:{:.0%}"></i><b>{}</b></span>', min(max(share, 0), 1), text)


def sentences(*parts: str) -> Markup:
    return joined(html("<span>{}</span>", part) for part in parts if part)
