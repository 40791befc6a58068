import json
import time
from typing import Any
from uuid import uuid4

from annotations.blinding import is_blinded
from slides.models import Slide
from workspace import events
from workspace.access import Action
from workspace.sockets import GuardedSocket

# Browsers send at most 20 a second.
MAX_MESSAGES_A_SECOND = 60
MAX_MESSAGE_LENGTH = 1000


class SlideSocket(GuardedSocket):
    """The edits of one slide, and who is looking at it. Presence is passed on and never stored."""

    model = Slide
    action = Action.VIEW_FINDINGS
    blinded = True

    def __init__(self) -> None:
        super().__init__()
        self.peer = uuid4().hex
        self.second = self.messages = 0

    def admit(self) -> bool:
        if not super().admit():
            return False
        self.blinded = is_blinded(self.user, self.target.case_id)
        return True

    async def disconnect(self, code: int) -> None:
        await super().disconnect(code)
        if self.messages:
            await events.broadcast(self.group, {"type": "left", "peer": self.peer})

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        second = int(time.monotonic())
        self.second, self.messages = second, self.messages + 1 if second == self.second else 1
        if self.messages <= MAX_MESSAGES_A_SECOND and (presence := read_presence(text_data or "")):
            sender = {"type": "presence", "peer": self.peer, "user": self.user.username}
            await events.broadcast(self.group, presence | sender)

    async def event(self, message: dict[str, Any]) -> None:
        payload = message["payload"]
        if payload.get("peer") == self.peer:
            return
        if self.blinded and payload["type"] == "operation":
            # The number alone makes the client fetch what it may see.
            await self.send_json(
                {"type": "operation", "operation": {"sequence": payload["operation"]["sequence"]}}
            )
        elif not (self.blinded and "peer" in payload):
            await self.send_json(payload)


def read_presence(text: str) -> dict[str, Any] | None:
    """Keep only the fields that other browsers expect, so that one client cannot break the rest."""
    if len(text) > MAX_MESSAGE_LENGTH:
        return None
    try:
        sent = json.loads(text)
        view, pointer = ([float(number) for number in sent[name]] for name in ("view", "pointer"))
        following, hello = str(sent.get("following") or ""), bool(sent.get("hello"))
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        return None
    if (
        len(view) != 6
        or len(pointer) not in (0, 2)
        or not all(abs(number) < 1e9 for number in view + pointer)
    ):
        return None
    return {"view": view, "pointer": pointer, "following": following, "hello": hello}
