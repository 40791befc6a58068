"""Importing a case sheet."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from slides.api.diagnoses import DiagnosisSerializer
from slides.diagnoses.classes import SCHEMES, Entry
from slides.sheets.importing import import_sheet, require_may_import
from slides.sheets.report import Choices
from slides.sheets.tables import MAX_BYTES
from workspace.access import Action
from workspace.api import validated
from workspace.guards import GuardedApi
from workspace.models import Project


class CaseSheetSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(help_text="CSV or xlsx")
    preview = serializers.BooleanField(default=False, help_text="Report, and change nothing")
    scheme = serializers.ChoiceField(list(SCHEMES.items()), required=False, help_text="Of class numerals")
    worksheet = serializers.CharField(required=False)
    columns = serializers.JSONField(required=False, help_text='Such as {"Scan": "slide", "Level": ""}')
    diagnoses = serializers.JSONField(required=False, help_text='Such as {"Rodent ulcer": "BCC"}')
    add = serializers.JSONField(required=False, help_text='New diagnoses, such as [{"name": "Poroma"}]')
    skip_unknown = serializers.BooleanField(default=False)

    def validate_columns(self, value: Any) -> Any:
        return serializers.DictField(child=serializers.CharField(allow_blank=True)).run_validation(value)

    validate_diagnoses = validate_columns

    def validate_add(self, value: Any) -> list[Entry]:
        return [Entry(**each) for each in validated(DiagnosisSerializer, value, many=True, max_length=300)]


class CaseSheetApi(GuardedApi):
    model = Project
    actions = {"POST": Action.CURATE}
    parser_classes = [MultiPartParser]

    @extend_schema(
        request=CaseSheetSerializer, responses={200: OpenApiTypes.OBJECT, 400: OpenApiTypes.OBJECT}
    )
    def post(self, request: Request, project: Project) -> Response:
        """Import cases, patients and diagnoses. A refusal names every problem and changes nothing."""
        require_may_import(self.user, project)
        given = validated(CaseSheetSerializer, request.data)
        data, preview = given.pop("file").read(MAX_BYTES + 1), given.pop("preview")
        report = import_sheet(project, data, Choices(**given), preview=preview)
        if report.imported or preview:
            return Response(report.document())
        return Response({"detail": report.refusal(), **report.document()}, status=400)
