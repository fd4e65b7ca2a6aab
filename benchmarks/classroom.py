"""A class at once, on loopback: each on their own experiment, and all in one lesson. Each beside one visitor alone."""

import argparse
import asyncio
import random
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

import numpy as np
import psutil

from benchmarks.serving import EXPLORER, megabytes, started
from benchmarks.tab import Tab

PAGES = ("playground", "attention", "receptive-field", "over-smoothing", "layer")
EPOCHS = 60
TARGET = 5  # times one visitor's 95th percentile


class Student(Tab):
    """Trains an experiment of their own, and clicks every few seconds: two nodes, then another page."""

    def __init__(self, seed: int) -> None:
        super().__init__(f"seed={seed}&layer={('gcn', 'gat', 'sage')[seed % 3]}&epochs={EPOCHS}", self._check)
        self.seed = seed
        self.random = random.Random(seed)
        self.clicks: list[tuple[str, float]] = []  # the kind of each, and its seconds

    async def attend(self, url: str, clicks: int) -> None:
        async with self.opened(url):
            await self.until(lambda: "Untrained" in self.frame["html"])
            await self.click("play", "true")
            while len(self.clicks) < clicks or self.frame["tick"] is not None:
                await (self._change_page() if len(self.clicks) % 3 == 2 else self._select_node())
        state = parse_qs(self.frame["query"])
        assert (state["seed"], state["epoch"]) == ([str(self.seed)], [str(EPOCHS)]), state

    async def _timed(self, kind: str, key: str, value: object = "") -> None:
        await asyncio.sleep(self.random.uniform(2, 6))
        self.clicks.append((kind, await self.click(key, value)))

    async def _change_page(self) -> None:
        page = self.random.choice([page for page in PAGES if page != self.frame["page"]])
        await self._timed("page", "page", page)
        assert self.frame["page"] == page, "crossed data"

    async def _select_node(self) -> None:
        await self.until(lambda: self.frame["plan"] is not None)
        node = self.random.randrange(self.frame["plan"]["count"])
        await self._timed("node", "node", node)
        assert self.frame["plan"]["node"] == node, "crossed data"

    def _check(self, frame: dict[str, Any]) -> None:
        assert set(re.findall(r"seed (\d+)<", frame["html"])) <= {str(self.seed)}, "crossed data"


class Follower(Student):
    """Goes through a lesson: two nodes, "Run it", two nodes, the result, and on to the next step and its page.

    A guess stays in the browser. Whoever is at the same place, with the same node, must get the same figures.
    """

    def __init__(self, seed: int, lesson: str, seen: dict[str, Any]) -> None:
        super().__init__(seed)
        self.query = f"show.lesson={lesson}"
        self.seen = seen

    async def attend(self, url: str, clicks: int = 0) -> None:
        async with self.opened(url):
            step = 0
            while self._offers("lesson.run"):
                step += 1
                await self._select_nodes()
                await self._timed("run", "lesson.run")
                await self._select_nodes()
                await self.until(lambda: self.frame["idle"])
                assert 'class="verdict' in self.frame["html"], "the step has no result"
                assert parse_qs(self.frame["query"])["show.lesson.step"] == [str(step)], "crossed data"
                await self._timed("page", "lesson.next" if self._offers("lesson.next") else "lesson.finish")
        assert step and self.frame["page"] == "lessons", "the lesson was not finished"

    async def _select_nodes(self) -> None:
        for _ in range(2):
            await self._select_node()

    def _offers(self, key: str) -> bool:
        return f'data-send="{key}"' in self.frame["html"]

    def _check(self, frame: dict[str, Any]) -> None:
        if frame["idle"] and "lesson.ran" in frame["query"]:  # until then, another student's training may show
            place = str(sorted(parse_qs(frame["query"]).items()))
            assert self.seen.setdefault(place, frame["figures"]) == frame["figures"], f"crossed data at {place}"


