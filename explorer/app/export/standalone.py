"""Boards as one HTML file that needs no network: the stage's own scripts draw them, so they look as on screen."""

import base64
import gzip
import json
import re
from collections.abc import Mapping
from functools import cache

from markupsafe import Markup

from explorer.app.ui.board import Board, html
from explorer.app.ui.streamlit_internals import font_files
from explorer.app.ui.wire import Wire
from explorer.figures.plotly_internals import plotly_script
from explorer.figures.theme import DARK, Figure
from explorer.resources import ASSETS

STAGE = ASSETS / "stage"


@cache
def stage_styles() -> str:
    sheets = [STAGE / "stage.css", *sorted(set(STAGE.glob("*.css")) - {STAGE / "stage.css"})]
    return "".join(sheet.read_text(encoding="utf-8") for sheet in sheets)


def standalone(title: str, boards: Mapping[int, Board], dark: bool = False, autoplay: bool = False) -> str:
    """A board for each of some epochs. With more than one, the page has Play and a slider."""
    wire = Wire()
    frames = []
    for epoch, board in sorted(boards.items()):
        figures: dict[str, Figure] = {}
        frames.append(wire.pack({"epoch": epoch, "html": board.render(figures), "figures": figures}))
    settings = json.dumps({"colours": DARK if dark else {}, "autoplay": autoplay})
    return str(
        html(
            (ASSETS / "standalone.html").read_text(encoding="utf-8"),
            title=title,
            theme="dark" if dark else "light",
            frames=_squeezed(f"[{settings},{','.join(frames)}]".encode()),
            **_shared(),
        )
    )


@cache
def _shared() -> dict[str, str]:
    modules = {
        script.name: "data:text/javascript;base64," + _base64(re.sub(rb'from "\./', b'from "', script.read_bytes()))
        for script in STAGE.glob("*.js")
    }
    face = '@font-face{{font-family:"Source Sans";font-weight:100 900;src:url(data:font/woff2;base64,{})}}'
    return {
        "modules": Markup(json.dumps({"imports": modules})),
        "styles": Markup("".join(face.format(_base64(font.read_bytes())) for font in font_files()) + stage_styles()),
        "plotly": _squeezed(plotly_script().read_bytes()),
    }


def _squeezed(content: bytes) -> str:
    """Compressed, and in letters that cannot end a script element."""
    return _base64(gzip.compress(content, 4, mtime=0))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
