"""A running class in the web process: its sockets, the teacher's view, and who may be sent what.

The teacher's view is encoded once and handed straight to each socket. Through the channel layer, every
listener would cost a copy of the message, a new task and a trip to the database thread.
"""

import asyncio
import logging
from typing import TYPE_CHECKING, Any
from uuid import UUID

import orjson
from channels.db import database_sync_to_async
from channels.layers import get_channel_layer

from tutoring.classroom.admission import sights_in_class
from tutoring.classroom.leading import group_of_room
from tutoring.classroom.scene import Scene, load_scene
from tutoring.models import Attendance
from tutoring.sight import NOTHING, Sight
from workspace.sockets import RECHECK_SECONDS

if TYPE_CHECKING:
    from tutoring.classroom.sockets import ClassSocket

logger = logging.getLogger(__name__)

# Answers that arrive together are counted together.
GATHER_SECONDS = 0.05


def _encode(message: dict[str, Any]) -> str:
    return orjson.dumps(message).decode()


class Room:
    def __init__(self, classroom_id: UUID) -> None:
        self.classroom_id = classroom_id
        # None for someone who has just come, and has been sent nothing.
        self.sights: dict[ClassSocket, Sight | None] = {}
        self.scene = Scene()
        self.view = ""
        self._stale = asyncio.Event()
        # Whether the teacher has acted since the scene was last read.
        self._overtaken = False
        self._tasks = [asyncio.create_task(self._listen()), asyncio.create_task(self._keep_fresh())]

    @staticmethod
    def enter(socket: "ClassSocket") -> "Room":
        room = _rooms[socket.pk] = _rooms.get(socket.pk) or Room(socket.pk)
        room.sights[socket] = None
        room._stale.set()
        return room

    def leave(self, socket: "ClassSocket") -> None:
        del self.sights[socket]
        if self.sights:
            self.count()
            return
        del _rooms[self.classroom_id]
        for task in self._tasks:
            task.cancel()

    def lead(self, leader: "ClassSocket", slide_id: Any, presence: dict[str, Any]) -> None:
        """A view of the slide before is dropped: it would be shown on the wrong one."""
        if self.scene.case is None or slide_id != self.scene.case["slide"]["id"]:
            return
        view = {"type": "view", "slide": slide_id, "view": presence["view"], "pointer": presence["pointer"]}
        self.view = _encode(view)
        for socket, sight in self.sights.items():
            if sight and sight.pixels and socket is not leader:
                socket.post("view", self.view)

    def count(self) -> None:
        """Tell the teacher how many there are. Someone with two windows is one person."""
        others = [(socket, sight) for socket, sight in self.sights.items() if sight and not socket.leads]
        seeing = [socket for socket, sight in others if sight.pixels or self.scene.case is None]
        present = {socket.user.pk for socket in seeing}
        counts = {
            "type": "counts",
            "present": len(present),
            "following": len({socket.user.pk for socket in seeing if socket.following}),
            "held_back": len({socket.user.pk for socket, _ in others} - present),
            "answered": len(self.scene.answers),
            "asked": len(present | set(self.scene.answers)),
        }
        for socket in self.sights:
            if socket.leads:
                socket.post("counts", _encode(counts))

    async def _listen(self) -> None:
        layer, group = get_channel_layer(), group_of_room(self.classroom_id)
        channel = await layer.new_channel()
        await layer.group_add(group, channel)
        try:
            while message := await layer.receive(channel):
                self._overtaken |= message["payload"]["type"] == "changed"
                self._stale.set()
        finally:
            await layer.group_discard(group, channel)

    async def _keep_fresh(self) -> None:
        """Also unasked, since an exam can open or a case be withdrawn without a word to the class."""
        loop = asyncio.get_running_loop()
        due = 0.0
        while True:
            alarm = loop.call_later(max(0, due - loop.time()), self._stale.set)
            await self._stale.wait()
            alarm.cancel()
            self._stale.clear()
            routine = loop.time() >= due
            try:
                await self._refresh(routine)
            except Exception:
                # What cannot be checked is not sent, until it can be.
                logger.exception("Could not refresh a class")
                self.sights = dict.fromkeys(self.sights)
            if routine:
                due = loop.time() + RECHECK_SECONDS
            await asyncio.sleep(GATHER_SECONDS)

    async def _refresh(self, routine: bool) -> None:
        changed, self._overtaken = self._overtaken, False
        scene = await database_sync_to_async(load_scene)(self.classroom_id)
        everyone = changed or scene != self.scene or (routine and scene.guarded)
        sockets = [socket for socket, sight in self.sights.items() if everyone or sight is None]
        sights = await database_sync_to_async(admit)(scene, sockets) if sockets else []
        if self._overtaken:
            # Those checked after the teacher moved on would be told that this case is held back.
            return
        if scene.case != self.scene.case:
            self.view = ""
        self.scene = scene
        # With no pause from here on, so that all are told at once.
        for socket, sight in zip(sockets, sights, strict=True):
            if socket not in self.sights:
                continue
            before, self.sights[socket] = self.sights[socket], sight
            socket.post("scene", _encode(scene.seen_by(socket.user.pk, sight)))
            if self.view and sight.pixels and not (before and before.pixels):
                socket.post("view", self.view)
        self.count()


def admit(scene: Scene, sockets: "list[ClassSocket]") -> list[Sight]:
    """What each may see. That they saw the case is stored before they are sent it."""
    if scene.case_id is None:
        return [NOTHING] * len(sockets)
    sights = sights_in_class({socket.user: socket.teaches for socket in sockets}, scene.case_id)
    seeing = {user_id for user_id, sight in sights.items() if sight.pixels}
    new = seeing - set(Attendance.objects.filter(case=scene.case_id).values_list("user", flat=True))
    rows = [Attendance(user_id=user_id, case_id=scene.case_id) for user_id in new]
    Attendance.objects.bulk_create(rows, ignore_conflicts=True)
    return [sights[socket.user.pk] for socket in sockets]


_rooms: dict[UUID, Room] = {}
