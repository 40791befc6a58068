"""HistomicsUI's annotation documents: bare, or wrapped as its server sends them."""

from typing import Any

from shapely.geometry.base import BaseGeometry

from annotations.formats import colours, outlines
from annotations.formats.contents import Contents, Feature, joined
from workspace.errors import UserError


def recognises(item: dict[str, Any]) -> bool:
    return "elements" in item or isinstance(item.get("annotation"), dict)


def read(items: list[Any]) -> Contents:
    contents = Contents("HistomicsUI JSON")
    for place, item in enumerate(items, 1):
        document = item.get("annotation", item) if isinstance(item, dict) else None
        if not isinstance(document, dict) or not isinstance(document.get("elements"), list):
            raise UserError(f"Annotation {place} of the file has no list of elements. Download it in full.")
        for element in document["elements"]:
            with contents.shape():
                contents.add(_feature(element, joined(document.get("name"))))
    return contents


def _feature(element: dict[str, Any], document_name: str) -> Feature:
    text = joined((element.get("label") or {}).get("value"))
    if element["type"] == "arrow":
        # The head comes first.
        return Feature(outlines.line(element["points"][::-1]), note=text, kind="arrow")
    group = joined(element.get("group"))
    label = (group if group != "default" else "") or text or document_name
    colour = colours.from_css(element.get("lineColor"))
    return Feature(_geometry(element), label, "" if text == label else text, colour=colour)


def _geometry(element: dict[str, Any]) -> BaseGeometry:
    kind = element["type"]
    if kind == "polyline":
        if element.get("closed"):
            return outlines.polygon(element["points"], *element.get("holes", ()))
        return outlines.line(element["points"])
    if kind not in ("point", "circle", "ellipse", "rectangle", "rectanglegrid"):
        raise UserError(f"It is a “{kind}” element, which has no outline.")
    x, y = map(float, element["center"][:2])
    if kind == "point":
        return outlines.dots([(x, y)])
    if kind == "circle":
        return outlines.ellipse(x, y, 2 * float(element["radius"]), 2 * float(element["radius"]))
    build = outlines.ellipse if kind == "ellipse" else outlines.rectangle
    return build(x, y, float(element["width"]), float(element["height"]), float(element.get("rotation", 0)))
