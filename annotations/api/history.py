from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import history, operations
from annotations.api.shapes import ShapeSerializer
from annotations.blinding import shapes_seen_by
from annotations.models.shapes import STACKING
from slides.models import Slide
from workspace.access import Action
from workspace.api import validated
from workspace.guards import GuardedApi

SEQUENCE: dict[str, Any] = {"min_value": 0, "max_value": 2**31 - 1}


class BeforeSerializer(serializers.Serializer[Any]):
    before = serializers.IntegerField(default=None, **SEQUENCE)


class AtSerializer(serializers.Serializer[Any]):
    at = serializers.IntegerField(**SEQUENCE)


class EntrySerializer(serializers.Serializer[Any]):
    sequence = serializers.IntegerField()
    author = serializers.CharField(allow_null=True)
    created_at = serializers.DateTimeField()
    summary = serializers.CharField()
    conflict = serializers.BooleanField()


class RewindSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(help_text="Made by you. Sending the same request again changes nothing.")
    sequence = serializers.IntegerField(
        help_text="The edit to go back to. The reply gives the new one.", **SEQUENCE
    )
    only = serializers.BooleanField(
        default=False, write_only=True, help_text="Take back that one edit instead."
    )


class HistoryApi(GuardedApi):
    model = Slide
    actions = {"GET": Action.VIEW_FINDINGS, "POST": Action.ANNOTATE}

    @extend_schema(parameters=[BeforeSerializer], responses=EntrySerializer(many=True))
    def get(self, request: Request, slide: Slide) -> Response:
        """The last 30 edits, or the 30 before a sequence number."""
        before = validated(BeforeSerializer, request.query_params)["before"]
        return Response(history.recent_operations(self.user, slide, before))

    @extend_schema(request=RewindSerializer, responses=RewindSerializer)
    def post(self, request: Request, slide: Slide) -> Response:
        """Restore the slide to an earlier state, or take back one edit. Either is a new edit."""
        asked = validated(RewindSerializer, request.data)
        rewind = history.take_back if asked["only"] else history.restore
        return Response(RewindSerializer(rewind(slide, self.user, asked["id"], asked["sequence"])).data)


class PastShapesApi(GuardedApi):
    model = Slide
    actions = {"GET": Action.VIEW_FINDINGS}

    @extend_schema(parameters=[AtSerializer], responses=ShapeSerializer(many=True))
    def get(self, request: Request, slide: Slide) -> Response:
        """The shapes as they stood after the edit with that sequence number."""
        at = validated(AtSerializer, request.query_params)["at"]
        shapes = history.versions_at(shapes_seen_by(self.user, slide), at)
        return Response(operations.describe_shapes(shapes.order_by(*STACKING)))
