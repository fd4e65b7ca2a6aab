"""A graph's statistics as figures."""

import numpy as np

from explorer.figures.theme import ACCENT, Figure, axis, figure

MOST_BARS = 40


def histogram(values: np.ndarray, title: str, counted: str) -> Figure:
    """A bar for each whole number; or, where there is a long tail, for each doubling."""
    if values.max() - values.min() < MOST_BARS:
        counts = np.bincount(values)[values.min() :]
        names = [str(value) for value in range(values.min(), values.max() + 1)]
    else:
        counts = np.bincount(np.frexp(values)[1])
        names = [str(k) if k < 2 else f"{2 ** (k - 1):,}–{2**k - 1:,}" for k in range(len(counts))]
        first = int(np.flatnonzero(counts)[0])
        counts, names = counts[first:], names[first:]
    bars = {"type": "bar", "x": names, "y": counts.tolist(), "marker": {"color": ACCENT}}
    return figure(
        [bars | {"hovertemplate": f"%{{y:,}} {counted}<br>{title}: %{{x}}<extra></extra>"}],
        xaxis=axis(type="category", tickangle=0, nticks=10 if len(names[-1]) < 4 else 5),
        yaxis=axis(showgrid=True, nticks=4),
        bargap=0.15 if len(names) > 3 else 0.7,
    )
