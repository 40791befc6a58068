import math
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.geometry import MAX_COORDINATE
from inference.assist import services
from inference.assist.accepting import predicted_region
from inference.assist.outlining import ORIGIN
from slides.models import Slide
from workspace.access import Action
from workspace.api import validated
from workspace.bodies import BoundedList
from workspace.errors import UserError
from workspace.guards import GuardedApi

MAX_CLICKS = 40


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        number = super().to_internal_value(data)
        if math.isnan(number) or abs(number) > MAX_COORDINATE:
            self.fail("invalid")
        return number


class PlaceSerializer(serializers.Serializer[Any]):
    x = Number()
    y = Number()


class SquareSerializer(PlaceSerializer):
    side = Number(min_value=1, help_text="Of the square round x and y that the model sees.")
    rotation = Number(default=0, help_text="By how many degrees the slide is turned clockwise.")


class ClickSerializer(PlaceSerializer):
    inside = serializers.BooleanField(default=True, help_text="False takes the place out of the outline.")


class OutlineViewSerializer(serializers.Serializer[Any]):
    view = SquareSerializer(write_only=True)
    ready = serializers.BooleanField(read_only=True, help_text="False if other work came first. Ask again.")


class OutlineSerializer(serializers.Serializer[Any]):
    view = SquareSerializer(write_only=True)
    clicks = BoundedList(
        child=ClickSerializer(),
        max_length=MAX_CLICKS,
        default=list,
        write_only=True,
        error_messages={
            "max_length": "An outline takes at most {max_length} clicks. Keep it, and reshape it."
        },
    )
    box = BoundedList(
        child=PlaceSerializer(),
        min_length=2,
        max_length=2,
        default=None,
        allow_null=True,
        write_only=True,
        help_text="Opposite corners of a box that is upright in the view.",
    )
    geometry = serializers.JSONField(read_only=True, allow_null=True, help_text="Null if nothing was found.")
    origin = serializers.CharField(read_only=True)


class PredictedRegionSerializer(serializers.Serializer[Any]):
    layer = serializers.CharField(
        max_length=200, write_only=True, help_text="The overlay's name in its `dzi_url`, without `.dzi`."
    )
    at = PlaceSerializer(write_only=True)
    label = serializers.UUIDField(read_only=True)  # type: ignore[assignment]
    geometry = serializers.JSONField(read_only=True)
    origin = serializers.CharField(read_only=True)
    cut = serializers.BooleanField(read_only=True, help_text="The region is too large, and this is a part.")


def _prepared(slide: Slide) -> str:
    if not slide.ready:
        raise UserError("The slide is still being prepared. Try again in a moment.")
    return str(slide.pk)


class OutlineViewApi(GuardedApi):
    model = Slide
    actions = {"POST": Action.ANNOTATE}

    @extend_schema(request=OutlineViewSerializer, responses=OutlineViewSerializer)
    def post(self, request: Request, slide: Slide) -> Response:
        """Encode a view ahead, so that outlines in it are quick."""
        view = validated(OutlineViewSerializer, request.data)["view"]
        return Response(
            {"ready": services.encode_view.ask(slide=_prepared(slide), view=view, user=self.user.pk)}
        )


class OutlineApi(GuardedApi):
    model = Slide
    actions = {"POST": Action.ANNOTATE}

    @extend_schema(request=OutlineSerializer, responses=OutlineSerializer)
    def post(self, request: Request, slide: Slide) -> Response:
        """The outline of what was clicked or boxed. Nothing is stored."""
        asked = validated(OutlineSerializer, request.data)
        clicks, box = asked["clicks"], asked["box"] and [[each["x"], each["y"]] for each in asked["box"]]
        if not box and not any(click["inside"] for click in clicks):
            raise UserError("Click inside the structure, or drag a box round it.")
        geometry = services.outline.ask(slide=_prepared(slide), view=asked["view"], clicks=clicks, box=box)
        return Response({"geometry": geometry, "origin": ORIGIN})


class PredictedRegionApi(GuardedApi):
    model = Slide
    actions = {"POST": Action.VIEW_PREDICTION}

    @extend_schema(request=PredictedRegionSerializer, responses=PredictedRegionSerializer)
    def post(self, request: Request, slide: Slide) -> Response:
        """The connected region of a prediction at a place. Nothing is stored."""
        asked = validated(PredictedRegionSerializer, request.data)
        return Response(predicted_region(slide, asked["layer"], **asked["at"]))
