"""A class at once: real Streamlit connections on loopback, each training its own experiment and changing pages."""

import argparse
import asyncio
import json
import random
import re
import tempfile
import time
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

import numpy as np
import websockets
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from benchmarks.serving import EXPLORER, megabytes, started

PAGES = ("", "attention", "receptive-field", "over-smoothing", "layer")
EPOCHS = 60


class Student:
    """Speaks to the server as the stage does, without drawing. It clicks every few seconds."""

    def __init__(self, seed: int) -> None:
        self.seed, self.random = seed, random.Random(seed)
        self.query = f"seed={seed}&layer={('gcn', 'gat', 'sage')[seed % 3]}&epochs={EPOCHS}"
        self.page = self.widget = self.fragment = ""
        self.hashes: dict[str, str] = {}
        self.frame: dict[str, Any] = {}
        self.count = 0
        self.clicks: list[float] = []

    async def attend(self, url: str, clicks: int) -> None:
        address = f"{url.replace('http', 'ws')}/_stcore/stream"
        async with websockets.connect(address, max_size=None, open_timeout=120, ping_interval=None) as self.socket:
            await self._rerun()
            while "Untrained" not in self.frame["html"]:
                await asyncio.sleep(0.3)
                await self._send("tick", "")
            await self._send("play", "true")
            while len(self.clicks) < clicks or self.frame["tick"] is not None:
                await self._watch(self.random.uniform(2, 6))
                start = time.perf_counter()
                if len(self.clicks) % 3 == 2:
                    self.page = self.random.choice([page for page in PAGES if page != self.page])
                    await self._rerun()
                else:
                    await self._send("node", self.random.randrange(34))
                self.clicks.append(time.perf_counter() - start)
        state = parse_qs(self.frame["query"])
        assert (state["seed"], state["epoch"]) == ([str(self.seed)], [str(EPOCHS)]), state

    async def _watch(self, seconds: float) -> None:
        end, asked = time.perf_counter() + seconds, time.perf_counter()
        while (tick := self.frame["tick"]) is not None and asked + tick < end:
            await asyncio.sleep(asked + tick - time.perf_counter())
            asked = time.perf_counter()
            await self._send("tick", "")
        await asyncio.sleep(end - time.perf_counter())

    async def _send(self, key: str, value: object) -> None:
        self.count += 1
        await self._rerun({"frame": self.frame["number"], "events": [[self.count, key, str(value)]]})

    async def _rerun(self, report: dict[str, Any] | None = None) -> None:
        message = BackMsg()
        state = message.rerun_script
        state.query_string, state.page_script_hash = self.query, self.hashes.get(self.page, "")
        if report:
            state.fragment_id = self.fragment
            trigger = state.widget_states.widgets.add(id=f"$$STREAMLIT_INTERNAL_KEY_{self.widget}__events")
            trigger.json_trigger_value = json.dumps([{"event": "events", "value": report}])
        await self.socket.send(message.SerializeToString())
        while True:
            data = await asyncio.wait_for(self.socket.recv(), 180)
            assert isinstance(data, bytes)
            reply = ForwardMsg.FromString(data)
            element = reply.delta.new_element
            assert not element.HasField("exception"), element.exception.message
            for page in reply.navigation.app_pages:
                self.hashes["" if page.is_default else page.url_pathname] = page.page_script_hash
            if element.bidi_component.component_name == "stage":
                self.widget, self.fragment = element.bidi_component.id, reply.delta.fragment_id
                self.frame = json.loads(json.loads(element.bidi_component.json))
                assert set(re.findall(r"seed (\d+)<", self.frame["html"])) <= {str(self.seed)}, "crossed data"
            if reply.HasField("script_finished") and reply.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                return


async def lecture(url: str, pid: int, seeds: range, clicks: int) -> tuple[list[float], int]:
    """Every click's seconds, and the peak memory. Students arrive within ten seconds."""

    async def arrive(student: Student) -> None:
        await asyncio.sleep(student.random.uniform(0, min(10, len(seeds) - 1)))
        await student.attend(url, clicks)

    students = [Student(seed) for seed in seeds]
    everyone, peak = asyncio.gather(*map(arrive, students)), 0
    while not everyone.done():
        peak = max(peak, megabytes(pid))
        await asyncio.sleep(1)
    await everyone
    return [seconds for student in students for seconds in student.clicks], peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=40)
    parser.add_argument("--afterwards", type=int, default=180, help="seconds to wait before the last memory reading")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log"
        with started([*EXPLORER[:-1], "--data-dir", folder, "--port"], log) as (url, pid):
            asyncio.run(lecture(url, pid, range(1000, 1001), 1))  # warms the server
            print("| Visitors | Clicks | Median, ms | 95th percentile, ms | Peak memory, MB |\n|---|---|---|---|---|")
            for seeds, clicks in ((range(1001, 1002), 21), (range(1, args.students + 1), 6)):
                seconds, peak = asyncio.run(lecture(url, pid, seeds, clicks))
                median, slow = 1e3 * np.percentile(seconds, [50, 95])
                print(f"| {len(seeds)} | {len(seconds)} | {median:.0f} | {slow:.0f} | {peak:,} |", flush=True)
            time.sleep(args.afterwards)
            print(f"\nEvery run finished. {args.afterwards} s later the server held {megabytes(pid):,} MB.")
        assert "Traceback" not in log.read_text(), log.read_text()


if __name__ == "__main__":
    main()
