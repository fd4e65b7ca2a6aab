"""Numbers as colours, on one scale for every layer and epoch; and a weight matrix as a heat map."""

import numpy as np

from explorer.figures.theme import DIVERGING, INK, Figure, axis, figure

MOST_CELLS = 96  # along either side


def heat(values: np.ndarray) -> np.ndarray:
    """−1 to 1. The scale saturates, so that 0.05 and 5 can both be told from 0 without its ever moving."""
    values = np.where(np.isnan(values), 0, values)
    size = np.minimum(np.abs(values), 1e9)
    return np.sign(values) * np.sqrt(size / (size + 1))


def matrix(weights: np.ndarray) -> Figure:
    """[out, in], up to MOST_CELLS of each."""
    shown = weights[:MOST_CELLS, :MOST_CELLS]
    rows, columns = shown.shape
    trace = {
        "type": "heatmap",
        "z": heat(shown),
        "customdata": shown,
        "x0": 1,
        "y0": 1,
        "zmin": -1,
        "zmax": 1,
        "colorscale": DIVERGING,
        "showscale": False,
        "xgap": int(max(rows, columns) <= 40),
        "ygap": int(max(rows, columns) <= 40),
        "hovertemplate": "from input %{x} to output %{y}: %{customdata:.3f}<extra></extra>",
    }
    if columns <= 8 and rows <= 12:
        trace |= {"text": np.char.mod("%.2f", shown).tolist(), "texttemplate": "%{text}"}
        trace |= {"textfont": {"color": INK, "size": 12}}
    spare = max(0, 8 - rows) / 2  # so that a few rows are not drawn as tall bars
    return figure(
        [trace],
        xaxis=axis(tickvals=[1, columns], showticklabels=not spare),
        yaxis=axis(tickvals=[1, rows], range=[rows + 0.5 + spare, 0.5 - spare]),
    )
