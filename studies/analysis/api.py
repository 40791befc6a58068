from typing import Any

from django.http import QueryDict
from django.utils.text import slugify
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from studies.analysis.exporting import export
from studies.analysis.loading import load
from studies.analysis.model_reader import model_reader
from studies.analysis.plan import Plan, make_plan
from studies.analysis.results import results
from studies.analysis.variables import StudyData
from studies.models import Study
from workspace.access import Action
from workspace.api import Pages
from workspace.downloads import NEVER_STORED, Download
from workspace.errors import UserError
from workspace.guards import GuardedApi


class AnalysisChoicesSerializer(serializers.Serializer[Any]):
    covariates = serializers.ListField(
        child=serializers.CharField(allow_blank=True),
        required=False,
        help_text="Repeat it, or use commas. Empty for none; by default, years_experience,board_certified.",
    )
    strict_roi = serializers.BooleanField(default=False, help_text="Use the strict form of ROI time.")


def planned(study: Study, query: QueryDict) -> tuple[StudyData, Plan]:
    choices = AnalysisChoicesSerializer(data=query)
    if not choices.is_valid():
        raise UserError(f"The address has a wrong value for {' and '.join(choices.errors)}.")
    names = choices.validated_data.get("covariates")
    if names is not None:
        names = {name.strip() for name in ",".join(names).split(",")} - {""}
    data = load(study)
    return data, make_plan(data, names, choices.validated_data["strict_roi"])


def results_of(study: Study, query: QueryDict) -> dict[str, Any]:
    data, plan = planned(study, query)
    return results(data, plan) | {"model_reader": model_reader(study, data)}


class _StudyFindingsApi(GuardedApi):
    model = Study
    actions = {"GET": Action.VIEW_FINDINGS}


class ResultsApi(_StudyFindingsApi):
    @extend_schema(parameters=[AnalysisChoicesSerializer], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, study: Study) -> Response:
        """The mixed models, accuracy and agreement, as on the study's results page."""
        return Response(results_of(study, request.query_params), headers=NEVER_STORED)


class MeasuresApi(_StudyFindingsApi):
    pagination_class = Pages

    @extend_schema(responses=serializers.ListSerializer(child=serializers.DictField()))
    def get(self, request: Request, study: Study) -> Response:
        """The submitted readings with their viewing measures, under the export's column names."""
        pages = Pages()
        records: Any = load(study).records
        return pages.get_paginated_response(pages.paginate_queryset(records, request))


class ExportApi(_StudyFindingsApi):
    @extend_schema(parameters=[AnalysisChoicesSerializer], responses={(200, "application/zip"): bytes})
    def get(self, request: Request, study: Study) -> Download:
        """Pseudonymous CSV files, their dictionary, and an R script that refits the models."""
        name = f"{'simulated-' if study.simulated else ''}{slugify(study.title)[:60] or 'study'}.zip"
        return Download(export(study, *planned(study, request.query_params)), name, "application/zip")
