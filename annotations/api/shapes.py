import json
from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import operations
from annotations.blinding import shapes_seen_by
from annotations.changes import Change
from annotations.geometry import read_geometry, write_geometry
from annotations.models import Shape
from annotations.models.shapes import STACKING
from annotations.shape_list import write_shape_list
from slides.models import Slide
from workspace.access import Action
from workspace.api import validated
from workspace.guards import GuardedApi

MAX_CHANGES = 20_000
MAX_DETAILS = 10_000


class StateSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(Shape.Kind.choices, default=Shape.Kind.MARK)
    label = serializers.UUIDField(source="label_id", allow_null=True, default=None)  # type: ignore[assignment]
    geometry = serializers.JSONField(help_text="A GeoJSON geometry in full-resolution pixels.")
    note = serializers.CharField(allow_blank=True, max_length=10_000, default="")
    details = serializers.DictField(default=dict)

    def validate_details(self, details: dict[str, Any]) -> dict[str, Any]:
        if len(json.dumps(details)) > MAX_DETAILS:
            raise serializers.ValidationError(f"Details can be at most {MAX_DETAILS} characters.")
        return details

    def validate_geometry(self, geojson: Any) -> dict[str, Any]:
        return write_geometry(read_geometry(geojson))


class ShapeSerializer(StateSerializer):
    id = serializers.UUIDField()
    revision = serializers.UUIDField(help_text="Send this as `base` to change the shape.")
    author = serializers.CharField(allow_null=True)
    owner = serializers.CharField(allow_null=True)
    stack = serializers.IntegerField(help_text="A shape with a higher number lies on top.")
    deleted = serializers.BooleanField()


class ShapeListSerializer(serializers.Serializer[Any]):
    sequence = serializers.IntegerField()
    shapes = ShapeSerializer(many=True)


class ChangeSerializer(serializers.Serializer[Any]):
    shape = serializers.UUIDField()
    base = serializers.UUIDField(allow_null=True, default=None, help_text="Null for a new shape.")
    state = StateSerializer(allow_null=True, help_text="Null to delete the shape.")
    piece_of = serializers.UUIDField(
        required=False, help_text="For a new shape that was cut from another, and must not rise to the top."
    )


class ConflictSerializer(serializers.Serializer[Any]):
    shape = serializers.UUIDField()
    copy = serializers.UUIDField(allow_null=True, help_text="Where your version is. Null if you deleted it.")
    reading = serializers.BooleanField(required=False, help_text="An independent reading was the cause.")


class OperationSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(help_text="Made by you. Sending the same operation again changes nothing.")
    changes = serializers.ListField(
        child=ChangeSerializer(), min_length=1, max_length=MAX_CHANGES, write_only=True
    )
    sequence = serializers.IntegerField(read_only=True)
    shapes = ShapeSerializer(many=True, read_only=True)
    conflicts = ConflictSerializer(many=True, read_only=True)


class AfterSerializer(serializers.Serializer[Any]):
    after = serializers.IntegerField(default=0, min_value=0, max_value=2**31 - 1)


class ShapesApi(GuardedApi):
    model = Slide
    actions = {"GET": Action.VIEW_FINDINGS}

    @extend_schema(parameters=[AfterSerializer], responses=ShapeListSerializer)
    def get(self, request: Request, slide: Slide) -> HttpResponse:
        """The slide's shapes. With `after`, those changed or deleted since that sequence number."""
        after = validated(AfterSerializer, request.query_params)["after"]
        # Read first: a client that is given newer shapes than its number only fetches them twice.
        sequence = operations.latest_sequence(slide)
        shapes = shapes_seen_by(self.user, slide).filter(latest=True, operation__sequence__gt=after)
        shapes = (shapes if after else shapes.filter(deleted=False)).order_by(*STACKING)
        return HttpResponse(write_shape_list(sequence, shapes), "application/json")


class OperationsApi(GuardedApi):
    model = Slide
    actions = {"POST": Action.ANNOTATE}

    @extend_schema(request=OperationSerializer, responses=OperationSerializer)
    def post(self, request: Request, slide: Slide) -> Response:
        """Add, change or delete shapes, all or none."""
        data = validated(OperationSerializer, request.data)
        changes = [Change(**change) for change in data["changes"]]
        return Response(operations.describe(operations.apply(slide, self.user, data["id"], changes)))
