"""Geometries from the numbers in files, and back, quickly enough for a million of them."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from annotations.geometry import TYPES
from workspace.errors import UserError

Vertices = NDArray[np.float64]

ELLIPSE_SIDES = 96
BATCH_SIZE = 5000


def as_array(geometries: Sequence[BaseGeometry]) -> Any:
    return np.fromiter(geometries, object, len(geometries))


def vertices(points: Any) -> Vertices:
    """Rows of x and y. A third coordinate is the focal plane, which slides here do not have."""
    array = np.asarray(points, float)
    if not array.size:
        raise UserError("It has no vertices.")
    if array.shape[1] < 2:
        raise ValueError("A vertex needs x and y.")
    return array[:, :2]


def polygon(shell: Any, *holes: Any) -> BaseGeometry:
    shell = vertices(shell)
    if len(shell) < 3:
        raise UserError("It has no area or length.")
    rings: Any = [shapely.linearrings(vertices(hole)) for hole in holes]
    result: BaseGeometry = shapely.polygons(shell, rings or None)
    return result


def line(points: Any) -> BaseGeometry:
    return shapely.LineString(vertices(points))


def dots(points: Any) -> BaseGeometry:
    points = vertices(points)
    return shapely.Point(points[0]) if len(points) == 1 else shapely.MultiPoint(points)


def rectangle(x: float, y: float, width: float, height: float, radians: float = 0) -> BaseGeometry:
    """Around the centre (x, y), turned clockwise on the screen."""
    return _placed(np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]]), x, y, width, height, radians)


def ellipse(x: float, y: float, width: float, height: float, radians: float = 0) -> BaseGeometry:
    """A polygon with the ellipse's area: its vertices lie a little outside the curve."""
    step = math.tau / ELLIPSE_SIDES
    angles = np.arange(ELLIPSE_SIDES) * step
    unit = np.column_stack([np.cos(angles), np.sin(angles)]) * math.sqrt(step / math.sin(step))
    return _placed(unit, x, y, width, height, radians)


def around(points: Any) -> tuple[float, float, float, float]:
    """The centre, width and height of the box that holds the points."""
    low, high = vertices(points).min(axis=0), vertices(points).max(axis=0)
    return (*(low + high) / 2, *(high - low))


def _placed(unit: Vertices, x: float, y: float, width: float, height: float, radians: float) -> BaseGeometry:
    cos, sin = math.cos(radians), math.sin(radians)
    return polygon((unit * [width / 2, height / 2]) @ [[cos, sin], [-sin, cos]] + [x, y])


def from_geojson(geojson: Any) -> BaseGeometry:
    """Not yet valid. An open ring is closed."""
    if not isinstance(geojson, dict) or geojson.get("type") not in TYPES:
        raise UserError("Its geometry is not a GeoJSON point, line or polygon.")
    if geojson["type"] == "Polygon":
        return polygon(*geojson["coordinates"])
    return shapely.force_2d(shapely.geometry.shape(geojson))


def to_geojson(geometries: Any) -> list[dict[str, Any]]:
    """Simple polygons keep their vertices as arrays, which orjson writes twenty times as fast as lists."""
    simple = (shapely.get_type_id(geometries) == 3) & (shapely.get_num_interior_rings(geometries) == 0)
    points = shapely.get_coordinates(geometries)
    ends = np.cumsum(shapely.get_num_coordinates(geometries)).tolist()
    return [
        {"type": "Polygon", "coordinates": [points[start:end]]} if plain else shapely.geometry.mapping(each)
        for each, plain, start, end in zip(geometries, simple, [0, *ends], ends, strict=False)
    ]


def moved(geometries: Any, move: Callable[[Vertices], Vertices]) -> Any:
    return shapely.transform(geometries, move)


def signatures(geometries: Any) -> list[bytes]:
    """Equal for the same outline, whichever vertex it starts at, and after a trip through any format."""
    # A shear tells mirror images apart, and its odd factors keep round numbers off the rounding steps.
    sheared = moved(geometries, lambda points: points @ [[1, 0.2718282], [0.3141593, 1]])
    measures = np.column_stack(
        [
            shapely.bounds(sheared),
            shapely.bounds(shapely.centroid(sheared))[:, :2],
            np.sqrt(shapely.area(sheared)),
            shapely.length(sheared),
        ]
    )
    return [row.tobytes() for row in np.floor(measures * 1000 + 0.1234567).astype(np.int64)]
