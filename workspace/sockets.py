import asyncio
from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.conf import settings
from django.db.models import Model

from workspace import access, events
from workspace.access import Action
from workspace.credentials import user_from_headers
from workspace.models import Project, User

RECHECK_SECONDS = 4
FORBIDDEN = 4403


class GuardedSocket(AsyncJsonWebsocketConsumer):  # type: ignore[misc]
    """Relays the events of one object to those who may see them, for as long as they may."""

    model: type[Model]
    action: Action
    user: User
    target: Any
    _recheck: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        self.pk = self.scope["url_route"]["kwargs"]["pk"]
        self.group = events.group_of(self.model, self.pk)
        if not await database_sync_to_async(self.admit)():
            await self.close(FORBIDDEN)
            return
        await self.channel_layer.group_add(self.group, self.channel_name)
        await self.accept()
        self._recheck = asyncio.create_task(self._close_when_forbidden())

    async def disconnect(self, code: int) -> None:
        if self._recheck:
            self._recheck.cancel()
        await self.channel_layer.group_discard(self.group, self.channel_name)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        """Clients write through the API, so what they send here is ignored."""

    async def event(self, message: dict[str, Any]) -> None:
        await self.send_json(message["payload"])

    def admit(self) -> bool:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}
        # Browsers send our cookie on a socket that another site opens, and only Origin tells.
        origin = headers.get("origin")
        if origin and origin != settings.PUBLIC_URL and origin.partition("://")[2] != headers.get("host"):
            return False
        user = user_from_headers(headers.get("authorization", ""), headers.get("cookie", ""))
        target = self.model._default_manager.filter(pk=self.pk).first()
        if user is None or target is None:
            return False
        self.user, self.target = user, target
        return access.allowed(user, self.action, target)

    async def _close_when_forbidden(self) -> None:
        try:
            await asyncio.sleep(RECHECK_SECONDS)
            while await database_sync_to_async(self.admit)():
                await asyncio.sleep(RECHECK_SECONDS)
        except Exception:
            # Access that cannot be checked is not kept. The client connects again.
            await self.close()
            raise
        await self.close(FORBIDDEN)


class ProjectSocket(GuardedSocket):
    """The progress of a project's jobs."""

    model = Project
    action = Action.VIEW_FINDINGS
