"""Any page and tab of any run, drawn without a server: for notebooks, exports, pictures and tests."""

from collections.abc import Mapping
from typing import Self

from explorer.app.lenses.catalog import page_named
from explorer.app.session.events import Event, handle
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board
from explorer.app.ui.context import PageContext
from explorer.app.ui.frame import compose
from explorer.app.ui.tabs import draw_board
from explorer.errors import Refusal
from explorer.training.registry import Registry
from explorer.training.run import Run


class Viewer:
    """A visitor without a browser. It waits for slow work. Without a `registry` there are no companion runs."""

    def __init__(self, visit: Visit, page: str, registry: Registry | None = None) -> None:
        self.visit = visit
        self.registry = registry
        self.events: Mapping[str, Event] = {}
        visit.page = page_named(page).url

    @classmethod
    def of(
        cls,
        run: Run,
        page: str,
        tab: str | None = None,
        *,
        epoch: int | None = None,
        node: int | None = None,
        member: int = 0,
        controls: Mapping[str, str] | None = None,
        registry: Registry | None = None,
    ) -> Self:
        """At the run's best epoch, unless another is given."""
        spec = page_named(page)
        visit = Visit.of(run)
        visit.playhead.seek(run.best if epoch is None else epoch)
        visit.playhead.latest = run.epoch
        visit.node = node
        visit.member = member
        visit.set_controls(controls or {})
        if tab is not None:
            keys = [each.key for each in spec.tabs]
            if tab not in keys:
                raise Refusal(f"{spec.title} has no tab {tab!r}. Choose from: {', '.join(keys)}.")
            visit.set_controls({spec.tab_key: tab})
        return cls(visit, page, registry)

    def board(self) -> Board:
        """The page's board alone. It changes nothing. Its context stays in `self.context`."""
        self.context = PageContext(self.visit, self.registry, self._run(), patient=True)
        return draw_board(page_named(str(self.visit.page)), self.context)

    def draw(self) -> Board:
        """The board, after a whole frame has been made of it as for a browser."""
        visit = self.visit
        visit.page = visit.next_page or visit.page
        visit.next_page = None
        if visit.own_run is not None:
            visit.playhead.keep_up(visit.own_run)
        board = self.board()
        self.frame = compose(visit, self.context.run, board, self.context)
        self.events = self.frame.events
        return board

    def screen(self) -> str:
        """The HTML of the whole stage: the bar, the lesson, the notices and the board."""
        self.draw()
        return str(self.frame.markup)

    def send(self, key: str, value: object = "") -> Board:
        """Do what a click on the control with this key does, and draw again."""
        if not self.events:
            self.draw()
        handle(self.visit, self.events, key, str(value))
        return self.draw()

    def _run(self) -> Run:
        visit = self.visit
        if visit.opened is not None:
            return visit.opened
        if self.registry is None:
            raise Refusal("Other settings need another run, and nothing is trained here.")
        run = self.registry.want(visit.graph, visit.experiment, visit.playhead.epoch)
        self.registry.wait(run, min(visit.playhead.epoch, run.end), 5.0)
        return run


def draw_page(run: Run, page: str, tab: str | None = None, epoch: int | None = None, node: int | None = None) -> Board:
    return Viewer.of(run, page, tab, epoch=epoch, node=node).board()
