"""The demo's measurements, placed from what a synthetic slide is known to show."""

from typing import Any
from uuid import uuid4

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import LineString, MultiLineString, Point
from shapely.geometry.base import BaseGeometry

from annotations.geometry import write_geometry
from annotations.models import Shape
from annotations.skin.breslow import measure_thickness
from slides.models import Slide
from slides.synthetic import Truth

NOTE = "Simulated from the synthetic slide's truth."
_TRACE_UM = 550
_STEP_UM = 20


def measurement_shapes(slide: Slide, truth: Truth) -> list[Shape]:
    """Breslow thickness, the margins of the invasive tumour, and mitoses. None but for a melanoma."""
    if truth.breslow_mm is None:
        return []

    def shape(geometry: BaseGeometry, **fields: Any) -> Shape:
        return Shape(uid=uuid4(), geometry=write_geometry(geometry), note=NOTE, **fields)

    breslow = breslow_geometry(truth)
    shapes = [shape(breslow, kind=Shape.Kind.BRESLOW)]
    foot, cell = shapely.get_coordinates(breslow)[-2:]
    down = (cell - foot) / np.hypot(*(cell - foot))
    outline = min(truth.slices, key=Point(cell).distance)
    edge = shapely.get_coordinates(outline.exterior.segmentize(_STEP_UM / truth.mpp))
    edge = edge[~shapely.dwithin(truth.regions["COR"], shapely.points(edge), _STEP_UM / truth.mpp)]
    # The deep margin is the edge that lies below the tumour's deepest cell, and the rest is peripheral.
    below = (edge - cell) @ down > 0
    for margin, points in (("deep", edge[below]), ("peripheral", edge[~below])):
        gap = shapely.shortest_line(truth.regions["DMN-M"] & outline, shapely.multipoints(points))
        shapes.append(shape(gap, kind=Shape.Kind.MARGIN, details={"margin": margin, "disease": "invasive"}))
    mitosis = slide.project.labels.get(code="MIT")
    points = np.asarray(shapely.points(truth.mitoses))
    return shapes + [shape(one, label=mitosis) for one in points[truth.regions["DMN-M"].contains(points)]]


def breslow_geometry(truth: Truth) -> BaseGeometry:
    """A trace of the granular layer's top, over the invasive cell that lies furthest below it."""
    corneum, step = truth.regions["COR"], _STEP_UM / truth.mpp
    edge = _vertices(truth.regions["EP"].segmentize(step))
    top = edge[shapely.dwithin(corneum, edge, 0.5 / truth.mpp)]
    found = []
    for outline in truth.slices:
        surface = shapely.multipoints(top[shapely.dwithin(outline, top, step)])
        cells = _vertices(truth.regions["DMN-M"] & outline)
        if len(cells):
            depths = shapely.distance(surface, cells)
            found.append((depths.max(), surface, cells[depths.argmax()]))
    _, surface, deepest = max(found, key=lambda one: one[0])
    foot, cell = shapely.get_coordinates(shapely.shortest_line(surface, deepest))
    near = shapely.get_coordinates(surface & Point(foot).buffer(_TRACE_UM / truth.mpp))
    across = (cell - foot)[::-1] * (1, -1)
    trace = LineString(near[(near @ across).argsort()]).simplify(1 / truth.mpp)
    drawn = MultiLineString([trace.coords, [foot, cell]])
    return measure_thickness(drawn, {}, (truth.mpp, truth.mpp)).drawing


def _vertices(geometry: BaseGeometry) -> NDArray[np.object_]:
    return np.asarray(shapely.points(shapely.get_coordinates(geometry)))
