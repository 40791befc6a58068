from typing import Any

import numpy as np
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from slides.models import Slide
from studies import tracks
from studies.models import Track
from studies.ordinary import ordinary_track
from studies.viewing import LARGEST_VALUE, SMALLEST_SIDE, Event, Floats
from workspace.access import Action
from workspace.api import validated
from workspace.bodies import BoundedList
from workspace.errors import UserError
from workspace.guards import GuardedApi

MAX_EVENTS = 2000


class EventBatchSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    slide = serializers.UUIDField()
    visit = serializers.IntegerField(
        min_value=0, max_value=2**53, help_text="Names one opening of the slide."
    )
    origin = serializers.FloatField(
        min_value=0,
        max_value=2**53,
        required=False,
        help_text="The server's time in milliseconds when `time` was 0. Without it, the last event is now.",
    )
    events = BoundedList(
        child=BoundedList(
            child=serializers.FloatField(min_value=-LARGEST_VALUE, max_value=LARGEST_VALUE),
            max_length=len(Event._fields),
        ),
        max_length=MAX_EVENTS,
        allow_empty=False,
        help_text=f"Rows of {', '.join(Event._fields)}.",
    )

    def validate_events(self, rows: list[list[float]]) -> Floats:
        if all(len(row) == len(Event._fields) for row in rows):
            columns = Event._make(np.array(rows).T)
            if np.min([columns.width, columns.height, columns.window_width]) >= SMALLEST_SIDE:
                return np.array(rows)
        raise serializers.ValidationError(f"An event is {len(Event._fields)} numbers, with positive sizes.")


class ReceiptSerializer(serializers.Serializer[Any]):
    now = serializers.FloatField(help_text="The server's time in milliseconds.")
    closed = serializers.BooleanField(help_text="Later viewing does not count, so stop recording.")


class EventsApi(GuardedApi):
    model = Track
    actions = {"POST": Action.OWN}

    @extend_schema(request=EventBatchSerializer, responses=ReceiptSerializer)
    def post(self, request: Request, track: Track) -> Response:
        """Add viewport events to your own track. A batch that is sent twice is stored once."""
        batch = validated(EventBatchSerializer, request.data)
        if not Slide.objects.filter(pk=batch["slide"], case=track.case_id).exists():
            raise UserError("That slide is not in this case.")
        return _receive(track, batch)


class OrdinaryEventsApi(GuardedApi):
    model = Slide
    actions = {"POST": Action.VIEW_FINDINGS}

    @extend_schema(request=EventBatchSerializer, responses=ReceiptSerializer)
    def post(self, request: Request, slide: Slide) -> Response:
        """Add events to your ordinary viewing. Nothing is stored unless the project has turned that on."""
        batch = validated(EventBatchSerializer, request.data) | {"slide": slide.pk}
        return _receive(ordinary_track(self.user, slide, batch["visit"]), batch)


def _receive(track: Track | None, batch: dict[str, Any]) -> Response:
    if track:
        origin = batch.get("origin", tracks.server_time() - batch["events"][:, 0].max())
        tracks.receive(
            track, batch["id"], batch["visit"], origin, tracks.Visit(batch["slide"], batch["events"])
        )
    return Response({"now": tracks.server_time(), "closed": track is None or track.closed_at is not None})
