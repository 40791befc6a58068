"""A slide's slices of tissue, and corrections to them."""

from typing import Any

import numpy as np
import shapely
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from slides import corrections, slice_geometry
from slides.models import Slice, Slide
from slides.preparation import require_ready
from slides.reading import open_slide
from slides.tissue import find_slices
from workspace.access import Action
from workspace.api import validated
from workspace.errors import UserError
from workspace.guards import GuardedApi

MAX_POINTS = 2000
MAX_COORDINATE = 1e8


class SliceSerializer(serializers.ModelSerializer[Slice]):
    area_mm2 = serializers.SerializerMethodField(help_text="Null on an uncalibrated slide.")
    centre = serializers.SerializerMethodField(help_text="A point on the tissue.")

    class Meta:
        model = Slice
        fields = ["number", "geometry", "area_mm2", "centre"]

    def get_area_mm2(self, piece: Slice) -> float | None:
        mpp = piece.slide.mpp
        return piece.outline.area * mpp[0] * mpp[1] / 1e6 if mpp else None

    def get_centre(self, piece: Slice) -> list[float]:
        largest = max(shapely.get_parts(piece.outline), key=lambda part: part.area)
        return list(largest.representative_point().coords[0])


class SlicesSerializer(serializers.Serializer[Slide]):
    version = serializers.IntegerField(source="slices_version", help_text="0 until they are corrected.")
    slices = SliceSerializer(many=True)


class CorrectionSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField(help_text="The version that you are correcting.")
    action = serializers.ChoiceField(["add", "remove", "split", "merge", "delete", "find", "undo"])
    points = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2),
        min_length=2,
        max_length=MAX_POINTS,
        default=list,
        help_text="The loop to add or remove, or the line to split along.",
    )
    numbers = serializers.ListField(
        child=serializers.IntegerField(),
        max_length=corrections.MAX_SLICES,
        default=list,
        help_text="The slices to merge or delete.",
    )

    def validate_points(self, points: list[list[float]]) -> list[list[float]]:
        if not (np.abs(points) < MAX_COORDINATE).all():
            raise UserError("A coordinate is not a number, or is far outside any slide.")
        return points


def _corrected(slide: Slide, action: str, points: Any, numbers: list[int]) -> slice_geometry.Slices:
    slices = corrections.outlines_of(slide)
    x, y, width, height = slide.bounds
    match action:
        case "add":
            return slice_geometry.add(slices, points, shapely.box(x, y, x + width, y + height))
        case "remove":
            return slice_geometry.remove(slices, points)
        case "split":
            return slice_geometry.split(slices, points)
        case "merge":
            return slice_geometry.merge(slices, numbers)
        case "delete":
            return slice_geometry.delete(slices, numbers)
    with open_slide(slide.image_path) as reader:
        return find_slices(reader, slide.mpp)


class SlicesApi(GuardedApi):
    model = Slide
    actions = {"GET": Action.VIEW_FINDINGS, "POST": Action.ANNOTATE}

    @extend_schema(responses=SlicesSerializer)
    def get(self, request: Request, slide: Slide) -> Response:
        """The numbered pieces of tissue, which are all that a prediction covers."""
        return Response(SlicesSerializer(slide).data)

    @extend_schema(request=CorrectionSerializer, responses=SlicesSerializer)
    def post(self, request: Request, slide: Slide) -> Response:
        """Correct the slices, find them afresh, or undo the last correction. A stale version gets 409."""
        data = validated(CorrectionSerializer, request.data)
        require_ready(slide)
        try:
            if data.pop("version") != slide.slices_version:
                raise corrections.SlicesChanged
            if data["action"] == "undo":
                corrections.undo(slide)
            else:
                corrections.correct(slide, _corrected(slide, **data), self.user)
        except corrections.SlicesChanged as error:
            return Response({"detail": str(error)}, status=409)
        return Response(SlicesSerializer(slide).data)
