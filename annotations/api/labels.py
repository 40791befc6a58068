from typing import Any

from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.label_editing import InHistoryError, remove_label, save_label
from annotations.labels import spare_colour
from annotations.models import Label
from annotations.totals import label_totals
from slides.models import Slide
from workspace.access import Action
from workspace.api import validated
from workspace.guards import GuardedApi
from workspace.models import Project


class LabelSerializer(serializers.ModelSerializer[Label]):
    colour = serializers.RegexField(
        r"^#[0-9a-fA-F]{6}\Z", required=False, error_messages={"invalid": "Give the colour as #rrggbb."}
    )
    name = serializers.CharField(max_length=100, error_messages={"blank": "A label needs a name."})
    parent = serializers.UUIDField(source="parent_id", allow_null=True, required=False)  # type: ignore[assignment]
    position = serializers.IntegerField(
        min_value=0, max_value=1_000_000, required=False, help_text="Its place in the list, from 0."
    )

    class Meta:
        model = Label
        fields = ["id", "code", "name", "colour", "kind", "parent", "position"]
        read_only_fields = ["code"]


class RemovalSerializer(serializers.Serializer[Any]):
    from_history = serializers.BooleanField(default=False, help_text="Take it off earlier versions of marks.")


class LabelTotalSerializer(serializers.Serializer[Any]):
    label = serializers.UUIDField(source="label.pk", allow_null=True)  # type: ignore[assignment]
    name = serializers.CharField(source="label.name", default="No label")
    count = serializers.IntegerField()
    area_px = serializers.FloatField(help_text="In square pixels. Overlaps count once.")
    area_mm2 = serializers.FloatField(allow_null=True, help_text="Null on an uncalibrated slide.")


class LabelsApi(GuardedApi):
    model = Project
    actions = {"GET": Action.VIEW_FINDINGS, "POST": Action.CURATE}

    @extend_schema(responses=LabelSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """The project's labels."""
        return Response(LabelSerializer(project.labels.all(), many=True).data)

    @extend_schema(request=LabelSerializer, responses={201: LabelSerializer})
    def post(self, request: Request, project: Project) -> Response:
        """Add a label."""
        label = Label(project=project, colour=spare_colour(project.labels.count()))
        saved = save_label(label, **validated(LabelSerializer, request.data))
        return Response(LabelSerializer(saved).data, status=201)


class LabelApi(GuardedApi):
    model = Label
    actions = {"PATCH": Action.CURATE, "DELETE": Action.CURATE}

    @extend_schema(request=LabelSerializer, responses=LabelSerializer)
    def patch(self, request: Request, label: Label) -> Response:
        """Rename, recolour or move a label, or make it part of another."""
        saved = save_label(label, **validated(LabelSerializer, request.data, partial=True))
        return Response(LabelSerializer(saved).data)

    @extend_schema(
        parameters=[RemovalSerializer],
        responses={204: None, 409: OpenApiResponse(description="Only earlier versions of marks have it.")},
    )
    def delete(self, request: Request, label: Label) -> Response:
        """Remove a label that no mark has."""
        try:
            remove_label(label, **validated(RemovalSerializer, request.query_params))
        except InHistoryError as error:
            return Response({"detail": str(error)}, status=409)
        return Response(status=204)


class LabelTotalsApi(GuardedApi):
    model = Slide
    actions = {"GET": Action.VIEW_FINDINGS}

    @extend_schema(responses=LabelTotalSerializer(many=True))
    def get(self, request: Request, slide: Slide) -> Response:
        """The number of marks and the area that they cover, for each label that has any."""
        return Response(LabelTotalSerializer(label_totals(self.user, slide), many=True).data)
