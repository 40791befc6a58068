"""Sedeen's session XML."""

import re
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element

from annotations.formats import colours, outlines
from annotations.formats.contents import Contents, Feature, Frame, joined
from annotations.formats.xml_stream import elements
from workspace.errors import UserError


def read(path: Path) -> Contents:
    contents, images = Contents("Sedeen XML"), 0
    for element in elements(path, "graphic", "dimensions", "pixel-size", "image"):
        if element.tag == "image":
            images += 1
        elif element.tag == "graphic":
            with contents.shape():
                if images:
                    raise UserError("It belongs to another image of the session than the first.")
                contents.add(_graphic(element))
        elif not images:
            with suppress(ValueError):
                x, y = _pair(element)
                if element.tag == "dimensions" and 1 <= x < 1e9 and 1 <= y < 1e9:
                    contents.frame = Frame(int(x), int(y), (0, 0, int(x), int(y)))
                elif element.get("units") == "um" and 0 < x < 1000 and 0 < y < 1000:
                    contents.mpp = (x, y)
    return contents


def _pair(element: Element) -> tuple[float, float]:
    x, y = (element.text or "").split(",")
    return float(x), float(y)


def _graphic(graphic: Element) -> Feature:
    kind, name, pen = graphic.get("type"), graphic.get("name", ""), graphic.find("pen")
    name = "" if re.fullmatch(r"Region \d+", name) else name
    points = [_pair(point) for point in graphic.iter("point")]
    if kind in ("ruler", "arrow"):
        return Feature(outlines.line(points), note=joined(name, graphic.get("description")), kind=kind)
    if kind == "text":
        # An arrow is what carries a note here. This one crosses the text's box.
        x, y, width, height = outlines.around(points)
        across = outlines.line([(x - width / 2, y - height / 2), (x + width / 2, y + height / 2)])
        return Feature(across, note=joined(name, graphic.get("description")), kind="arrow")
    if kind == "ellipse":
        geometry = outlines.ellipse(*outlines.around(points))
    elif kind in ("polygon", "rectangle"):
        geometry = outlines.polygon(points)
    elif kind in ("polyline", "point"):
        geometry = outlines.line(points) if kind == "polyline" else outlines.dots(points)
    else:
        raise UserError(f"Sedeen's shapes of the type “{kind}” cannot be read.")
    colour = colours.from_css(None if pen is None else pen.get("color"))
    return Feature(
        geometry, name, graphic.get("description", ""), colour=colour, group=f"Pen {colour}".strip()
    )
