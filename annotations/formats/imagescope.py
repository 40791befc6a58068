"""Aperio ImageScope's XML: layers of regions, some of which are negative."""

from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element

import shapely

from annotations.formats import colours, outlines
from annotations.formats.contents import Contents, Feature
from annotations.formats.xml_stream import elements, number, root_of
from annotations.geometry import valid
from workspace.errors import UserError

FREEHAND, RECTANGLE, ELLIPSE, ARROW, RULER, POINT = "012345"


def read(path: Path) -> Contents:
    contents = Contents("ImageScope XML")
    with suppress(ValueError):
        mpp = number(root_of(path).get("MicronsPerPixel"))
        contents.mpp = (mpp, mpp) if 0 < mpp < 1000 else None
    first, layers = 0, 0
    negatives: list[tuple[int, Feature]] = []
    for element in elements(path, "Annotation", "Region"):
        if element.tag == "Region":
            with contents.shape():
                feature = _region(element)
                if element.get("NegativeROA") in ("1", "true", "True"):
                    negatives.append((contents.count, feature))
                else:
                    contents.add(feature)
        else:
            layers += 1
            _finish_layer(element, layers, contents, first, negatives)
            first, negatives = len(contents.features), []
    return contents


def _region(region: Element) -> Feature:
    kind, text = region.get("Type", FREEHAND), region.get("Text", "").strip()
    corners = [each for each in region.iter() if each.tag in ("Vertex", "V")]
    points = outlines.vertices([(number(each.get("X")), number(each.get("Y"))) for each in corners])
    if not (abs(points) < float("inf")).all():
        raise UserError("A coordinate is not a number.")
    if kind == ARROW:
        # The head comes first.
        return Feature(outlines.line(points[::-1]), note=text, kind="arrow")
    if kind == RULER:
        return Feature(outlines.line(points), note=text, kind="ruler")
    if kind == POINT or len(points) == 1:
        return Feature(outlines.dots(points), note=text)
    if len(points) == 2 and kind in (ELLIPSE, "Ellipse", RECTANGLE, "Rectangle"):
        build = outlines.ellipse if kind in (ELLIPSE, "Ellipse") else outlines.rectangle
        return Feature(build(*outlines.around(points)), note=text)
    return Feature(outlines.line(points) if len(points) == 2 else outlines.polygon(points), note=text)


def _finish_layer(
    layer: Element, place: int, contents: Contents, first: int, negatives: list[tuple[int, Feature]]
) -> None:
    features = contents.features[first:]
    if negatives:
        _cut_out(features, negatives, contents)
    name, packed = _name_of(layer), layer.get("LineColor", "")
    # A Windows colour, with red in its lowest byte.
    colour = colours.from_channels([int(packed) >> s & 255 for s in (0, 8, 16)]) if packed.isdecimal() else ""
    for feature in features:
        feature.colour, feature.group = colour, f"Layer {place}"
        if feature.kind == "mark":
            feature.label, feature.note = (name, feature.note) if name else (feature.note, "")
            contents.tidy(feature)


def _name_of(layer: Element) -> str:
    """People name a layer, or fill in its description, or rename that attribute."""
    names = [layer.get("Name", "")]
    for attribute in layer.findall("Attributes/Attribute"):
        names += [attribute.get("Value", ""), attribute.get("Name", "").removeprefix("Description")]
    return next(filter(str.strip, names), "")


def _cut_out(features: list[Feature], negatives: list[tuple[int, Feature]], contents: Contents) -> None:
    """A negative region is cut from the areas of its layer, except the islands that lie inside it."""
    areas = [feature for feature in features if feature.geometry.geom_type == "Polygon"]
    drawn = [valid(area.geometry) for area in areas]
    tree = shapely.STRtree(drawn)
    for place, negative in negatives:
        hole = valid(negative.geometry)
        hosts = [
            index
            for index in tree.query(hole, "intersects")
            if hole.area and not hole.covers(drawn[index]) and not hole.touches(drawn[index])
        ]
        for index in hosts:
            areas[index].geometry = valid(areas[index].geometry).difference(hole)
        if hosts:
            contents.note("Negative regions became holes in the regions around them.")
        else:
            contents.skipped.append((place, "It is a negative region that lies in no region of its layer."))
