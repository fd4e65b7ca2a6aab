"""All that the app's Python relies on beyond Streamlit's documented API. A test fails when one of these changes.

The browser's half is in assets/keep.js, assets/stage/menu.js and assets/shell.css.
"""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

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


def is_serving() -> bool:
    return streamlit.runtime.exists()


def set_options(options: dict[str, Any]) -> None:
    """As flags of `streamlit run` would."""
    from streamlit.web.bootstrap import load_config_options

    load_config_options(options)


def around_each_run(guard: Callable[[], AbstractContextManager[Any]]) -> None:
    """Have every run of the script or of a fragment, with its widgets' callbacks, take place inside `guard()`."""
    from streamlit.runtime.scriptrunner.script_runner import ScriptRunner

    run_script = ScriptRunner._run_script

    def guarded(runner: ScriptRunner, rerun_data: Any) -> None:
        with guard():
            run_script(runner, rerun_data)

    ScriptRunner._run_script = guarded  # type: ignore[method-assign,assignment]


def aim_navigation(url_path: str) -> None:
    """Have `st.navigation` choose this page. Streamlit does not hear when the stage goes to another."""
    _run_context().pages_manager.set_script_intent("", url_path)


def returning_address() -> str | None:
    """The address of a tab that has run the script before, where Streamlit would name the page that it last knew."""
    context = _run_context()
    return (
        context.context_info.url if context.pages_manager.intended_page_script_hash and context.context_info else None
    )


def is_history_navigation() -> bool:
    """Whether the browser's Back or Forward button brought this run about."""
    return bool(_run_context().is_history_navigation)


def _run_context() -> Any:
    from streamlit.runtime.scriptrunner import get_script_run_ctx

    return get_script_run_ctx()


def origin_allowed(origin: str | None, host: str | None) -> bool:
    """Whether Streamlit would open its own WebSocket to a page from there. It follows the server's CORS options."""
    from streamlit.web.server.starlette.starlette_websocket import _is_origin_allowed

    return _is_origin_allowed(origin, host)


def keep_figures_open() -> None:
    """Streamlit closes all matplotlib figures and clears Keras after drawing a page, and has no setting against it."""
    from streamlit.runtime.scriptrunner import script_runner

    script_runner._clean_problem_modules = lambda: None


def skip_component_search() -> None:
    """Streamlit starts by searching every installed package for components. That is slow, and ours are not there."""
    from streamlit.components.v2.component_manager import BidiComponentManager

    BidiComponentManager.discover_and_register_components = lambda *_, **__: None  # type: ignore[method-assign]
