"""Which tiles are asked for, and what answering costs a server."""

import asyncio
import ctypes
import random
import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product

from slides.tiles.deepzoom import DeepZoom

CONNECTIONS = 16
VIEWPORT = (4, 3)
VIEWPORTS_BY_LEVEL = (18, 18, 12, 9, 3)
"""30, 30, 20, 15 and 5 per cent, from full resolution to 16x."""

Tile = tuple[int, int, int]


@dataclass(frozen=True)
class Endpoint:
    port: int
    pids: list[int]
    path: Callable[[str, Tile], str]
    """From a slide's name and a tile."""
    headers: str = ""


def viewing_mix(zoom: DeepZoom) -> list[Tile]:
    """Seeded viewports that do not overlap, so that no tile of a cold run is a cache hit."""
    chance, viewports = random.Random(0), []
    for above, count in enumerate(VIEWPORTS_BY_LEVEL):
        level = zoom.max_level - above
        corners = list(
            product(*(range(0, n, step) for n, step in zip(zoom.grid(level), VIEWPORT, strict=True)))
        )
        viewports += [(level, *corner) for corner in chance.sample(corners, count)]
    chance.shuffle(viewports)
    offsets = list(product(*map(range, VIEWPORT)))
    tiles = [(level, left + x, top + y) for level, left, top in viewports for x, y in offsets]
    return [tile for tile in tiles if zoom.has_tile(*tile)]


def stored_tiles(zoom: DeepZoom, count: int) -> list[Tile]:
    """Distinct whole tiles at full resolution."""
    places = list(product(range(zoom.width // zoom.tile_size), range(zoom.height // zoom.tile_size)))
    return [(zoom.max_level, *place) for place in random.Random(1).sample(places, count)]


def fetch(endpoint: Endpoint, requests: Iterable[tuple[str, Tile]]) -> dict[str, bytes]:
    """The images by path. Anything but an image is an error, so a failing server cannot look fast."""
    images: dict[str, bytes] = {}

    async def connection(paths: Iterator[str]) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", endpoint.port)
        for path in paths:
            writer.write(f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{endpoint.headers}\r\n".encode())
            head = await reader.readuntil(b"\r\n\r\n")
            images[path] = await _body(reader, head)
            if not (head.startswith(b"HTTP/1.1 200") and images[path].startswith((b"\xff\xd8", b"\x89PNG"))):
                raise RuntimeError(f"{path} answered {head[:40]!r} {images[path][:200]!r}")
        writer.close()

    async def run() -> None:
        paths = iter([endpoint.path(*request) for request in requests])
        await asyncio.gather(*(connection(paths) for _ in range(CONNECTIONS)))

    asyncio.run(run())
    return images


async def _body(reader: asyncio.StreamReader, head: bytes) -> bytes:
    if length := re.search(rb"content-length: (\d+)", head, re.IGNORECASE):
        return await reader.readexactly(int(length[1]))
    body = b""
    while size := int(await reader.readline(), 16):
        body += (await reader.readexactly(size + 2))[:-2]
    await reader.readline()
    return body


def cpu_ms_per_tile(endpoint: Endpoint, name: str, tiles: list[Tile]) -> float:
    before = sum(map(_cpu_seconds, endpoint.pids))
    fetch(endpoint, [(name, tile) for tile in tiles])
    return (sum(map(_cpu_seconds, endpoint.pids)) - before) * 1000 / len(tiles)


def _cpu_seconds(pid: int) -> float:
    """User and system time of all threads, to the nanosecond. /proc counts in steps of 10 ms."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise ProcessLookupError(pid)
    return time.clock_gettime(clock.value)
