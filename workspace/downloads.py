"""Large responses, sent without being held in memory."""

from collections.abc import AsyncIterator, Iterable
from typing import IO

from asgiref.sync import sync_to_async
from django.http import FileResponse
from django.utils.http import content_disposition_header

NEVER_STORED = {"Cache-Control": "private, no-store"}


class Download(FileResponse):
    """A file or a stream of chunks, for the browser to save and no cache to keep."""

    block_size = 2**20

    def __init__(
        self, content: IO[bytes] | Iterable[bytes], name: str, content_type: str | None = None
    ) -> None:
        super().__init__(content, filename=name, content_type=content_type, headers=NEVER_STORED)
        self["Content-Disposition"] = str(content_disposition_header(True, name))

    async def __aiter__(self) -> AsyncIterator[bytes]:
        # Django's own gathers all of a plain iterator before it sends any.
        chunks = iter(self)
        following = sync_to_async(lambda: next(chunks, None))
        while (chunk := await following()) is not None:
            yield chunk
