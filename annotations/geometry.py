"""Turning GeoJSON from any source into a valid geometry."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from workspace.errors import UserError

TYPES = ("Point", "MultiPoint", "LineString", "MultiLineString", "Polygon", "MultiPolygon")
MAX_VERTICES = 1_000_000
MAX_COORDINATE = 1e8


def read_geometry(geojson: Any) -> BaseGeometry:
    """Repair what can be repaired, such as an open ring or a bow-tie, which keeps both its lobes."""
    if not isinstance(geojson, dict) or geojson.get("type") not in TYPES:
        raise UserError("The geometry must be a GeoJSON point, line or polygon.")
    try:
        geometry = shapely.force_2d(shapely.geometry.shape(geojson))
    except (shapely.errors.ShapelyError, ValueError, TypeError, LookupError, OverflowError):
        raise UserError(f"The coordinates do not form a {geojson['type']}.") from None
    vertices = shapely.get_coordinates(geometry)
    if len(vertices) > MAX_VERTICES:
        raise UserError(f"A shape can have at most {MAX_VERTICES:,} vertices.")
    if not (np.abs(vertices) < MAX_COORDINATE).all():
        raise UserError("A coordinate is not a number, or is far outside any slide.")
    geometry = valid(geometry)
    if geometry.is_empty:
        raise UserError("The shape is empty: it has no area or length.")
    return geometry


def valid(geometry: BaseGeometry) -> BaseGeometry:
    if geometry.is_valid:
        return geometry
    repaired = shapely.make_valid(geometry, method="structure", keep_collapsed=False)
    # Where an outline runs back over itself, GEOS can leave two parts that share an edge.
    return repaired if repaired.is_valid else shapely.union_all(shapely.get_parts(repaired))


def write_geometry(geometry: BaseGeometry) -> dict[str, Any]:
    geojson: dict[str, Any] = json.loads(shapely.to_geojson(geometry))
    return geojson


def count_and_area(geojsons: Iterable[dict[str, Any]]) -> tuple[int, float]:
    """How many valid geometries there are, with each point counted, and the area that they cover together."""
    count, areas = 0, []
    for geojson in geojsons:
        count += len(geojson["coordinates"]) if geojson["type"] == "MultiPoint" else 1
        if geojson["type"].endswith("Polygon"):
            areas.append(shapely.geometry.shape(geojson))
    # Most marks touch no other, and this union leaves those alone.
    return count, float(shapely.disjoint_subset_union_all(areas).area)
