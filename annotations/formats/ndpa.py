"""Hamamatsu's NDPA, in nanometres from the centre of the glass slide."""

from pathlib import Path
from xml.etree.ElementTree import Element

from annotations.formats import colours, outlines
from annotations.formats.contents import Contents, Feature, joined
from annotations.formats.xml_stream import elements, number
from workspace.errors import UserError

NM_PER_UM = 1000


def read(path: Path) -> Contents:
    """The features are in microns from that centre, and `placing` turns them into pixels."""
    contents = Contents("Hamamatsu NDPA", origin="glass")
    for view in elements(path, "ndpviewstate"):
        with contents.shape():
            contents.add(_feature(view))
    return contents


def _feature(view: Element) -> Feature:
    title, details, shape = view.findtext("title", ""), view.findtext("details", ""), view.find("annotation")
    if shape is None:
        raise UserError("It is a saved view, which has no shape.")
    if (unit := view.findtext("coordformat", "nanometers").strip()) != "nanometers":
        raise UserError(f"Its coordinates are in “{unit}”, and only nanometres can be read.")
    kind = shape.get("type")
    if kind in ("linearmeasure", "pointer"):
        ends = outlines.line([_microns(shape, "x1", "y1"), _microns(shape, "x2", "y2")])
        return Feature(ends, note=joined(title, details), kind="arrow" if kind == "pointer" else "ruler")
    if kind == "circle":
        x, y, radius = _microns(shape, "x", "y", "radius")
        geometry = outlines.ellipse(x, y, 2 * radius, 2 * radius)
    elif kind == "pin":
        geometry = outlines.dots([_microns(shape, "x", "y")])
    elif kind == "freehand":
        points = [_microns(point, "x", "y") for point in shape.iter("point")]
        is_open = shape.findtext("closed", "1").strip() == "0"
        geometry = outlines.line(points) if is_open else outlines.polygon(points)
    else:
        raise UserError(f"NDPA's shapes of the type “{kind}” cannot be read.")
    colour = colours.from_css(shape.get("color"))
    return Feature(geometry, title, details, colour=colour, group=f"Pen {colour}".strip())


def _microns(element: Element, *tags: str) -> list[float]:
    return [number(element.findtext(tag)) / NM_PER_UM for tag in tags]
