import random
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.blinding import open_readings
from inference.live import services
from inference.survey import obstacle
from slides.models import Slide, Split
from workspace import access
from workspace.access import Action
from workspace.errors import UserError
from workspace.guards import GuardedApi
from workspace.models import User

MAX_TILES_HELD = 10_000
MAX_VISITED = 500
OTHER_SLIDES = 3


def _coordinate() -> serializers.FloatField:
    return serializers.FloatField(min_value=-1e9, max_value=1e9)


class LiveViewSerializer(serializers.Serializer[None]):
    box = serializers.ListField(
        child=_coordinate(), min_length=4, max_length=4, help_text="Left, top, right and bottom, in pixels."
    )
    version = serializers.CharField(default="", allow_blank=True, max_length=32)
    have = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField(), min_length=2, max_length=2),
        default=list,
        max_length=MAX_TILES_HELD,
        help_text="Column and row of the tiles that the caller has from that version.",
    )


class LiveTileSerializer(serializers.Serializer[None]):
    column = serializers.IntegerField()
    row = serializers.IntegerField()
    values = serializers.CharField(help_text="Base64 of zlib of a byte a pixel, which counts classes from 1.")


class LiveClassSerializer(serializers.Serializer[None]):
    id = serializers.CharField()
    name = serializers.CharField()
    colour = serializers.CharField()
    background = serializers.BooleanField()


class LiveReplySerializer(serializers.Serializer[None]):
    version = serializers.CharField(help_text="Changes whenever the head does.")
    classes = LiveClassSerializer(many=True)
    synthetic = serializers.BooleanField(help_text="Whether it has learned from any synthetic slide.")
    status = serializers.CharField()
    tile_size = serializers.ListField(child=serializers.FloatField(), help_text="In slide pixels.")
    tile_pixels = serializers.IntegerField()
    tiles = LiveTileSerializer(many=True)
    tiles_to_come = serializers.IntegerField()
    learning = serializers.BooleanField()


class VisitSerializer(serializers.Serializer[None]):
    slide = serializers.CharField(max_length=36)
    x = _coordinate()
    y = _coordinate()


class VisitedSerializer(serializers.Serializer[None]):
    visited = serializers.ListField(child=VisitSerializer(), max_length=MAX_VISITED)


class SuggestionSerializer(VisitSerializer):
    name = serializers.CharField(help_text="Of the slide.")
    mpp = serializers.FloatField()
    reason = serializers.CharField()


class LiveApi(GuardedApi):
    model = Slide
    actions = {"POST": Action.ANNOTATE}

    def asked(self, slide: Slide, form: serializers.Serializer[None]) -> Any:
        access.require(self.user, Action.VIEW_PREDICTION, slide)
        form.is_valid(raise_exception=True)
        if reason := obstacle(slide, slide.stain):
            raise UserError(f"Live learning cannot start, because this slide {reason}.")
        return form.validated_data


class LiveViewApi(LiveApi):
    @extend_schema(request=LiveViewSerializer, responses=LiveReplySerializer)
    def post(self, request: Request, slide: Slide) -> Response:
        """Part of the live prediction in a box. Ask again while tiles are to come or it is learning."""
        asked = self.asked(slide, LiveViewSerializer(data=request.data))
        return Response(services.view.ask(slide=str(slide.pk), **asked))


class WhereNextApi(LiveApi):
    @extend_schema(request=VisitedSerializer, responses=SuggestionSerializer)
    def post(self, request: Request, slide: Slide) -> Response:
        """The place to mark next, on this slide or another, away from those that were visited."""
        asked = self.asked(slide, VisitedSerializer(data=request.data))
        others = _other_slides(self.user, slide)
        return Response(services.where_next.ask(slide=str(slide.pk), others=others, **asked))


def _other_slides(user: User, slide: Slide) -> list[str]:
    """A few whose marks would train. None is held out, as marks that a model picked bias its score."""
    alike = slide.project.slides.filter(stain__iexact=slide.stain, synthetic=slide.synthetic, ready=True)
    alike = alike.exclude(pk=slide.pk).exclude(mpp_x=None).exclude(case__in=open_readings().values("case"))
    ids = list(
        alike.exclude(case__patient__split__in=[Split.VALIDATION, Split.TEST]).values_list("pk", flat=True)
    )
    return [
        str(each.pk)
        for each in Slide.objects.filter(pk__in=random.sample(ids, min(len(ids), OTHER_SLIDES)))
        if all(access.allowed(user, action, each) for action in (Action.ANNOTATE, Action.VIEW_PREDICTION))
    ]
