"""What the Upload tab remembers, and the events that change it."""

from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from explorer.app.session.events import Event
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.errors import Refusal
from explorer.graphs import readers, uploads
from explorer.graphs.columns import Columns


@dataclass(frozen=True)
class Upload:
    files: list[tuple[str, bytes]]  # kept while they may be read again: as another shape, or with a node table
    tables: readers.Tables
    columns: Columns
    source: str  # its name among the visitor's graphs
    read_as: str | None = None  # the shape that the visitor chose
    fault: str = ""  # why these choices make no graph


@dataclass(frozen=True)
class Question:
    """A table whose shape the visitor has to choose."""

    files: list[tuple[str, bytes]]
    first_rows: tuple[tuple[str, ...], ...]
    source: str | None
    read_as: str | None
    fault: str


@dataclass
class Uploading(State):
    owner = Owner.VISITOR
    last: Upload | Question | None = None
    turn: int = 0  # how many times the drop zone has been used


def use(visit: Visit, upload: Upload) -> None:
    """Choices that make no graph stay on screen to be corrected, and the experiment stays as it was."""
    fault = ""
    visit.notice = ""
    try:
        if not visit.use_graph(upload.source, uploads.build(upload.tables, upload.columns.choices)):
            raise Refusal(visit.notice)
    except Refusal as refusal:
        fault = str(refusal)
        visit.notice = ""
    visit.kept(Uploading).last = replace(upload, fault=fault)
    visit.changed = True


def read(visit: Visit, files: list[tuple[str, bytes]], source: str | None, read_as: str | None) -> None:
    """Read the files and use their graph. It replaces the visitor's graph called `source`, if one is given."""
    try:
        tables, choices = uploads.read(files, read_as)
    except readers.UnclearShape as refusal:
        visit.kept(Uploading).last = Question(files, refusal.first_rows, source, read_as, str(refusal))
        visit.notice = ""
        visit.changed = True
        return
    except Refusal as refusal:
        visit.notice = f"{refusal}\n{visit.graph.name} is still the graph in use."
        return
    names = (f"{tables.name} (upload{f' {number}' if number > 1 else ''})" for number in count(1))
    source = source or next(name for name in names if name not in visit.uploads)
    kept = files if tables.shape or tables.nodes.empty else []
    use(visit, Upload(kept, tables, Columns.of(choices), source, read_as))


def _current(visit: Visit) -> Upload:
    """Several changes may arrive between two frames, so each starts from the last, not from what was drawn."""
    upload = visit.kept(Uploading).last
    if not isinstance(upload, Upload):
        raise Refusal("Choose how to read the file first.")
    return upload


def _choose(visit: Visit, **changes: Any) -> None:
    upload = _current(visit)
    choices = replace(upload.columns.choices, **changes)
    use(visit, replace(upload, columns=replace(upload.columns, choices=choices)))


@dataclass(frozen=True)
class ChoosePart(Event):
    """The value is the part that this column is to play."""

    table: str
    column: str

    def apply(self, visit: Visit, value: str) -> None:
        upload = _current(visit)
        use(visit, replace(upload, columns=upload.columns.assign(self.table, self.column, value)))


@dataclass(frozen=True)
class ChooseColumn(Event):
    """The value is the column that is to play this part."""

    table: str
    part: str

    def apply(self, visit: Visit, value: str) -> None:
        ChoosePart(self.table, value).apply(visit, self.part)


@dataclass(frozen=True)
class Switch(Event):
    """Turn one of the `Choices` on or off."""

    choice: str

    def apply(self, visit: Visit, value: str) -> None:
        _choose(visit, **{self.choice: value == "true"})


@dataclass(frozen=True)
class SwitchExactNames(Event):
    def apply(self, visit: Visit, value: str) -> None:
        upload = _current(visit)
        use(visit, replace(upload, tables=replace(upload.tables, exact_names=value == "true")))


@dataclass(frozen=True)
class SetNoLabel(Event):
    """The value lists what means "no label", with commas between."""

    def apply(self, visit: Visit, value: str) -> None:
        _choose(visit, no_label=tuple(map(str.strip, value.split(","))))


@dataclass(frozen=True)
class ReadAs(Event):
    """The value is the table's shape, or empty to have it worked out."""

    def apply(self, visit: Visit, value: str) -> None:
        if last := visit.kept(Uploading).last:
            read(visit, last.files, last.source, value or None)


@dataclass(frozen=True)
class UseAgain(Event):
    def apply(self, visit: Visit, value: str) -> None:
        use(visit, _current(visit))