@dataclass
class Outcome:
    visitors: int
    seconds: dict[str, list[float]]  # of each click, by its kind
    processor: float  # seconds, of the server and its workers
    peak: int  # MB

    def percentile(self, share: int, kind: str | None = None) -> float:
        """In milliseconds."""
        seconds = self.seconds[kind] if kind else np.concatenate(list(self.seconds.values()))
        return 1e3 * float(np.percentile(seconds, share))


def processor_seconds(pid: int) -> float:
    server = psutil.Process(pid)
    total = 0.0
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


async def lecture(url: str, pid: int, students: Sequence[Student], clicks: int) -> Outcome:
    """Students arrive within ten seconds."""

    async def arrive(student: Student) -> None:
        await asyncio.sleep(student.random.uniform(0, min(10, len(students) - 1)))
        await student.attend(url, clicks)

    before = processor_seconds(pid)
    everyone = asyncio.gather(*map(arrive, students))
    peak = 0
    while not everyone.done():
        peak = max(peak, await asyncio.to_thread(megabytes, pid))
        await asyncio.wait([everyone], timeout=2)
    await everyone
    by_kind = defaultdict(list)
    for kind, seconds in (click for student in students for click in student.clicks):
        by_kind[kind].append(seconds)
    return Outcome(len(students), by_kind, processor_seconds(pid) - before, peak)


async def warm_up(url: str, servers: int) -> None:
    """Every server has drawn every page once, of an experiment that nobody else has."""

    async def visit(seed: int) -> None:
        student = Student(seed)
        async with student.opened(url):
            for page in PAGES:
                await student.until(lambda: student.frame["idle"])
                await student.click("page", page)

    await asyncio.gather(*(visit(1000 + 3 * server) for server in range(servers)))


def measured(students: Sequence[Student], clicks: int, servers: int) -> Outcome:
    """On a new server, so that the class finds nothing that the visitor alone has trained or drawn."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log"
        with started([*EXPLORER[:-1], "--data-dir", folder, "--servers", str(servers), "--port"], log) as (url, pid):
            asyncio.run(warm_up(url, servers))
            outcome = asyncio.run(lecture(url, pid, students, clicks))
        assert "Traceback" not in log.read_text(), log.read_text()
    return outcome


def compare(title: str, student: Callable[[int], Student], count: int, clicks: tuple[int, int], servers: int) -> None:
    alone = measured([student(901)], clicks[0], servers)
    together = measured([student(seed) for seed in range(1, count + 1)], clicks[1], servers)
    kinds = sorted(alone.seconds)
    head = ["Visitors", "Clicks", "Median, ms", "95th percentile, ms", *(f"of {kind} clicks" for kind in kinds)]
    head += ["Processor, ms a click", "Peak memory, MB"]
    print(f"\n{title}\n\n| {' | '.join(head)} |\n{'|---' * len(head)}|")
    for outcome in (alone, together):
        total = sum(map(len, outcome.seconds.values()))
        slow = [outcome.percentile(95, kind) for kind in (None, *kinds)]
        row = [outcome.visitors, total, outcome.percentile(50), *slow, 1e3 * outcome.processor / total, outcome.peak]
        print(f"| {' | '.join(f'{value:,.0f}' for value in row)} |")
    median, ratio = (together.percentile(share) / alone.percentile(share) for share in (50, 95))
    print(f"\nThe 95th percentile is {ratio:.1f}× one visitor's (target: at most {TARGET}×), the median {median:.1f}×.")
    print("There was no error and no crossed data.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=40, help="each on their own experiment; 0 leaves them out")
    parser.add_argument("--followers", type=int, default=200, help="all in one lesson; 0 leaves them out")
    parser.add_argument("--lesson", default="over-smoothing")
    parser.add_argument("--servers", type=int, nargs="+", default=[1, 2], help="page servers; each number is tried")
    args = parser.parse_args()
    for servers in args.servers:
        if args.students:
            compare(f"Each on their own experiment, --servers {servers}", Student, args.students, (21, 6), servers)
        if args.followers:
            follower = partial(Follower, lesson=args.lesson, seen={})
            compare(f"All in the lesson {args.lesson}, --servers {servers}", follower, args.followers, (0, 0), servers)


if __name__ == "__main__":
    main()
