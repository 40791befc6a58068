from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import findings
from annotations.geometry import write_geometry
from annotations.measuring import Measured, measure_case
from annotations.skin.mitoses import MitoticCount
from slides.models import Case
from workspace.access import Action
from workspace.api import validated
from workspace.errors import UserError
from workspace.guards import GuardedApi


class MeasuredSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(source="value.text", help_text="As a report words it.")
    slide = serializers.UUIDField(source="slide.pk")
    slide_name = serializers.CharField(source="slide.name")
    shape = serializers.UUIDField(allow_null=True)
    by = serializers.ListField(child=serializers.CharField())
    bounds = serializers.SerializerMethodField(help_text="x, y, width and height, in pixels.")

    def get_bounds(self, measured: Measured[Any]) -> list[float] | None:
        if measured.value.drawing is None:
            return None
        left, top, right, bottom = measured.value.drawing.bounds
        return [left, top, right - left, bottom - top]


class ThicknessSerializer(MeasuredSerializer):
    mm = serializers.FloatField(source="value.mm")
    exact_mm = serializers.FloatField(source="value.exact_mm")
    at_least = serializers.BooleanField(source="value.at_least")


class ClearanceSerializer(MeasuredSerializer):
    title = serializers.CharField(source="value.title")
    margin = serializers.CharField(source="value.margin")
    disease = serializers.CharField(source="value.disease")
    involved = serializers.BooleanField(source="value.involved")
    mm = serializers.FloatField(source="value.mm", allow_null=True)
    exact_mm = serializers.FloatField(source="value.exact_mm", allow_null=True)


class MitoticCountSerializer(MeasuredSerializer):
    count = serializers.IntegerField(source="value.count")
    region = serializers.SerializerMethodField(help_text="Where they were counted, as GeoJSON in pixels.")
    tumour_mm2 = serializers.FloatField(
        source="value.tumour_mm2", allow_null=True, help_text="Set if all of a smaller tumour was counted."
    )
    epidermal = serializers.IntegerField(source="value.epidermal")
    outside_tumour = serializers.IntegerField(source="value.outside_tumour")
    repeated = serializers.IntegerField(source="value.repeated")
    notes = serializers.ListField(source="value.notes", child=serializers.CharField())

    def get_region(self, measured: Measured[MitoticCount]) -> dict[str, Any] | None:
        return None if measured.value.drawing is None else write_geometry(measured.value.drawing)


class LeftOutSerializer(serializers.Serializer[Any]):
    slide = serializers.UUIDField(source="slide.pk")
    shape = serializers.UUIDField(allow_null=True)
    message = serializers.CharField()
    needs_scale = serializers.BooleanField()


class StatementSerializer(serializers.Serializer[Any]):
    value = serializers.CharField(allow_null=True)
    by = serializers.CharField(allow_null=True)


class MeasurementsSerializer(serializers.Serializer[Any]):
    breslow = ThicknessSerializer(allow_null=True, help_text="The thickest of `thicknesses`.")
    t_category = serializers.CharField(allow_null=True)
    margins = ClearanceSerializer(many=True, help_text="The closest of each sort among `clearances`.")
    mitoses = MitoticCountSerializer(allow_null=True, help_text="The highest of `counts`.")
    findings = serializers.DictField(child=StatementSerializer())
    thicknesses = ThicknessSerializer(many=True)
    clearances = ClearanceSerializer(many=True)
    counts = MitoticCountSerializer(many=True, help_text="One for each slide with marked mitoses.")
    no_mitoses_by = serializers.CharField(allow_null=True, help_text="Who looked and found none.")
    has_tumour_marks = serializers.BooleanField(help_text="Whether `tumour_outlined` would have an effect.")
    problems = LeftOutSerializer(
        source="shown_problems", many=True, help_text="What was drawn and is in none of the values."
    )
    warnings = serializers.ListField(child=serializers.CharField())


class FindingsSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, Any]:
        return {
            str(name): serializers.ChoiceField(list(values), allow_null=True, required=False)
            for name, values in findings.CHOICES.items()
        }


class MeasurementsApi(GuardedApi):
    model = Case
    actions = {"GET": Action.VIEW_FINDINGS, "PATCH": Action.ANNOTATE}

    @extend_schema(responses=MeasurementsSerializer)
    def get(self, request: Request, case: Case) -> Response:
        """Breslow thickness, T category, margins and mitotic count, from the shapes that you may see."""
        return Response(MeasurementsSerializer(measure_case(self.user, case)).data)

    @extend_schema(request=FindingsSerializer, responses=MeasurementsSerializer)
    def patch(self, request: Request, case: Case) -> Response:
        """State ulceration or another finding. Null is "not stated"."""
        if not (values := validated(FindingsSerializer, request.data)):
            raise UserError(f"State at least one of: {', '.join(findings.CHOICES)}.")
        findings.state(self.user, case, values)
        return Response(MeasurementsSerializer(measure_case(self.user, case)).data)
