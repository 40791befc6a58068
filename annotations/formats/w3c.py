"""W3C Web Annotations with fragment, SVG and point selectors, as Annotorious and IIIF viewers write them."""

import re
from collections.abc import Iterator
from functools import reduce
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import shapely
import svgelements
from defusedxml.ElementTree import ParseError, fromstring
from shapely.geometry.base import BaseGeometry

from annotations.formats import outlines
from annotations.formats.contents import Contents, Feature, Frame, joined
from annotations.geometry import valid
from workspace.errors import UserError

CURVE_STEPS = 48
SVG_SHAPES = {
    "path": svgelements.Path,
    "polygon": svgelements.Polygon,
    "polyline": svgelements.Polyline,
    "rect": svgelements.Rect,
    "circle": svgelements.Circle,
    "ellipse": svgelements.Ellipse,
    "line": svgelements.SimpleLine,
}


def recognises(item: dict[str, Any]) -> bool:
    return "target" in item or item.get("type") in ("AnnotationPage", "AnnotationCollection")


def read(items: list[Any], slide: Frame) -> Contents:
    contents = Contents("W3C Web Annotation")
    for annotation in _annotations(items):
        with contents.shape():
            bodies = _listed(annotation.get("body")) + _listed(annotation.get("bodies"))
            texts = [body for body in bodies if isinstance(body, dict) and body.get("value")]
            tags = [b["value"] for b in texts if {"tagging", "classifying"} & {*_listed(b.get("purpose"))}]
            label = str(tags[0]) if tags else ""
            others = [text["value"] for text in texts if text["value"] != label]
            geometry = _together([_selected(target, slide) for target in _listed(annotation["target"])])
            contents.add(Feature(geometry, label, joined(annotation.get("bodyValue"), *others)))
    return contents


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _annotations(items: list[Any]) -> Iterator[Any]:
    for item in items:
        if isinstance(item, dict) and item.get("type") in ("AnnotationPage", "AnnotationCollection"):
            pages = [page for page in (item.get("first"), item.get("next")) if page]
            yield from _annotations(_listed(item.get("items")) + pages)
        else:
            yield item


def _selected(target: Any, slide: Frame) -> BaseGeometry:
    """Several selectors describe one region, so the most exact is taken."""
    if isinstance(target, str):
        return _fragment(target, slide)
    selectors = {selector["type"]: selector for selector in _listed(target.get("selector"))}
    if "SvgSelector" in selectors:
        try:
            return _together(list(_drawn(fromstring(selectors["SvgSelector"]["value"]), "")))
        except (ParseError, RecursionError):
            raise UserError("Its SVG is not valid XML.") from None
    if point := selectors.get("PointSelector"):
        return outlines.dots([(point["x"], point["y"])])
    return _fragment(selectors.get("FragmentSelector", {}).get("value", target.get("id", "")), slide)


def _fragment(text: str, slide: Frame) -> BaseGeometry:
    if not (match := re.search(r"xywh=(?:(pixel|percent):)?([^&]+)", text)):
        raise UserError("It selects no region of the image.")
    x, y, width, height = map(float, match[2].split(","))
    if match[1] == "percent":
        x, y, width, height = np.array([x, y, width, height]) * np.tile([slide.width, slide.height], 2) / 100
    return shapely.box(x, y, x + width, y + height) if width or height else outlines.dots([(x, y)])


def _drawn(element: Element, transform: str) -> Iterator[BaseGeometry]:
    transform = f"{transform} {element.get('transform', '')}"
    if shape := SVG_SHAPES.get(element.tag.rpartition("}")[2]):
        path = abs(svgelements.Path(shape({**element.attrib, "transform": transform})))
        parts = [_traced(list(part)) for part in path.as_subpaths()]
        areas = [valid(part) for part in parts if part.geom_type == "Polygon"]
        # An outline inside another of the same path is a hole.
        yield from [reduce(shapely.symmetric_difference, areas)] if areas else []
        yield from (part for part in parts if part.geom_type != "Polygon")
    for child in element:
        yield from _drawn(child, transform)


def _traced(segments: list[Any]) -> BaseGeometry:
    points: list[Any] = []
    for segment in segments:
        if isinstance(segment, svgelements.Curve):
            points.extend(segment.npoint(np.linspace(0, 1, CURVE_STEPS + 1)[1:]))
        else:
            points.append((segment.end.x, segment.end.y))
    return outlines.polygon(points) if isinstance(segments[-1], svgelements.Close) else outlines.line(points)


def _together(parts: list[BaseGeometry]) -> BaseGeometry:
    if len(parts) == 1:
        return parts[0]
    whole = shapely.union_all([valid(part) for part in parts])
    if whole.geom_type == "GeometryCollection":
        raise UserError("It draws nothing, or mixes areas with lines.")
    return whole
