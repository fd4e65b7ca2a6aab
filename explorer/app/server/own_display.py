"""Bring the app to where somebody works: into a notebook's cell, or into a browser from a script."""

import html
import os
import sys
import threading
import time
import webbrowser
from contextlib import suppress
from typing import Any

LINK = '<a href="{url}" target="_blank" rel="noreferrer">Open GNN Explorer in a tab of its own</a>'
FRAME = (
    '<iframe src="{url}" title="GNN Explorer" allow="clipboard-write; fullscreen" '
    'style="width:100%;height:720px;border:0"></iframe>'
)
_shown_in_cell: dict[str, int] = {}  # by address


def announce(url: str) -> None:
    if shell := _notebook():
        shell.display_pub.publish({"text/html": notebook_html(url), "text/plain": f"GNN Explorer is at {url}"})
        _shown_in_cell[url] = shell.execution_count
        return
    print(f"GNN Explorer is at {url}", flush=True)
    if _has_a_screen():
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True, name="browser").start()


def notebook_html(url: str) -> str:
    """The live app and a link to it. A cell that shows the app already gets only the link."""
    shell = _notebook()
    if shell and _shown_in_cell.get(url) == shell.execution_count:
        return LINK.format(url=html.escape(url))
    return (FRAME + LINK).format(url=html.escape(url))


def wait_on_a_terminal() -> None:
    """At the end of a script, keep the app open for somebody who is there to end it."""
    has_terminal = all(stream and not stream.closed and stream.isatty() for stream in (sys.stdin, sys.stdout))
    was_interactive = hasattr(sys, "ps1")
    was_interrupted = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
    if not has_terminal or was_interactive or was_interrupted:
        return
    with suppress(KeyboardInterrupt):
        print("GNN Explorer stays open. Press Ctrl-C to end.", flush=True)
        while True:
            time.sleep(3600)


def _notebook() -> Any:
    """The IPython shell, if this is the kernel of a notebook."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


def _has_a_screen() -> bool:
    """Without one, Python would start a text browser in the terminal where training prints."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
