import asyncio
import json
import time
from typing import Any

from annotations.sockets import MAX_MESSAGES_A_SECOND, read_presence
from tutoring.classroom.room import Room
from tutoring.courses import teaches
from tutoring.models import Classroom
from workspace.access import Action
from workspace.sockets import GuardedSocket


class ClassSocket(GuardedSocket):
    """The teacher sends their view, and a trainee whether they follow it. All else goes through the API."""

    model = Classroom
    action = Action.PRACTISE

    def __init__(self) -> None:
        super().__init__()
        self.room: Room | None = None
        self.teaches = self.leads = False
        self.following = True
        self._second = self._messages = 0
        self._waiting: dict[str, str] = {}
        self._posted: dict[str, str] = {}
        self._woken = asyncio.Event()
        self._loop = asyncio.get_running_loop()

    def admit(self) -> bool:
        if not super().admit():
            return False
        # A teacher who has since lost that role must not keep its view.
        if self.teaches or self.room is None:
            self.teaches = teaches(self.user, self.target)
            self.leads = self.teaches and self.user.pk == self.target.user_id
        self._loop.call_soon_threadsafe(self._keep_tiles_open)
        return True

    async def accept(self) -> None:
        await super().accept()
        self._writer = asyncio.create_task(self._write())
        self.room = Room.enter(self)

    async def close(self, code: int | None = None) -> None:
        self._leave()
        await super().close(code)

    async def disconnect(self, code: int) -> None:
        self._leave()
        await super().disconnect(code)

    async def dispatch(self, message: dict[str, Any]) -> None:
        """Channels first visits the database thread, where a view would queue behind the class's checks."""
        if message["type"] == "websocket.receive":
            await self.receive(message.get("text"))
        else:
            await super().dispatch(message)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        second = int(time.monotonic())
        self._second, self._messages = second, self._messages + 1 if second == self._second else 1
        if self.room is None or self._messages > MAX_MESSAGES_A_SECOND or not text_data:
            return
        if text_data in ('{"following":true}', '{"following":false}'):
            self.following = "true" in text_data
            self.room.count()
        elif self.leads and (presence := read_presence(text_data)):
            self.room.lead(self, json.loads(text_data).get("slide"), presence)

    def post(self, kind: str, text: str) -> None:
        """Only the latest of each kind waits, so a slow link holds up nobody and skips to the present."""
        if kind == "view" or text != self._posted.get(kind):
            self._waiting.pop(kind, None)
            self._waiting[kind] = self._posted[kind] = text
            self._woken.set()

    def _keep_tiles_open(self) -> None:
        """Or all grants would lapse in a pause, and the teacher's next move would wait for their checks."""
        sight = self.room.sights[self] if self.room else None
        if self.room and self.room.scene.case and sight and sight.pixels:
            self.scope["prolong_tiles"](self.room.scene.case["slide"]["id"])

    async def _write(self) -> None:
        while await self._woken.wait():
            self._woken.clear()
            while self._waiting:
                try:
                    await self.send(self._waiting.pop(next(iter(self._waiting))))
                except (OSError, RuntimeError):
                    # The other end has gone, and `disconnect` is on its way.
                    return

    def _leave(self) -> None:
        if self.room:
            self._writer.cancel()
            self.room.leave(self)
            self.room = None
