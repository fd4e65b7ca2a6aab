"""The one thing that Python reads from Plotly and that Plotly does not promise. tests/figures checks it."""

from importlib.util import find_spec
from pathlib import Path


def plotly_script() -> Path:
    """plotly.min.js, as it lies in the installed package. Plotly itself is not imported, which would take a second."""
    spec = find_spec("plotly")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"
