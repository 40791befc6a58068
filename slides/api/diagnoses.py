"""The diagnosis list."""

from dataclasses import replace
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from slides.blinding import REMOVAL_WOULD_TELL, require_sight
from slides.diagnoses.classes import Entry
from slides.diagnoses.editing import entry_of, remove_diagnosis, save_diagnosis
from slides.models import Diagnosis
from workspace.access import Action
from workspace.api import validated
from workspace.guards import GuardedApi
from workspace.models import Project


class DiagnosisSerializer(serializers.ModelSerializer[Diagnosis]):
    synonyms = serializers.ListField(child=serializers.CharField(), required=False)

    class Meta:
        model = Diagnosis
        fields = ["id", "name", "synonyms", "melanocytic", "mpath_1", "mpath_2"]

    def validate_synonyms(self, synonyms: list[str]) -> tuple[str, ...]:
        return tuple(synonyms)


class DiagnosesApi(GuardedApi):
    model = Project
    actions = {"GET": Action.VIEW_FINDINGS, "POST": Action.CURATE}

    @extend_schema(responses=DiagnosisSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """The project's diagnosis list."""
        return Response(DiagnosisSerializer(project.diagnoses.all(), many=True).data)

    @extend_schema(request=DiagnosisSerializer, responses={201: DiagnosisSerializer})
    def post(self, request: Request, project: Project) -> Response:
        """Add a diagnosis. A class that follows from the other scheme's is filled in."""
        entry = Entry(**validated(DiagnosisSerializer, request.data))
        return Response(
            DiagnosisSerializer(save_diagnosis(Diagnosis(project=project), entry)).data, status=201
        )


class DiagnosisApi(GuardedApi):
    model = Diagnosis
    actions = {"PATCH": Action.CURATE, "DELETE": Action.CURATE}

    @extend_schema(request=DiagnosisSerializer, responses=DiagnosisSerializer)
    def patch(self, request: Request, diagnosis: Diagnosis) -> Response:
        """Change a diagnosis, for every case that has it."""
        changes: dict[str, Any] = validated(DiagnosisSerializer, request.data, partial=True)
        saved = save_diagnosis(diagnosis, replace(entry_of(diagnosis), **changes))
        return Response(DiagnosisSerializer(saved).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, diagnosis: Diagnosis) -> Response:
        """Remove a diagnosis that nothing uses."""
        require_sight(self.user, REMOVAL_WOULD_TELL, project=diagnosis.project_id)
        remove_diagnosis(diagnosis)
        return Response(status=204)
