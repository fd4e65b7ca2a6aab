"""All that the app's Python relies on beyond Streamlit's documented API. A test fails when one of these changes.

The browser's half is in assets/keep.js and assets/shell.css.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import streamlit
from streamlit.components.v1 import declare_component


def serve_folder(name: str, folder: Path) -> str:
    """Have Streamlit serve a folder at ./component/<result>/, under a name that changes when its scripts do."""
    stamps = [(script.name, script.stat().st_size, script.stat().st_mtime) for script in sorted(folder.glob("*.js"))]
    version = hashlib.sha256(repr(stamps).encode()).hexdigest()[:8]
    return declare_component(f"{name}-{version}", path=folder).name


def font_files() -> list[Path]:
    """The font of the app's pages, for files that work offline."""
    return list((Path(streamlit.__file__).parent / "static").rglob("SourceSans*Upright*.woff2"))


def run_server(script: Path, flags: Sequence[str]) -> int:
    """`streamlit run`, in this process."""
    from streamlit.web import cli

    return cli.main(["run", str(script), *flags], prog_name="streamlit")
