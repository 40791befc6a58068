"""The simulated teacher and trainees of the classroom benchmark."""

import asyncio
import math
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import cycle, product
from random import Random
from time import perf_counter
from typing import Any, cast

import httpx
import orjson
import psutil
from websockets.asyncio.client import ClientConnection, connect

from slides.tiles.deepzoom import DeepZoom

# The stage in device pixels: two laptops, a desktop, and a tablet with a dense screen.
WINDOWS = [(1081, 720), (1251, 816), (1635, 1032), (1790, 1540)]
TEACHER = WINDOWS[1]
CONNECTIONS = 6
SEND_SECONDS = 0.05
# As often as a socket checks access.
CHECK_SECONDS = 4
STOPS_PER_SLIDE = 2
_LENGTH = re.compile(rb"content-length: (\d+)")

View = tuple[float, float, float]
"""The centre, and screen pixels for each slide pixel."""


@dataclass
class Measures:
    delays: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    costs: dict[str, str] = field(default_factory=dict)


def tiles_in(zoom: DeepZoom, view: list[float], window: tuple[int, int]) -> Iterator[str]:
    """OpenSeadragon takes the finest level whose pixels are at least half a screen pixel wide."""
    x, y, width, height = view[:4]
    scale = min(window[0] / width, window[1] / height)
    level = min(zoom.max_level, zoom.max_level + math.floor(math.log2(2 * scale)))
    side = zoom.tile_size * 2 ** (zoom.max_level - level)
    spans = (
        range(
            max(0, int((at - size / scale / 2) // side)), min(count, int((at + size / scale / 2) // side) + 1)
        )
        for at, size, count in zip((x, y), window, zoom.grid(level), strict=True)
    )
    return (f"{level}/{column}_{row}" for column, row in product(*spans))


def tour(zoom: DeepZoom, chance: Random) -> Iterator[tuple[View, float]]:
    """Views, and how long each is held: an overview, a zoom by wheel to 10x or 20x, and two drags. Again."""
    whole = 0.96 * min(TEACHER[0] / zoom.width, TEACHER[1] / zoom.height)
    for _ in range(STOPS_PER_SLIDE):
        yield (zoom.width / 2, zoom.height / 2, whole), 1.5
        x, y = (chance.uniform(0.2, 0.8) * size for size in (zoom.width, zoom.height))
        scale, goal = whole, chance.choice([0.5, 1])
        while scale < goal:
            scale = min(goal, scale * 1.4)
            yield (x, y, scale), 2.5 if scale == goal else 0.15
        for _ in range(2):
            heading = chance.uniform(0, math.tau)
            for step in range(16):
                x, y = x + 35 * math.cos(heading) / scale, y + 35 * math.sin(heading) / scale
                yield (x, y, scale), 1.5 if step == 15 else SEND_SECONDS


class Connection(asyncio.Protocol):
    """As lean as can be, since the trainees' work comes off the same two cores."""

    def __init__(self, pupil: "Pupil") -> None:
        self.pupil, self.missing, self.path, self.asked = pupil, 0, "", 0.0
        self.transport: asyncio.Transport | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._send()

    def connection_lost(self, error: Exception | None) -> None:
        """The server closes one that has been idle. A request that crossed with that is sent again."""
        self.transport, self.missing = None, 0
        if self not in self.pupil.idle:
            self._send()

    def ask(self, path: str) -> None:
        self.path, self.asked = path, perf_counter()
        self._send()

    def _send(self) -> None:
        if self.transport is None:
            loop, port = asyncio.get_running_loop(), self.pupil.lesson.port
            self._opening = loop.create_task(loop.create_connection(lambda: self, "127.0.0.1", port))
        elif not self.transport.is_closing():
            request = f"GET {self.path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{self.pupil.cookie}\r\n"
            self.transport.write(request.encode())

    def data_received(self, data: bytes) -> None:
        if not self.missing:
            length = _LENGTH.search(data)
            if not (length and data.startswith(b"HTTP/1.1 200")):
                self.pupil.lesson.failures.append(f"{self.path} answered {data[:200]!r}")
                return
            self.missing = data.index(b"\r\n\r\n") + 4 + int(length[1])
        self.missing -= len(data)
        if not self.missing:
            self.pupil.got(self)


class Pupil:
    def __init__(self, lesson: "Lesson", cookie: str, window: tuple[int, int]) -> None:
        self.lesson, self.cookie, self.window = lesson, f"Cookie: {cookie}\r\n", window
        self.idle = [Connection(self) for _ in range(CONNECTIONS)]
        self.wanted: deque[str] = deque()
        self.fetched: set[str] = set()
        self.slide, self.is_open = "", False
        self.view: list[float] = []
        self.scene: dict[str, Any] = {}
        self.scene_at = self.opened_at = self.sharp_at = 0.0

    async def attend(self, delay: float) -> None:
        await asyncio.sleep(delay)
        async with self.lesson.join({"Cookie": self.cookie[8:].strip()}) as socket:
            async for text in socket:
                self.hear(orjson.loads(text))

    def hear(self, message: dict[str, Any]) -> None:
        if message["type"] == "scene":
            self.scene, self.scene_at = message, perf_counter()
            if message["case"]["slide"]["id"] != self.slide:
                self.slide, self.is_open, self.view = message["case"]["slide"]["id"], False, []
                self.wanted = deque([f"/tiles/{self.slide}/image.dzi"])
                self.fetch()
        else:
            # The teacher's clock rides in the pointer.
            self.lesson.note("Following: teacher's move to trainee", message["pointer"][0])
            if message["view"] != self.view:
                self.view = message["view"]
                self.look()

    def look(self) -> None:
        """Tiles of an earlier view that have not been asked for are dropped, as the viewer drops them."""
        if self.is_open:
            places = tiles_in(self.lesson.zooms[self.slide], self.view, self.window)
            paths = (f"/tiles/{self.slide}/image_files/{place}.jpeg" for place in places)
            self.wanted = deque(path for path in paths if path not in self.fetched)
            self.fetch()

    def fetch(self) -> None:
        while self.idle and self.wanted:
            self.fetched.add(path := self.wanted.popleft())
            self.idle.pop().ask(path)

    def got(self, connection: Connection) -> None:
        self.idle.append(connection)
        if not connection.path.endswith(".dzi"):
            self.lesson.note("Tile", connection.asked)
            self.sharp_at = perf_counter()
        elif not self.is_open and self.slide in connection.path:
            self.is_open, self.opened_at = True, perf_counter()
            zoom = self.lesson.zooms[self.slide]
            self.view = self.view or [zoom.width / 2, zoom.height / 2, zoom.width, zoom.height]
            self.look()
        self.fetch()


class Lesson:
    def __init__(
        self, port: int, server: psutil.Process, classroom: str, token: str, zooms: dict[str, DeepZoom]
    ) -> None:
        self.port, self.server, self.classroom, self.zooms = port, server, classroom, zooms
        self.teacher = {"Authorization": f"Token {token}"}
        self.measures = Measures()
        self.failures: list[str] = []
        self.pupils: list[Pupil] = []

    def join(self, headers: dict[str, str]) -> connect:
        url = f"ws://127.0.0.1:{self.port}/ws/classes/{self.classroom}/"
        return connect(url, additional_headers=headers, proxy=None, max_queue=None, open_timeout=120)

    def note(self, name: str, since: float, until: float | None = None) -> None:
        self.measures.delays[name].append(max(0, (until or perf_counter()) - since))

    async def until(self, condition: Callable[[Pupil], Any]) -> None:
        async with asyncio.timeout(300):
            while not all(map(condition, self.pupils)) and not self.failures:
                await asyncio.sleep(0.02)
        if self.failures:
            raise RuntimeError(self.failures[0])

    async def run(self, cookies: list[str]) -> Measures:
        self.pupils = [Pupil(self, *each) for each in zip(cookies, cycle(WINDOWS))]
        url = f"http://127.0.0.1:{self.port}/api/classes/{self.classroom}/"
        api = httpx.AsyncClient(base_url=url, headers=self.teacher, timeout=60)
        async with asyncio.TaskGroup() as group, api, self.join(self.teacher) as socket:
            tasks = [group.create_task(each.attend(0.08 * at)) for at, each in enumerate(self.pupils)]
            await self.until(lambda pupil: pupil.is_open)
            before = self._cpu_seconds()
            for number, slide in enumerate(self.zooms):
                await self._teach(api, socket, slide, Random(number))
            each = (self._cpu_seconds() - before) / len(self.measures.delays["Tile"])
            self.measures.costs["The whole tour, for each tile"] = f"{1000 * each:.3f} ms"
            await self._reveal(api)
            await self._cost_of_views(socket, slide)
            for task in tasks:
                task.cancel()
        return self.measures

    def _cpu_seconds(self) -> float:
        return float(sum(self.server.cpu_times()[:2]))

    async def _send(self, socket: ClientConnection, slide: str, view: View) -> None:
        x, y, scale = view
        shared = [x, y, TEACHER[0] / scale, TEACHER[1] / scale, 0, 0]
        await socket.send(
            orjson.dumps({"slide": slide, "view": shared, "pointer": [perf_counter(), 0]}).decode()
        )

    async def _teach(
        self, api: httpx.AsyncClient, socket: ClientConnection, slide: str, chance: Random
    ) -> None:
        if slide != self.pupils[0].slide:
            began = perf_counter()
            (await api.put("slide/", json={"slide": slide})).raise_for_status()
            await self.until(lambda pupil: pupil.slide == slide and pupil.is_open)
            for pupil in self.pupils:
                self.note("Another slide opens", began, pupil.opened_at)
        for view, seconds in tour(self.zooms[slide], chance):
            began = perf_counter()
            await self._send(socket, slide, view)
            await asyncio.sleep(seconds)
            if seconds > 1:
                await self.until(lambda pupil: len(pupil.idle) == CONNECTIONS)
                for pupil in self.pupils:
                    self.note("Teacher stops to last tile", began, pupil.sharp_at)

    async def _reveal(self, api: httpx.AsyncClient) -> None:
        (await api.post("poll/", json={"asks": "diagnosis"})).raise_for_status()
        await self.until(lambda pupil: pupil.scene["poll"])
        began = perf_counter()
        (await api.post("reveal/")).raise_for_status()
        await self.until(lambda pupil: pupil.scene["poll"]["reference"])
        for pupil in self.pupils:
            self.note("Reveal", began, pupil.scene_at)

    async def _cost_of_views(self, socket: ClientConnection, slide: str) -> None:
        """A still class, and then one in which only the pointer moves. Each spans two rounds of checks."""
        spent, count = [], round(2 * CHECK_SECONDS / SEND_SECONDS)
        for moving in (False, True):
            began, before = perf_counter(), self._cpu_seconds()
            for step in range(count):
                if moving:
                    await self._send(socket, slide, (5000, 5000, 1))
                await asyncio.sleep(began + (step + 1) * SEND_SECONDS - perf_counter())
            spent.append(self._cpu_seconds() - before)
        self.measures.costs |= {
            "Access checks of a still class": f"{spent[0] / (2 * CHECK_SECONDS):.0%} of a core",
            "One view to the whole class": f"{1000 * (spent[1] - spent[0]) / count:.1f} ms",
        }
