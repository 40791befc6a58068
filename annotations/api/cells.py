import math
from typing import Any

from django.http import Http404, HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import cell_file
from annotations.cells import Cell, announce, save_cell_set
from annotations.models import CellSet
from slides.models import Slide
from workspace import access
from workspace.access import Action
from workspace.api import validated
from workspace.guards import GuardedApi

MAX_PAGE = 10_000
MAX_POSTED_CELLS = 100_000
FAR = 2**31
# Vary keeps one user's cells from the next one to sign in on the same browser.
KEEP = {"Cache-Control": "private, max-age=3600", "Vary": "Cookie, Authorization"}


class CellSerializer(serializers.Serializer[Any]):
    x = serializers.FloatField(min_value=0, max_value=FAR)
    y = serializers.FloatField(min_value=0, max_value=FAR)
    kind = serializers.CharField(max_length=100, help_text="The name of its class.")
    radius = serializers.FloatField(min_value=0, max_value=FAR, allow_null=True, default=None)
    score = serializers.FloatField(min_value=-FAR, max_value=FAR, allow_null=True, default=None)


class CellClassSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    colour = serializers.CharField()
    count = serializers.IntegerField()


class CellSetSerializer(serializers.ModelSerializer[CellSet]):
    classes = CellClassSerializer(many=True, read_only=True)
    cells = serializers.ListField(child=CellSerializer(), max_length=MAX_POSTED_CELLS, write_only=True)
    colours = serializers.DictField(
        child=serializers.CharField(), default=dict, write_only=True, help_text="#rrggbb by class."
    )

    class Meta:
        model = CellSet
        fields = ["id", "name", "source", "synthetic", "classes", "mean_radius", "cells", "colours"]
        read_only_fields = ["mean_radius"]


class CellQuerySerializer(serializers.Serializer[Any]):
    left = serializers.IntegerField(default=0, min_value=-FAR, max_value=FAR)
    top = serializers.IntegerField(default=0, min_value=-FAR, max_value=FAR)
    right = serializers.IntegerField(default=FAR, min_value=-FAR, max_value=FAR)
    bottom = serializers.IntegerField(default=FAR, min_value=-FAR, max_value=FAR)
    offset = serializers.IntegerField(default=0, min_value=0, max_value=FAR)
    limit = serializers.IntegerField(default=1000, min_value=1, max_value=MAX_PAGE)


class CellPageSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField(help_text="All the cells in the box.")
    results = CellSerializer(many=True)


class CellSetsApi(GuardedApi):
    model = Slide
    actions = {"GET": Action.VIEW_PREDICTION, "POST": Action.ANNOTATE}

    @extend_schema(responses=CellSetSerializer(many=True))
    def get(self, request: Request, slide: Slide) -> Response:
        """The slide's sets of cells, newest first."""
        return Response(CellSetSerializer(slide.cell_sets.all(), many=True).data)

    @extend_schema(request=CellSetSerializer, responses={201: CellSetSerializer})
    def post(self, request: Request, slide: Slide) -> Response:
        """Add a set of cells that a program found. It trains no model."""
        data = validated(CellSetSerializer, request.data)
        cells = (Cell(**cell) for cell in data.pop("cells"))
        cell_set = save_cell_set(slide, cells, author=self.user, **data)
        return Response(CellSetSerializer(cell_set).data, status=201)


class SeenCellSetApi(GuardedApi):
    model = CellSet

    def require_seen(self, cell_set: CellSet) -> None:
        # Vetoes, such as that of independent reading, are written for slides.
        access.require(self.user, Action.VIEW_PREDICTION, cell_set.slide)


class CellSetApi(SeenCellSetApi):
    actions = {"GET": Action.VIEW_PREDICTION, "DELETE": Action.ANNOTATE}

    @extend_schema(parameters=[CellQuerySerializer], responses=CellPageSerializer)
    def get(self, request: Request, cell_set: CellSet) -> Response:
        """A page of the set's cells, within a box if you give one."""
        self.require_seen(cell_set)
        box = validated(CellQuerySerializer, request.query_params)
        start, count, results = box.pop("offset"), 0, []
        end = start + box.pop("limit")
        for part in cell_file.read_cells(cell_set.path, **box):
            for x, y, kind, radius, score in part[max(start - count, 0) : max(end - count, 0)].tolist():
                numbers = {"x": x, "y": y, "radius": radius, "score": score}
                # Seven digits are all that the file keeps.
                plain = {name: None if math.isnan(n) else float(f"{n:.7g}") for name, n in numbers.items()}
                results.append({**plain, "kind": cell_set.classes[kind]["name"]})
            count += len(part)
        return Response({"count": count, "results": results})

    @extend_schema(responses={204: None})
    def delete(self, request: Request, cell_set: CellSet) -> Response:
        """Delete the set for good. Only an admin can delete one that a colleague brought."""
        self.require_seen(cell_set)
        if cell_set.author_id not in (None, self.user.pk):
            access.require(self.user, Action.MANAGE, cell_set)
        cell_set.delete()
        announce(cell_set)
        return Response(status=204)


class CellDotsApi(SeenCellSetApi):
    actions = {"GET": Action.VIEW_PREDICTION}

    @extend_schema(responses={(200, "application/octet-stream"): bytes})
    def get(self, request: Request, cell_set: CellSet, level: int, column: int, row: int) -> HttpResponse:
        """One square of the set as the viewer draws it, in records of eight bytes."""
        self.require_seen(cell_set)
        if max(level, column, row) > FAR:
            raise Http404
        dots = cell_file.read_dots(cell_set.path, level, column, row)
        return HttpResponse(dots.tobytes(), "application/octet-stream", headers=KEEP)
