"""A lesson's text: Markdown in which $…$ is maths, with _ for a subscript and ^ for a superscript."""

import re
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markupsafe import Markup, escape

MATHS = re.compile(r"\$(?=\S)([^$]+)(?<=\S)\$(?!\d)")
_SIGNS = {"sub": "_", "sup": "^"}
_SCRIPT = re.compile(r"([_^])(?:\{((?:[^{}]|\{[^{}]*\})*)\}|(\w))")


def _scripts(text: str) -> str:
    def script(found: re.Match[str]) -> str:
        tag = "sub" if found[1] == "_" else "sup"
        return f"<{tag}>{found[3] or _scripts(found[2])}</{tag}>"

    return _SCRIPT.sub(script, text)


def _maths(state: StateInline, silent: bool) -> bool:
    """Maths is taken whole, so that Markdown does not read its _ and * as emphasis."""
    if not (found := MATHS.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("html_inline", "", 0).content = f"<var>{_scripts(str(escape(found[1])))}</var>"
    state.pos = found.end()
    return True


_MARKDOWN = MarkdownIt("js-default").disable("image")  # HTML in a lesson stays text, and nothing is fetched
_MARKDOWN.inline.ruler.before("emphasis", "maths", _maths)


@lru_cache(1024)
def prose(text: str, inline: bool = False) -> Markup:
    return Markup(_MARKDOWN.renderInline(text) if inline else _MARKDOWN.render(text))


@lru_cache(1024)
def plain(text: str, inline: bool = False) -> str:
    """Its words without markup, a line for each paragraph or item. Subscripts and superscripts keep their _ and ^."""
    marked = re.sub(r"<(su[bp])>(\w)</\1>", lambda found: _SIGNS[found[1]] + found[2], str(prose(text, inline)))
    marked = re.sub(r"<(su[bp])>", lambda found: _SIGNS[found[1]] + "(", marked)
    marked = re.sub(r"</su[bp]>", ")", marked)
    marked = marked.replace("<li>", "• ")
    lines = (Markup(part).striptags() for part in re.split(r"</(?:p|li|tr|pre)>", marked))
    return "\n".join(filter(None, lines))
