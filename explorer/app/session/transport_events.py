"""What the bar above every page does, and the notices under it."""

from dataclasses import dataclass
from typing import Literal

from explorer.app.session.events import Event
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.training.run import Run


@dataclass(frozen=True)
class Tick(Event):
    """The browser has drawn a frame, and asks for the next."""

    run: Run

    def apply(self, visit: Visit, value: str) -> None:
        visit.playhead.tick(self.run)


@dataclass(frozen=True)
class PlayOrPause(Event):
    run: Run

    def apply(self, visit: Visit, value: str) -> None:
        visit.playhead.toggle(self.run, value == "true")


@dataclass(frozen=True)
class Step(Event):
    """By as many kept epochs as the value says, or else by one."""

    run: Run

    def apply(self, visit: Visit, value: str) -> None:
        visit.playhead.step(self.run, int(value or 1))


@dataclass(frozen=True)
class Seek(Event):
    """To the kept epoch that is nearest to the value, or else to the start."""

    run: Run

    def apply(self, visit: Visit, value: str) -> None:
        wanted = int(value or 0)
        visit.playhead.seek(min(self.run.stops, key=lambda stop: abs(stop - wanted)) if self.run.schedule else wanted)


@dataclass(frozen=True)
class OpenDialog(Event):
    run: Run
    name: Literal["share", "export"]

    def apply(self, visit: Visit, value: str) -> None:
        if visit.playhead.playing:
            visit.playhead.toggle(self.run, False)
        visit.dialog = self.name
        visit.changed = True


@dataclass(frozen=True)
class StopPresenting(Event):
    def apply(self, visit: Visit, value: str) -> None:
        visit.presenting = False
        visit.changed = True


@dataclass(frozen=True)
class FollowLink(Event):
    """The value is a page's URL."""

    def apply(self, visit: Visit, value: str) -> None:
        visit.next_page = value


@dataclass(frozen=True)
class Dismiss(Event):
    def apply(self, visit: Visit, value: str) -> None:
        visit.notice = ""


@dataclass
class DeviceNote(State):
    owner = Owner.VISITOR
    dismissed: bool = False


@dataclass(frozen=True)
class DismissDeviceNote(Event):
    def apply(self, visit: Visit, value: str) -> None:
        visit.kept(DeviceNote).dismissed = True


@dataclass(frozen=True)
class Retry(Event):
    run: Run

    def apply(self, visit: Visit, value: str) -> None:
        self.run.failure = None
        visit.playhead.playing = True


@dataclass(frozen=True)
class BackToTrainedGraph(Event):
    def apply(self, visit: Visit, value: str) -> None:
        visit.apply_to(None)
