"""Who is inside, on which page server, and who waits in line."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

GRACE_SECONDS = 20.0  # for which a seat or a place in line outlasts its last connection: enough for a reload
MEMORY_SECONDS = 600.0  # for which somebody who has left is sent back to the server that may still have their visit


@dataclass(eq=False)
class Visitor:
    """One browser, with all its tabs."""

    seen: float
    server: int | None = None
    connections: int = 0  # those that stay open for as long as a tab does
    place: int = 0  # in line, from 1; else 0


class Seats:
    """At most `most` visitors are inside. The others come in as seats are freed, in the order of their arrival."""

    def __init__(self, most: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.most = most
        self.inside: set[Visitor] = set()
        self.line: list[Visitor] = []
        self._known: dict[str, Visitor] = {}
        self._clock = clock

    def visitor(self, name: str) -> Visitor:
        """The visitor of this name, who has just been heard from."""
        visitor = self._known.setdefault(name, Visitor(0))
        self.touch(visitor)
        return visitor

    def touch(self, visitor: Visitor) -> None:
        visitor.seen = self._clock()

    def ask(self, visitor: Visitor) -> bool:
        """Whether this visitor has a seat. If not, they have a place in line."""
        if visitor not in self.inside and not visitor.place:
            if self.line or len(self.inside) >= self.most:
                self.line.append(visitor)
                visitor.place = len(self.line)
            else:
                self.inside.add(visitor)
        return visitor in self.inside

    def least_busy(self, servers: Sequence[int]) -> int:
        load = Counter(visitor.server for visitor in self.inside)
        return min(servers, key=lambda server: load[server])

    def sweep(self) -> None:
        """Free the seats and places of those who have gone, and move the line up."""
        for visitor in self.line:
            visitor.place = 0
        self.inside = {visitor for visitor in self.inside if self._absence(visitor) < GRACE_SECONDS}
        waiting = [visitor for visitor in self.line if self._absence(visitor) < GRACE_SECONDS]
        self.line = []
        for visitor in waiting:
            self.ask(visitor)
        self._known = {name: each for name, each in self._known.items() if self._absence(each) < MEMORY_SECONDS}

    def _absence(self, visitor: Visitor) -> float:
        return 0 if visitor.connections else self._clock() - visitor.seen
