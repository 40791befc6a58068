"""The measurements table: a row for each shape."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import shapely
from shapely.geometry.base import BaseGeometry

from annotations.formats.contents import Feature, Frame
from annotations.formats.outlines import as_array, moved
from annotations.skin.breslow import measure_thickness
from workspace.errors import UserError

COLUMNS = [
    *("case", "slide", "shape", "kind", "label", "geometry", "author", "note"),
    *(
        "area_um2",
        "length_um",
        "perimeter_um",
        "points",
        "area_px",
        "length_px",
        "centre_x_px",
        "centre_y_px",
    ),
    *("details", "slide_id", "slide_width_px", "slide_height_px", "mpp_x", "mpp_y", "synthetic"),
]


def as_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text[:1] in ("\t", "\r") else text


def _depth(breslow: Feature, frame: Frame) -> BaseGeometry | None:
    """The line whose length is the thickness, without the traced surface. None if it cannot be read."""
    along_x, along_y = frame.mpp or (1, 1)
    try:
        thickness = measure_thickness(breslow.geometry, breslow.details or {}, (along_x, along_y))
    except UserError:
        return None
    return shapely.get_geometry(thickness.drawing, 1)


def rows(features: Sequence[Feature], frame: Frame) -> Iterator[dict[str, Any]]:
    """A measure is empty where it does not apply, and so are microns on a slide without a scale."""
    lines = {each.id: _depth(each, frame) for each in features if each.kind == "breslow"}
    in_pixels = as_array([lines.get(each.id) or each.geometry for each in features])
    in_microns = moved(in_pixels, lambda points: points * (frame.mpp or 1))
    measures = zip(
        shapely.get_dimensions(in_pixels).tolist(),
        shapely.get_num_geometries(in_pixels).tolist(),
        shapely.get_coordinates(shapely.centroid(in_pixels)).round(2).tolist(),
        *(
            size(each).round(3).tolist()
            for each in (in_pixels, in_microns)
            for size in (shapely.area, shapely.length)
        ),
        strict=True,
    )
    mpp_x, mpp_y = frame.mpp or ("", "")
    slide = {"slide_width_px": frame.width, "slide_height_px": frame.height, "mpp_x": mpp_x, "mpp_y": mpp_y}
    for feature, (dimensions, parts, (x, y), area_px, length_px, area, length) in zip(
        features, measures, strict=True
    ):
        sizes = [{"points": parts}, {"length_px": length_px}, {"area_px": area_px}][dimensions]
        if frame.mpp and dimensions:
            sizes |= {"length_um": length} if dimensions == 1 else {"area_um2": area, "perimeter_um": length}
        if feature.id in lines and not lines[feature.id]:
            sizes = {}
        yield {
            "shape": feature.id,
            "kind": feature.kind,
            "label": as_text(feature.label),
            "geometry": ("point", "line", "area")[dimensions],
            "author": as_text(feature.author),
            "note": as_text(feature.note),
            "centre_x_px": x,
            "centre_y_px": y,
            "details": json.dumps(feature.details, ensure_ascii=False) if feature.details else "",
            **sizes,
            **slide,
        }
