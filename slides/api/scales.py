"""Calibration, of one slide or of many."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from slides import calibration
from slides.api.case_list import CaseQuerySerializer
from slides.api.catalogue import SlideSerializer
from slides.calibration import Replace
from slides.models import Slide
from slides.searching import CaseQuery
from workspace.access import Action
from workspace.api import validated
from workspace.errors import UserError
from workspace.guards import GuardedApi
from workspace.models import Project, User


class ScaleSerializer(serializers.Serializer[Any]):
    mpp_x = serializers.CharField(
        max_length=30, allow_blank=True, help_text="Microns per pixel: a number, or text such as `0,25`."
    )
    mpp_y = serializers.CharField(
        max_length=30, allow_blank=True, default="", help_text="Only if it differs from `mpp_x`."
    )


def _scale_in(data: dict[str, Any]) -> tuple[float, float]:
    return calibration.read_mpp(data["mpp_x"]), calibration.read_mpp(data["mpp_y"] or data["mpp_x"])


class SelectionSerializer(serializers.Serializer[Any]):
    cases = serializers.ListField(child=serializers.UUIDField(), max_length=1000, required=False)
    filter = CaseQuerySerializer(required=False, help_text="As in the case list. `{}` is every case.")


def _selected(project: Project, user: User, data: dict[str, Any]) -> QuerySet[Slide]:
    if "cases" not in data and "filter" not in data:
        raise UserError("Say which slides you mean, with `cases` or a `filter`.")
    query = CaseQuery(**data.get("filter", {}))
    cases = query.cases(project, user)
    return query.slides(project).filter(
        case__in=cases.filter(pk__in=data["cases"]) if "cases" in data else cases
    )


class BulkScaleSerializer(SelectionSerializer, ScaleSerializer):
    replace = serializers.ChoiceField(
        [choice.value for choice in Replace],
        default=Replace.NONE.value,
        help_text="Which existing scales to overwrite: none, those entered here, or also those of files.",
    )


class ChangedSerializer(serializers.Serializer[Any]):
    changed = serializers.IntegerField()
    kept = serializers.IntegerField(help_text="Slides that keep the scale they had.")


class ScaleApi(GuardedApi):
    model = Slide
    actions = {"PUT": Action.CURATE, "DELETE": Action.CURATE}

    @extend_schema(request=ScaleSerializer, responses=SlideSerializer)
    def put(self, request: Request, slide: Slide) -> Response:
        """Set the slide's scale, whatever its file states."""
        mpp = _scale_in(validated(ScaleSerializer, request.data))
        calibration.calibrate(Slide.objects.filter(pk=slide.pk), mpp, Replace.ALL)
        slide.refresh_from_db()
        return Response(SlideSerializer(slide).data)

    @extend_schema(responses={200: SlideSerializer})
    def delete(self, request: Request, slide: Slide) -> Response:
        """Go back to the scale that the file states, or to none."""
        calibration.restore_scales([slide])
        return Response(SlideSerializer(slide).data)


class BulkScaleApi(GuardedApi):
    model = Project
    actions = {"POST": Action.CURATE}

    @extend_schema(request=BulkScaleSerializer, responses=ChangedSerializer)
    def post(self, request: Request, project: Project) -> Response:
        """Calibrate the slides of many cases. By default, only uncalibrated slides change."""
        data = validated(BulkScaleSerializer, request.data)
        slides = _selected(project, self.user, data)
        total = slides.count()
        changed = calibration.calibrate(slides, _scale_in(data), Replace(data["replace"]))
        return Response({"changed": changed, "kept": total - changed})


class RestoreScalesApi(GuardedApi):
    model = Project
    actions = {"POST": Action.CURATE}

    @extend_schema(request=SelectionSerializer, responses=ChangedSerializer)
    def post(self, request: Request, project: Project) -> Response:
        """Take back the scales that were entered for the slides of many cases."""
        slides = _selected(project, self.user, validated(SelectionSerializer, request.data))
        total = slides.count()
        entered = list(slides.filter(scale_entered=True)[: calibration.MAX_RESTORED + 1])
        calibration.restore_scales(entered)
        return Response({"changed": len(entered), "kept": total - len(entered)})
