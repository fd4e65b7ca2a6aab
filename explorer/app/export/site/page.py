"""A site's page, with the stage's own scripts and styles: alone in one file, or with a folder of packs beside it."""

import base64
import gzip
import hashlib
import json
import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from markupsafe import Markup

from explorer.app.export.site.store import Store
from explorer.app.ui.board import html
from explorer.app.ui.streamlit_internals import font_files
from explorer.figures.plotly_internals import plotly_script
from explorer.figures.theme import DARK
from explorer.resources import ASSETS

INDEX = "index.html"
DATA = "site-data"
STAGE = ASSETS / "stage"
SITE = ASSETS / "site"
RELATIVE_IMPORT = re.compile(r"""(\bfrom |\bimport ?\(?)(["`])(\.\.?)/""")


@dataclass
class Site:
    """`contents` is what assets/site/site.js starts from."""

    title: str
    store: Store
    contents: dict[str, Any]
    kind: Literal["run", "lessons", "notebook", "still"]
    menu: Markup = field(default_factory=Markup)
    theme: str = "light dark"  # the colour schemes that it may take

    def one_file(self) -> str:
        packs = {str(number): pack.text() for number, pack in enumerate(self.store.packs)} | {"plotly": _plotly()}
        element = '<script type="application/gzip" id="pack-{}">{}</script>'
        return self._page({}, Markup("\n".join(element.format(*pack) for pack in packs.items())))

    def files(self) -> dict[str, bytes]:
        """By path, with the page last. Packs are classic scripts, the only files that a page on file:// may read."""
        packs = {str(number): pack.text() for number, pack in enumerate(self.store.packs)} | {"plotly": _plotly()}
        scripts = {key: f'document.currentScript.pack = "{text}";\n'.encode() for key, text in packs.items()}
        paths = {key: data_path(script) for key, script in scripts.items()}
        return {paths[key]: script for key, script in scripts.items()} | {INDEX: sealed(self._page(paths).encode())}

    def _page(self, paths: dict[str, str], packs: str = "") -> str:
        contents = json.dumps(self.contents | {"kind": self.kind, "paths": paths, "dark": DARK})
        return str(
            html(
                (SITE / "page.html").read_text(encoding="utf-8"),
                title=self.title,
                kind=self.kind,
                theme=self.theme,
                menu=self.menu,
                contents=Markup(contents.replace("<", "\\u003c")),
                packs=packs,
                **_shared(),
            )
        )


def data_path(content: bytes) -> str:
    return f"{DATA}/{hashlib.sha256(content).hexdigest()[:20]}.js"


def sealed(page: bytes) -> bytes:
    """With a last line by which a later `publish` knows that the page is ours, and has not been edited."""
    return page + f"<!-- GNN Explorer {hashlib.sha256(page).hexdigest()} -->\n".encode()


def is_sealed(page: bytes) -> bool:
    page = page.replace(b"\r\n", b"\n")  # as Git may have left it
    return page == sealed(page[: -len(sealed(b""))])


@cache
def stage_styles() -> str:
    sheets = [STAGE / "stage.css", *sorted(set(STAGE.glob("*.css")) - {STAGE / "stage.css"})]
    return "".join(sheet.read_text(encoding="utf-8") for sheet in sheets)


@cache
def _shared() -> dict[str, str]:
    face = '@font-face{{font-family:"Source Sans";font-weight:100 900;src:url(data:font/woff2;base64,{})}}'
    fonts = "".join(face.format(_base64(font.read_bytes())) for font in font_files())
    return {
        "modules": Markup(json.dumps({"imports": _modules("stage") | _modules("site")})),
        "styles": Markup(fonts + stage_styles() + (SITE / "site.css").read_text(encoding="utf-8")),
        "logo": "data:image/svg+xml;base64," + _base64((ASSETS / "logo.svg").read_bytes()),
    }


def _modules(folder: str) -> dict[str, str]:
    """A page on file:// may not load modules from files, so they are in its import map, as "folder/name.js"."""

    def by_name(found: re.Match[str]) -> str:
        return found[1] + found[2] + (f"{folder}/" if found[3] == "." else "")

    modules = {}
    for script in sorted((ASSETS / folder).glob("*.js")):
        source = RELATIVE_IMPORT.sub(by_name, script.read_text(encoding="utf-8"))
        modules[f"{folder}/{script.name}"] = "data:text/javascript;base64," + _base64(source.encode())
    return modules


@cache
def _plotly() -> str:
    return _base64(gzip.compress(plotly_script().read_bytes(), 4, mtime=0))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
