"""Deep Zoom tiles, served ahead of Django: a view with its middleware costs far more than a stored tile."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import monotonic
from typing import Any, TypeVar

from cachetools import LRUCache
from django.core.exceptions import PermissionDenied
from django.http import Http404

from slides.reading.errors import SlideGone
from slides.tiles.lookup import Credential, NotReady, NotSignedIn, OpenLayer, open_layer, thumbnail_paths
from slides.tiles.thumbnails import thumbnail_jpeg
from workspace.errors import UserError

GRANT_SECONDS = 5
CACHE_BYTES = 128 << 20
_ENTRY_BYTES = 500
"""What a cached tile costs besides its content. Empty mask tiles are smaller than this."""
_MAX_GRANTS = 4096
_MAX_OPEN_LAYERS = 96

_LAYER = r"/tiles/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})/"
_TILE = re.compile(_LAYER + r"([\w.-]{1,200})_files/(\d{1,2})/(\d{1,9})_(\d{1,9})\.(jpeg|png)", re.ASCII)
_DESCRIPTOR = re.compile(_LAYER + r"([\w.-]{1,200})\.dzi", re.ASCII)
_THUMBNAIL = re.compile(_LAYER + r"thumbnail\.jpeg")

Headers = Iterable[tuple[bytes, bytes]]
Message = dict[str, Any]
Send = Callable[[Message], Awaitable[None]]
T = TypeVar("T")

# Vary keeps one user's tiles from the next one to sign in on the same browser.
_KEEP = ((b"cache-control", b"private, max-age=3600"), (b"vary", b"Cookie, Authorization"))
_JPEG, _PNG, _XML = (
    ((b"content-type", kind), *_KEEP) for kind in (b"image/jpeg", b"image/png", b"application/xml")
)
_TEXT = ((b"content-type", b"text/plain; charset=utf-8"), (b"cache-control", b"private, no-store"))


class TileApp:
    """Answers under /tiles/ and passes everything else on. Its caches belong to the event loop's thread."""

    def __init__(self, next_app: Callable[..., Awaitable[None]]) -> None:
        self._next_app = next_app
        self._grants: dict[Hashable, tuple[float, Hashable]] = {}
        # Grants hold only a key into this, so that they keep no files open.
        self._layers: dict[Hashable, OpenLayer] = {}
        self._tiles = LRUCache[Hashable, bytes](CACHE_BYTES, lambda tile: len(tile) + _ENTRY_BYTES)
        self._running: dict[Hashable, asyncio.Future[Any]] = {}
        # Separate pools, so that a queue of slow tiles does not hold up another user's access check.
        self._lookups = ThreadPoolExecutor(4, "tile-access")
        self._builders = ThreadPoolExecutor(min(16, max(2, os.cpu_count() or 1)), "tile")

    async def __call__(self, scope: Message, receive: object, send: Send) -> None:
        if scope["type"] == "websocket":
            scope = scope | {"prolong_tiles": partial(self._prolong, _credential(scope["headers"]))}
        if scope["type"] != "http" or not scope["path"].startswith("/tiles/"):
            await self._next_app(scope, receive, send)
            return
        status, headers, body = await self._respond(scope)
        length = (b"content-length", b"%d" % len(body))
        await send({"type": "http.response.start", "status": status, "headers": [*headers, length]})
        await send({"type": "http.response.body", "body": body})

    def _prolong(self, credential: Credential, slide_id: str) -> None:
        """For a socket that has just checked the same access. It keeps a live grant alive, and makes none."""
        for name in ("image", "compact"):
            expires, key = self._grants.get((credential, slide_id, name), (0, None))
            if monotonic() < expires:
                self._grants[credential, slide_id, name] = (monotonic() + GRANT_SECONDS, key)

    async def _respond(self, scope: Message) -> tuple[int, Headers, bytes]:
        if scope["method"] not in ("GET", "HEAD"):
            return 405, (*_TEXT, (b"allow", b"GET, HEAD")), b"Tiles can only be read."
        path, credential = scope["path"], _credential(scope["headers"])
        try:
            if match := _TILE.fullmatch(path):
                tile = await self._tile(credential, *match.groups())
                return 200, _image_headers(tile), tile
            if match := _DESCRIPTOR.fullmatch(path):
                opened = await self._open(credential, *match.groups())
                return 200, _XML, opened.zoom.descriptor(opened.layer.format)
            if match := _THUMBNAIL.fullmatch(path):
                paths = await self._shared(self._lookups, thumbnail_paths, credential, match[1])
                return 200, _JPEG, await self._shared(self._builders, thumbnail_jpeg, *paths)
            raise Http404
        except NotSignedIn:
            return 401, (*_TEXT, (b"www-authenticate", b"Token")), b"Sign in, or send a token."
        except PermissionDenied:
            return 403, _TEXT, b"Your role in this project does not allow that."
        except Http404:
            return 404, _TEXT, b"There is no such slide, layer or tile."
        except UserError as error:
            status = 410 if isinstance(error, SlideGone) else 409 if isinstance(error, NotReady) else 422
            return status, _TEXT, str(error).encode()

    async def _open(self, credential: Credential, slide_id: str, name: str) -> OpenLayer:
        """The only way to a layer, and so to its cached tiles."""
        asked = monotonic()
        expires, key = self._grants.get((credential, slide_id, name), (0, None))
        if asked < expires and (opened := self._layers.get(key)):
            return opened
        checked, opened = await self._shared(self._lookups, _timed_open, credential, slide_id, name)
        _remember(
            self._grants, (credential, slide_id, name), (checked + GRANT_SECONDS, opened.key), _MAX_GRANTS
        )
        _remember(self._layers, opened.key, opened, _MAX_OPEN_LAYERS)
        return opened

    async def _tile(self, credential: Credential, slide_id: str, name: str, *place: str) -> bytes:
        opened = await self._open(credential, slide_id, name)
        level, column, row = int(place[0]), int(place[1]), int(place[2])
        if place[3] != opened.layer.format:
            raise Http404
        if opened.image and (tile := opened.image.tile_at_hand(level, column, row)):
            return tile
        key = (opened.key, level, column, row)
        if tile := self._tiles.get(key):
            return tile
        if not opened.zoom.has_tile(level, column, row):
            raise Http404
        tile = opened.image.quick_tile(level, column, row) if opened.image else None
        tile = tile or await self._shared(self._builders, opened.layer.tile, level, column, row)
        self._tiles[key] = tile
        return tile

    async def _shared(self, pool: ThreadPoolExecutor, work: Callable[..., T], *arguments: Hashable) -> T:
        """Run `work` in a thread, once for all who ask for it at the same time."""
        key = (work, arguments)
        future = self._running.get(key)
        if future is None:
            future = self._running[key] = asyncio.get_running_loop().run_in_executor(pool, work, *arguments)
            future.add_done_callback(lambda _: self._running.pop(key))
        result: T = await asyncio.shield(future)
        return result


def _remember(table: dict[Hashable, T], key: Hashable, value: T, limit: int) -> None:
    """Whatever is in use is written again with each access check, so reads can stay plain and quick."""
    table.pop(key, None)
    table[key] = value
    if len(table) > limit:
        del table[next(iter(table))]


def _timed_open(credential: Credential, slide_id: str, name: str) -> tuple[float, OpenLayer]:
    """A grant ages from before the check, however long the slide then takes to open."""
    return monotonic(), open_layer(credential, slide_id, name)


def _credential(headers: Headers) -> Credential:
    authorization = cookie = b""
    for name, value in headers:
        if name == b"cookie":
            cookie += value + b"; "
        elif name == b"authorization":
            authorization = value
    return authorization, cookie


def _image_headers(tile: bytes) -> Headers:
    return _PNG if tile.startswith(b"\x89PNG") else _JPEG
