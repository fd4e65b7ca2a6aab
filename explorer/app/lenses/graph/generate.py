"""The Generate tab: a shape, sliders and a seed."""

from dataclasses import dataclass

from markupsafe import Markup

from explorer.analysis.scene import scene_of
from explorer.app.lenses.graph import download, pictures
from explorer.app.lenses.graph.showing import graph_card, held_out, introduced, legend, picture
from explorer.app.session import links
from explorer.app.session.events import Event
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Row, html, joined
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS
from explorer.graphs.catalog.gallery import gallery_graph
from explorer.graphs.catalog.generators import GENERATORS, Blocks, Generator, limits, parameters, parse
from explorer.graphs.summary import describe

ROUND = (*range(1, 21), *range(22, 41, 2), 44, 48, *range(50, 101, 10), 120, 150, 200, 250, 300, 400, 500, 750)
ROUND_AND_LARGE = (*ROUND, 1000, 1500, 2000)


def _in_use(visit: Visit) -> Generator | None:
    recipe = visit.graph.recipe or ""
    return parse(recipe) if recipe.partition(":")[0] in GENERATORS else None


def _stops(generator: Generator, key: str) -> list[float]:
    """What a slider can be set to: finer where the numbers are small."""
    low, high = limits(type(generator), key)
    value = getattr(generator, key)
    if isinstance(value, int):
        return sorted({low, high, value, *(stop for stop in ROUND_AND_LARGE if low < stop < high)})
    per_unit = 2 if high > 5 else 20
    return sorted({value, *(step / per_unit for step in range(round(low * per_unit), int(high * per_unit) + 1))})


def _set(visit: Visit, key: str, value: object) -> None:
    links.use_named(visit, (_in_use(visit) or Blocks()).model_copy(update={key: value}).recipe)


@dataclass(frozen=True)
class Slide(Event):
    """The value is an index into `stops`."""

    key: str
    stops: tuple[float, ...]

    def apply(self, visit: Visit, value: str) -> None:
        _set(visit, self.key, self.stops[int(value) % len(self.stops)])


@dataclass(frozen=True)
class SetSeed(Event):
    """To `seed`, or else to the value."""

    seed: int | None = None

    def apply(self, visit: Visit, value: str) -> None:
        _set(visit, "seed", int(value) if self.seed is None else self.seed)


@dataclass(frozen=True)
class PickShape(Event):
    seed: int

    def apply(self, visit: Visit, value: str) -> None:
        links.use_named(visit, f"{value}:seed={self.seed}")


def widgets(visit: Visit) -> None:
    pictures.send(visit, GENERATORS)
    download.widgets(visit)


def _slider(context: PageContext, generator: Generator, key: str) -> Markup:
    field = type(generator).model_fields[key]
    stops = _stops(generator, key)
    value = getattr(generator, key)
    send = context.on(f"generate-{generator.kind}-{key}", Slide(key, tuple(stops)))
    return html(
        '<label title="{5}"><span>{0}</span><input type="range" data-send="{1}" min="0" max="{2}"'
        ' value="{3}" aria-label="{0}" aria-valuetext="{4:g}"><b>{4:g}</b></label>',
        *(field.title, send, len(stops) - 1, stops.index(value), value, field.description),
    )


def board(context: PageContext) -> Board:
    in_use = _in_use(context.visit)
    generator = in_use or Blocks()
    graph = context.visit.graph if in_use else gallery_graph(generator.recipe)
    pictures.watch(context, GENERATORS)
    context.on("generate-shape", PickShape(generator.seed))
    shape = (
        '<button class="tile" data-send="generate-shape" data-value="{0}" aria-current="{1}">'
        '<span class="picture" data-picture="{0}"></span><span>{2}</span></button>'
    )
    shapes = joined(
        html(shape, each.kind, str(each is type(generator)).lower(), each.title) for each in GENERATORS.values()
    )
    sliders = joined(_slider(context, generator, key) for key in parameters(type(generator)) if key != "seed")
    seed = html(
        '<label title="{}"><span>Seed</span><span><input type="number" aria-label="Graph seed" data-send="{}" min="0"'
        ' value="{}"> {}</span></label>',
        Generator.model_fields["seed"].description,
        context.on("generate-seed", SetSeed()),
        generator.seed,
        context.button("generate-again", "New draw", SetSeed(generator.seed + 1)),
    )
    body = html('<div class="tiles shapes">{}</div><div class="sliders">{}{}</div>', shapes, sliders, seed)
    controls = Card("generate", body=body, footer=graph.notes[0])

    homophily = describe(graph).homophily
    alike = "" if homophily is None else f"{homophily:.0%} of edges stay inside a class"
    if in_use:
        return Board(
            introduced(graph) + held_out(context),
            [Row([graph_card(context, 1.3, alike), controls], 0.93)],
            picker=RINGS,
        )
    use = context.button("generate-use", "Use this graph", SetSeed(0), primary=True)
    preview = Card("graph", f"{graph.name} (preview)", picture(scene_of(graph)), use, legend(graph), 1.3)
    headline = html(
        "Pick a shape or move a slider, and the new graph takes the place of <b>{}</b>.", context.source.name
    )
    return Board(headline, [Row([preview, controls], 0.93)], picker=RINGS)
