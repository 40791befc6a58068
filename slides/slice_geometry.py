"""Corrections to a slide's slices. Each returns valid slices that do not overlap, and keeps their order."""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

import shapely
from shapely import MultiPolygon, Polygon
from shapely.geometry.base import BaseGeometry
from shapely.ops import split as split_geometry

from workspace.errors import UserError

Slices = list[MultiPolygon]
Points = Sequence[Sequence[float]]

# In pixels. Cutting leaves slivers smaller than this.
_LEAST_AREA = 1
# Pairs of segments whose boxes overlap. A line drawn freehand has about three for each of its points.
_MAX_TANGLE = 40_000


def add(slices: Slices, loop: Points, scanned: Polygon) -> Slices:
    """The area joins the slice that it overlaps most. On bare glass, it is a new slice."""
    drawn = _enclosed(loop) & scanned
    gained = _areas([drawn - shapely.union_all(slices)])
    if gained.is_empty:
        raise UserError("That adds nothing. Draw round tissue that lies outside the slices.")
    overlaps = [(piece & drawn).area for piece in slices]
    if not any(overlaps):
        return [*slices, gained]
    host = overlaps.index(max(overlaps))
    others = shapely.union_all(slices[:host] + slices[host + 1 :])
    return [*slices[:host], _areas([slices[host] | (drawn - others)]), *slices[host + 1 :]]


def remove(slices: Slices, loop: Points) -> Slices:
    drawn = _enclosed(loop)
    if not any(piece.intersects(drawn) for piece in slices):
        raise UserError("That removes nothing. Draw round a part of a slice.")
    return [rest for piece in slices if not (rest := _areas([piece - drawn])).is_empty]


def split(slices: Slices, line: Points) -> Slices:
    _refuse_tangle(line)
    cut = shapely.LineString(line)
    pieces = [part for piece in slices for part in _divided(piece, cut)]
    if len(pieces) == len(slices):
        raise UserError("The line divides no slice. Start and end it on the glass, on either side of one.")
    return pieces


def merge(slices: Slices, numbers: Collection[int]) -> Slices:
    """Numbers count from 1. The merged slice takes the lowest."""
    rest = delete(slices, numbers)
    if len(set(numbers)) < 2:
        raise UserError("Choose at least two slices to merge.")
    rest.insert(min(numbers) - 1, _areas([shapely.union_all([slices[number - 1] for number in numbers])]))
    return rest


def delete(slices: Slices, numbers: Collection[int]) -> Slices:
    if not numbers or not all(1 <= number <= len(slices) for number in numbers):
        raise UserError("Choose slices by the numbers that they have on the slide.")
    return [piece for number, piece in enumerate(slices, 1) if number not in numbers]


def _refuse_tangle(points: Points) -> None:
    """Each crossing makes another piece, and a dense scribble would take minutes to take apart."""
    segments = [shapely.LineString(ends) for ends in pairwise(points)]
    if segments and shapely.STRtree(segments).query(segments).shape[1] > _MAX_TANGLE:
        raise UserError("The line crosses itself too often. Draw one plain line or loop.")


def _enclosed(loop: Points) -> MultiPolygon:
    """A loop that crosses itself keeps all its lobes."""
    _refuse_tangle(loop)
    ring = Polygon(loop) if len(loop) > 2 else Polygon()
    area = _areas([shapely.make_valid(ring, method="structure", keep_collapsed=False)])
    if area.is_empty:
        raise UserError("That encloses nothing. Hold the button down, and draw a loop round the area.")
    return area


def _divided(piece: MultiPolygon, cut: shapely.LineString) -> Slices:
    if not cut.length:
        return [piece]
    # Cutting the hull also parts fragments between which the line runs on bare glass.
    sides = [_areas([piece & face]) for face in split_geometry(piece.convex_hull, cut).geoms]
    sides = [side for side in sides if not side.is_empty]
    if len(sides) < 2:
        sides = _divided_inside_hull(piece, cut)
    return sorted(sides, key=lambda side: side.centroid.x + side.centroid.y) if len(sides) > 1 else [piece]


def _divided_inside_hull(piece: MultiPolygon, cut: shapely.LineString) -> Slices:
    """A line through a curled slice can end in its hollow. Uncut fragments join the nearest side."""
    fragments = [_areas(split_geometry(fragment, cut).geoms).geoms for fragment in piece.geoms]
    sides = [[part] for parts in fragments if len(parts) > 1 for part in parts]
    for parts in fragments:
        if sides and len(parts) == 1:
            min(sides, key=lambda side: side[0].distance(parts[0])).append(parts[0])
    return [_areas([shapely.union_all(side)]) for side in sides]


def _areas(geometries: Iterable[BaseGeometry]) -> MultiPolygon:
    parts = shapely.get_parts(list(geometries))
    return MultiPolygon([part for part in parts if isinstance(part, Polygon) and part.area >= _LEAST_AREA])
