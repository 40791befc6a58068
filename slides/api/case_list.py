"""The case list, with the page's search and filters."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from slides.api.catalogue import CaseSerializer, SlideSerializer
from slides.models import Case, Split
from slides.searching import SCALES, SORTS, UNPLACED, CaseQuery, add_calls, described
from slides.statuses import statuses
from workspace.access import Action
from workspace.api import Pages, validated
from workspace.errors import UserError
from workspace.guards import GuardedApi
from workspace.models import Project

MAX_WORDS = 10
OPTIONAL: dict[str, Any] = {"required": False, "allow_blank": True}


class CaseQuerySerializer(serializers.Serializer[Any]):
    q = serializers.CharField(
        max_length=500,
        help_text="Words that must each occur in the case, patient, site, diagnosis or a slide's name.",
        **OPTIONAL,
    )
    diagnosis = serializers.UUIDField(required=False)
    stain = serializers.CharField(max_length=50, **OPTIONAL)
    split = serializers.ChoiceField([*Split.values, UNPLACED], **OPTIONAL)
    scale = serializers.ChoiceField(list(SCALES), **OPTIONAL)
    status = serializers.CharField(help_text="A work status, such as `unmarked`.", **OPTIONAL)
    sort = serializers.ChoiceField([sign + key for key in SORTS for sign in ("", "-")], **OPTIONAL)

    def validate_q(self, words: str) -> str:
        if len(words.split()) > MAX_WORDS:
            raise UserError(f"Search for at most {MAX_WORDS} words.")
        return words

    def validate_status(self, key: str) -> str:
        if key and key not in statuses():
            raise UserError(f"There is no such work status. Choose from {', '.join(statuses())}.")
        return key


class CaseCallSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    name = serializers.CharField()
    probability = serializers.FloatField()
    uncertain = serializers.BooleanField()
    differs = serializers.BooleanField(help_text="Whether the reference has another of the four classes.")
    unread = serializers.IntegerField(help_text="Slides of the case that the model has yet to predict.")
    synthetic = serializers.BooleanField(help_text="Whether any synthetic slide trained the model.")


class ListedCaseSerializer(CaseSerializer):
    slides = SlideSerializer(many=True, read_only=True)
    statuses = serializers.SerializerMethodField()
    predicted = CaseCallSerializer(source="call", read_only=True, allow_null=True)

    class Meta:
        model = Case
        fields = [*CaseSerializer.Meta.fields, "statuses", "predicted"]

    def get_statuses(self, case: Case) -> list[str]:
        return [status.key for status in case.statuses]


class CasesApi(GuardedApi):
    model = Project
    actions = {"GET": Action.VIEW_FINDINGS}
    pagination_class = Pages

    @extend_schema(parameters=[CaseQuerySerializer], responses=ListedCaseSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """The project's cases, with their slides and work statuses."""
        query = CaseQuery(**validated(CaseQuerySerializer, request.query_params))
        pages = Pages()
        ids: Any = query.ids(project, self.user)
        shown = described(pages.paginate_queryset(ids, request) or [], self.user)
        add_calls(project, shown)
        return pages.get_paginated_response(ListedCaseSerializer(shown, many=True).data)
