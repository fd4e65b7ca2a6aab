"""In a notebook or a training script we are guests. Streamlit takes the process for its own, and this undoes that."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module


@contextmanager
def environment_restored() -> Iterator[None]:
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in set(os.environ) - set(before):
            del os.environ[name]
        os.environ.update({name: value for name, value in before.items() if os.environ.get(name) != value})


def import_streamlit() -> None:
    """A plain import would switch off matplotlib's windows, and give every Plotly figure Streamlit's colours."""
    if "streamlit" in sys.modules:
        return
    from plotly.io import templates

    template = templates.default
    with environment_restored():
        import_module("streamlit")
    templates.default = template
