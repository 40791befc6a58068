"""Live events, from any process to the sockets of the web process."""

import asyncio
import json
import logging
from datetime import timedelta
from typing import Any

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.core.serializers.json import DjangoJSONEncoder
from django.db import DatabaseError, transaction
from django.db.models import Model
from django.utils import timezone

from workspace.models import Event

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.1
_in_web_process = False


def group_of(model: type[Model], pk: Any) -> str:
    return f"{model._meta.model_name}.{pk}"


def publish(group: str, payload: dict[str, Any]) -> None:
    """Send after the current transaction commits. Clients fetch what they miss, so loss is safe."""
    plain = json.loads(json.dumps(payload, cls=DjangoJSONEncoder))
    if _in_web_process:
        transaction.on_commit(lambda: async_to_sync(broadcast)(group, plain), robust=True)
    else:
        Event.objects.create(group=group, payload=plain)


async def broadcast(group: str, payload: dict[str, Any]) -> None:
    await get_channel_layer().group_send(group, {"type": "event", "payload": payload})


async def relay_worker_events() -> None:
    global _in_web_process
    _in_web_process = True
    latest = await Event.objects.order_by("id").alast()
    seen = latest.id if latest else 0
    while True:
        await asyncio.sleep(POLL_SECONDS)
        try:
            async for event in Event.objects.filter(id__gt=seen).order_by("id"):
                seen = event.id
                await broadcast(event.group, event.payload)
        except DatabaseError:
            logger.exception("Could not read the workers' events")
            await asyncio.sleep(1)


def forget_old_events() -> None:
    old = Event.objects.filter(created_at__lt=timezone.now() - timedelta(minutes=1))
    # Asking first keeps an idle server from taking the write lock every second.
    if old.exists():
        old.delete()
