"""Limits on what a request may carry."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from channels.db import database_sync_to_async
from rest_framework import parsers, serializers
from rest_framework.exceptions import ParseError

from workspace.credentials import user_from_headers

# Above a piece of an upload, which is thus told plainly when its sender has been signed out.
ANYONE_BYTES = 16 * 2**20
# Above the largest file of annotations.
SIGNED_IN_BYTES = 512 * 2**20

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class BodyLimit:
    """Django writes a whole body to disk before it asks who sent it, and sets no limit of its own on that."""

    def __init__(self, app: Callable[..., Awaitable[None]]) -> None:
        self._app = app

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        limit, received = ANYONE_BYTES, 0

        async def refused(size: int) -> bool:
            nonlocal limit
            # Only a large body is worth the query.
            if limit == ANYONE_BYTES < size and await _is_signed_in(headers):
                limit = SIGNED_IN_BYTES
            if size > limit:
                await _refuse(send, limit)
            return size > limit

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            # On a disconnect, Django drops what it has written and sends nothing.
            return {"type": "http.disconnect"} if await refused(received) else message

        if not await refused(int(headers.get("content-length", 0))):
            await self._app(scope, receive_within_limit, send)


async def _is_signed_in(headers: dict[str, str]) -> bool:
    credentials = headers.get("authorization", ""), headers.get("cookie", "")
    return await database_sync_to_async(user_from_headers)(*credentials) is not None


async def _refuse(send: Send, limit: int) -> None:
    advice = "Sign in first." if limit == ANYONE_BYTES else "Send it in smaller pieces."
    body = json.dumps({"detail": f"The request is larger than {limit // 2**20} MB. {advice}"})
    headers = [(b"content-type", b"application/json")]
    await send({"type": "http.response.start", "status": 413, "headers": headers})
    await send({"type": "http.response.body", "body": body.encode()})


class JSONParser(parsers.JSONParser):
    """JSON can spell half a character, which can be neither stored nor quoted in an error."""

    def parse(self, *args: Any, **kwargs: Any) -> Any:
        data = super().parse(*args, **kwargs)
        try:
            json.dumps(data, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise ParseError("The request holds text that is not valid Unicode.") from None
        return data


class BoundedList(serializers.ListField):
    """A plain `ListField` checks every item, and reports on each, before it looks at `max_length`."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, list) and self.max_length and len(data) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        return super().to_internal_value(data)
