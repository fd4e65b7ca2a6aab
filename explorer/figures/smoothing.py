"""How alike the nodes are, layer by layer."""

from collections.abc import Mapping

import numpy as np

from explorer.figures.theme import DIVERGING, Figure, axis, figure


def similarity_maps(cosines: Mapping[str, np.ndarray]) -> Figure:
    """Node × node heat maps side by side, each under its name, on one fixed scale."""
    traces, axes, width = [], {}, 1 / len(cosines)
    for index, (name, z) in enumerate(cosines.items()):
        n = str(index + 1) if index else ""
        traces.append(
            {
                "type": "heatmap",
                "z": z.astype(np.float32),
                "zmin": -1,
                "zmax": 1,
                "colorscale": DIVERGING,
                "showscale": False,
                "xaxis": f"x{n}",
                "yaxis": f"y{n}",
                "hovertemplate": "cosine %{z:.2f}<extra></extra>",
            }
        )
        domain = [(index + 0.03) * width, (index + 0.97) * width]
        axes[f"xaxis{n}"] = axis(
            domain=domain, anchor=f"y{n}", tickvals=[len(z) / 2], ticktext=[name], constrain="domain"
        )
        axes[f"yaxis{n}"] = axis(
            visible=False, anchor=f"x{n}", autorange="reversed", scaleanchor=f"x{n}", constrain="domain"
        )
    return figure(traces, margin={"l": 0, "r": 0, "t": 0, "b": 20}, **axes)
