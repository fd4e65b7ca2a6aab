"""From a lesson's Markdown to a Lesson, or a Refusal that says where the fault is."""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from explorer.errors import Refusal
from explorer.graphs.catalog.gallery import is_named
from explorer.lessons.model import MEASURES, Front, Lesson, Setup, Source, Step, claim_from, placeholders

T = TypeVar("T", bound=BaseModel)
CheckPlace = Callable[[str | None, Mapping[str, str]], None]  # refuses a page or controls that the app lacks
_FRONT = re.compile(r"\s*\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*$(.*)", re.S | re.M)
_SETUP = re.compile(r"^```toml[ \t]*\n(.*?)^```[ \t]*$", re.S | re.M)
_HEADING = re.compile(r"^```.*?^```|^##[ \t\xa0]+([^\n]+)", re.S | re.M)  # passing over fenced blocks
_OPTION = re.compile(r"^ *[-*+][ \t\xa0]+\[([ \xa0xX]?)\][ \t\xa0]+(.+)$", re.M)


@contextmanager
def within(where: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"{where}: {refusal}") from None


def lesson_from(text: str, file: str, name: str, check: CheckPlace | None = None) -> Lesson:
    with within(file):
        if not (parts := _FRONT.match(text)):
            raise Refusal("A lesson starts with its title, in TOML between two lines of +++.")
        with within("front matter"):
            front = _table(Front, parts[1])
        body = parts[2]
        steps = []
        headings = [found for found in _HEADING.finditer(body) if found[1]]
        if not headings:
            raise Refusal("It has no step. Start each with a heading: ## Title.")
        opening = body[: headings[0].start()]
        for heading, end in zip(headings, [*(each.start() for each in headings[1:]), len(body)], strict=True):
            with within(f"step “{heading[1].strip()}”"):
                steps.append(_step(heading[1].strip(), opening + body[heading.end() : end], front, check))
            opening = ""
        return Lesson(name, file, front, tuple(steps))


def _step(title: str, text: str, front: Front, check: CheckPlace | None) -> Step:
    block = _SETUP.search(text)
    setup = _table(Setup, block[1] if block else "")
    settings = front.settings | setup.settings
    setup = setup.model_copy(update=_source(front, setup) | {"settings": settings, "page": setup.page or "playground"})
    if check is not None:
        check(setup.page, setup.controls)
        check(setup.then.page, setup.then.controls)
    parts = re.split(r"^###[ \t\xa0]+(.+)$", _SETUP.sub("", text, 1), maxsplit=1, flags=re.M)
    if len(parts) < 3:
        raise Refusal("It asks nothing. Write the question as a heading: ### What will happen?")
    opening, question, rest = parts
    options = _OPTION.findall(rest)
    ticked = tuple(index for index, (mark, _) in enumerate(options) if mark.strip())
    if setup.open and options:
        raise Refusal("An open question lists no answers. Remove them, or remove open = true.")
    if not setup.open and (len(options) < 2 or not ticked):
        raise Refusal(
            "List two answers or more as '- [ ] Answer', and tick each right one: '- [x] Answer'. "
            "For an answer in the student's own words, put open = true in the step's TOML."
        )
    asked = [opening, question, *(option for _, option in options)]
    if early := [name for text in asked for name in placeholders(text)]:
        raise Refusal(f"{{{early[0]}}} is not known before the run. Placeholders belong after the answers.")
    claims = tuple(claim_from(*item) for item in setup.claims.items())
    answers = tuple(option.strip() for _, option in options)
    step = Step(title, setup, opening.strip(), question, answers, ticked, _OPTION.sub("", rest).strip(), claims)
    for name in step.names:
        run, _, measure = name.rpartition(".")
        if run and run not in setup.runs:
            raise Refusal(f"{name} needs a companion run. Add one, such as runs.{run} = {{ depth = 3 }}.")
        if measure not in MEASURES:
            raise Refusal(f"There is no measure {measure!r}. Choose from: {', '.join(MEASURES)}.")
    return step


def _source(front: Front, setup: Setup) -> dict[str, Any]:
    """A step that names no graph has the lesson's, and may read it in another way."""
    source = {} if setup.graph else front.model_dump(include=set(Source.model_fields), exclude_defaults=True)
    source |= setup.model_dump(include=set(Source.model_fields), exclude_defaults=True)
    graph = source.pop("graph", front.graph)
    if source and is_named(graph):
        raise Refusal(f"The key {next(iter(source))} goes with a graph file, and {graph} is not a file.")
    return {"graph": graph, **source}


def _table(kind: type[T], text: str) -> T:
    try:
        table = tomllib.loads(text)
        for place in (table, table.get("then")):
            if isinstance(place, dict) and isinstance(place.get("show"), dict):
                place["show"] = dict(_dotted(place["show"]))
        return kind.model_validate(table)
    except tomllib.TOMLDecodeError as error:
        raise Refusal(f"Its TOML cannot be read. {error}.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"][:2]))
        if fault["type"] == "extra_forbidden":
            raise Refusal(f"There is no key {key!r}. Choose from: {', '.join(kind.model_fields)}.") from None
        raise Refusal(f"{key}: {fault['msg']}.") from None


def _dotted(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads a control's name, such as reach.tab, as a table within a table."""
    for key, value in table.items():
        yield from _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
