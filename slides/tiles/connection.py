"""uvicorn's HTTP protocol, changed to send a tile's headers and body in one write.

uvicorn writes them apart, and the second trip through the network stack is a tenth of a stored tile's cost.
"""

import asyncio
from typing import cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class _JoinedWrites:
    """Stands in for the transport during one response, whose body follows its headers at once."""

    __slots__ = ("_head", "_transport")

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head: bytes | None = None

    def write(self, data: bytes) -> None:
        if self._head is None:
            self._head = data
        else:
            self._transport.write(self._head + data)
            self._head = b""

    def close(self) -> None:
        self._transport.close()


class TileProtocol(HttpToolsProtocol):
    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        # A HEAD response has no second write, and an upgrade has no path yet.
        if self.scope["method"] == "GET" and self.scope.get("path", "").startswith("/tiles/"):
            self.cycle.transport = cast(asyncio.Transport, _JoinedWrites(self.transport))
