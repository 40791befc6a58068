"""Slides, cases and diagnoses."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from slides.models import Case, Diagnosis, Slide
from workspace.access import Action
from workspace.api import Pages, paginated
from workspace.guards import GuardedApi
from workspace.models import Project


class ImageSerializer(serializers.ModelSerializer[Slide]):
    """All that the viewer needs, and nothing that identifies a patient."""

    mpp = serializers.ListField(child=serializers.FloatField(), allow_null=True, read_only=True)
    dzi_url = serializers.CharField(read_only=True)

    class Meta:
        model = Slide
        fields = ["id", "width", "height", "bounds", "mpp", "dzi_url", "stain", "synthetic"]


class SlideSerializer(ImageSerializer):
    class Meta:
        model = Slide
        fields = [*ImageSerializer.Meta.fields, "name", "case", "block", "level", "format", "ready"]


class DiagnosisSerializer(serializers.ModelSerializer[Diagnosis]):
    class Meta:
        model = Diagnosis
        fields = ["id", "name", "synonyms", "melanocytic", "mpath_1", "mpath_2"]


class CaseSerializer(serializers.ModelSerializer[Case]):
    patient = serializers.CharField(source="patient.code", read_only=True)
    split = serializers.CharField(source="patient.split", read_only=True)

    class Meta:
        model = Case
        fields = ["id", "name", "patient", "split", "site", "procedure", "age", "sex", "diagnosis", "slides"]
        read_only_fields = ["name", "slides"]

    def validate_diagnosis(self, diagnosis: Diagnosis | None) -> Diagnosis | None:
        case: Any = self.instance
        if diagnosis and diagnosis.project_id != case.project_id:
            raise serializers.ValidationError("That diagnosis is not on this project's list.")
        return diagnosis


class SlidesApi(GuardedApi):
    model = Project
    actions = {"GET": Action.VIEW_FINDINGS}
    pagination_class = Pages

    @extend_schema(responses=SlideSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """The project's slides, by name."""
        return paginated(self, project.slides.order_by("name", "pk"), SlideSerializer)


class SlideApi(GuardedApi):
    model = Slide
    actions = {"GET": Action.VIEW_FINDINGS}

    @extend_schema(responses=SlideSerializer)
    def get(self, request: Request, slide: Slide) -> Response:
        """One slide."""
        return Response(SlideSerializer(slide).data)


class CaseApi(GuardedApi):
    model = Case
    actions = {"GET": Action.VIEW_FINDINGS, "PATCH": Action.CURATE}

    @extend_schema(responses=CaseSerializer)
    def get(self, request: Request, case: Case) -> Response:
        """One case."""
        return Response(CaseSerializer(case).data)

    @extend_schema(request=CaseSerializer, responses=CaseSerializer)
    def patch(self, request: Request, case: Case) -> Response:
        """Change a case, such as its reference diagnosis."""
        serializer = CaseSerializer(case, request.data, partial=True)
        serializer.is_valid(raise_exception=True)
        serializer.save()
        return Response(serializer.data)


class DiagnosesApi(GuardedApi):
    model = Project
    actions = {"GET": Action.VIEW_FINDINGS}

    @extend_schema(responses=DiagnosisSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """The project's diagnosis list."""
        return Response(DiagnosisSerializer(project.diagnoses.all(), many=True).data)
