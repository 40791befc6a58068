from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from studies.models import EventBatch, Track
from studies.viewing import Event
from workspace.access import Action
from workspace.api import validated
from workspace.bodies import BoundedList
from workspace.errors import UserError
from workspace.guards import GuardedApi

MAX_EVENTS = 2000
MAX_VALUE = 1e12


class EventBatchSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    slide = serializers.UUIDField()
    visit = serializers.IntegerField(min_value=0, max_value=2**53)
    events = BoundedList(
        child=BoundedList(
            child=serializers.FloatField(min_value=-MAX_VALUE, max_value=MAX_VALUE),
            max_length=len(Event._fields),
        ),
        max_length=MAX_EVENTS,
        help_text=f"Rows of {', '.join(Event._fields)}.",
    )

    def validate_events(self, rows: list[list[float]]) -> list[list[float]]:
        if any(len(row) != len(Event._fields) or Event._make(row).width < 1e-3 for row in rows):
            raise serializers.ValidationError(
                f"An event is {len(Event._fields)} numbers, with a positive width."
            )
        return rows


class EventsApi(GuardedApi):
    model = Track
    actions = {"POST": Action.OWN}

    @extend_schema(request=EventBatchSerializer, responses={204: None})
    def post(self, request: Request, track: Track) -> Response:
        """Add viewport events to your own track. A batch that is sent twice is stored once."""
        batch = validated(EventBatchSerializer, request.data)
        slide = track.case.slides.filter(pk=batch.pop("slide")).first()
        if slide is None:
            raise UserError("That slide is not in this case.")
        EventBatch.objects.bulk_create([EventBatch(track=track, slide=slide, **batch)], ignore_conflicts=True)
        return Response(status=204)
