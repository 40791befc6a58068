"""ASAP's XML, which has no holes, parts or open lines."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element
from xml.sax.saxutils import quoteattr

import shapely
from shapely.geometry.base import BaseGeometry
from shapely.ops import split

from annotations.formats import colours, outlines, stamp
from annotations.formats.contents import MALFORMED, Contents, Feature, Frame
from annotations.formats.xml_stream import elements, number, root_of
from annotations.geometry import valid
from workspace.errors import UserError

NO_GROUP = "None"
PLAIN_COLOUR = "#f4fa58"
# On each of the annotations into which one shape was divided. ASAP ignores attributes that it does not know.
WHOLE = f"{stamp.KEY}_shape"
PART = f"{stamp.KEY}_part"
DIVISIBLE = (shapely.MultiPolygon, shapely.MultiLineString)
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read(path: Path) -> Contents:
    contents = Contents("ASAP XML")
    stamp.read_stamp(root_of(path).get(stamp.KEY), contents)
    group_colours = {}
    divided: dict[str, tuple[Feature, list[tuple[str, BaseGeometry]]]] = {}
    for element in elements(path, "Annotation", "Group"):
        if element.tag == "Group":
            group_colours[element.get("Name")] = colours.from_css(element.get("Color"))
            continue
        with contents.shape():
            feature, whole = _feature(element), element.get(WHOLE)
            if whole not in divided:
                contents.add(feature)
            if whole:
                divided.setdefault(whole, (feature, []))[1].append((element.get(PART, ""), feature.geometry))
    for feature, pieces in divided.values():
        try:
            feature.geometry = _rejoined(pieces)
        except MALFORMED:
            raise UserError(f"The pieces of shape {feature.number} are damaged. Export it again.") from None
    for feature in contents.features:
        feature.colour = group_colours.get(feature.label) or feature.colour
    return contents


def _feature(element: Element) -> Feature:
    kind, name, group = element.get("Type", ""), element.get("Name", ""), element.get("PartOfGroup", NO_GROUP)
    ordered = sorted(element.iter("Coordinate"), key=lambda each: int(each.get("Order", 0)))
    points = [(number(each.get("X")), number(each.get("Y"))) for each in ordered]
    if kind in ("Dot", "PointSet"):
        feature = Feature(outlines.dots(points))
    elif kind == "Measurement":
        feature = Feature(outlines.line(points), kind="ruler")
    elif kind in ("Polygon", "Rectangle", "Spline"):
        feature = Feature(outlines.polygon(points))
    else:
        raise UserError(f"ASAP has no shape of the type “{kind}”.")
    feature.label = element.get(f"{stamp.KEY}_label", "" if group == NO_GROUP else group)
    feature.note = "" if re.fullmatch(r"Annotation \d+", name) else name
    feature.colour = colours.from_css(element.get("Color"))
    stamp.read_extras(element.attrib, feature)
    return feature


def _rejoined(pieces: list[tuple[str, BaseGeometry]]) -> BaseGeometry:
    if all(piece.geom_type == "Polygon" for _, piece in pieces):
        return shapely.union_all([valid(piece) for _, piece in pieces]).simplify(1e-9)
    lines: list[list[Any]] = []
    for _, segments in groupby(pieces, lambda piece: piece[0]):
        points = shapely.get_coordinates([segment for _, segment in segments]).tolist()
        lines.append([point for point, _ in groupby(points)])
    return shapely.LineString(lines[0]) if len(lines) == 1 else shapely.MultiLineString(lines)


def write(file: IO[bytes], batches: Iterable[Sequence[Feature]], frame: Frame) -> list[str]:
    stated = _attributes({stamp.KEY: json.dumps(stamp.stamp_of(frame, (0, 0)))})
    file.write(f'<?xml version="1.0"?>\n<ASAP_Annotations {stated}>\n<Annotations>\n'.encode())
    groups, count, divided = {}, 0, 0
    for feature in (feature for batch in batches for feature in batch):
        geometry = feature.geometry
        parts = geometry.geoms if isinstance(geometry, DIVISIBLE) else [geometry]
        pieces = [(str(place), *piece) for place, part in enumerate(parts) for piece in _pieces(part)]
        shared = {"PartOfGroup": feature.label or NO_GROUP, "Color": feature.colour or PLAIN_COLOUR}
        shared |= stamp.extras_of(feature)
        if feature.label == NO_GROUP:
            shared[f"{stamp.KEY}_label"] = NO_GROUP
        elif feature.label:
            groups[feature.label] = feature.colour
        if len(pieces) > 1:
            shared[WHOLE] = feature.id
            divided += 1
        for part, kind, points in pieces:
            shared |= {PART: part} if WHOLE in shared else {}
            own = _attributes({"Name": feature.note or f"Annotation {count}", "Type": kind, **shared})
            rows = "".join([f'<Coordinate Order="{i}" X="{x}" Y="{y}"/>' for i, (x, y) in enumerate(points)])
            file.write(f"<Annotation {own}><Coordinates>{rows}</Coordinates></Annotation>\n".encode())
            count += 1
    file.write(b"</Annotations>\n<AnnotationGroups>\n")
    for name, colour in groups.items():
        own = _attributes({"Name": name, "PartOfGroup": NO_GROUP, "Color": colour})
        file.write(f"<Group {own}><Attributes/></Group>\n".encode())
    file.write(b"</AnnotationGroups>\n</ASAP_Annotations>\n")
    if divided:
        return [
            f"ASAP has no holes, parts or bent lines, so {divided:,} of the shapes went out in pieces with "
            "the same area and length. Importing this file joins them again."
        ]
    return []


def _attributes(values: dict[str, str]) -> str:
    return " ".join(f"{name}={quoteattr(NOT_XML.sub(' ', value))}" for name, value in values.items())


def _pieces(geometry: BaseGeometry) -> Iterator[tuple[str, Sequence[Any]]]:
    if isinstance(geometry, shapely.Point | shapely.MultiPoint):
        yield (
            "Dot" if geometry.geom_type == "Point" else "PointSet",
            shapely.get_coordinates(geometry).tolist(),
        )
    elif isinstance(geometry, shapely.LineString):
        yield from (("Measurement", segment) for segment in pairwise(geometry.coords))
    elif holes := shapely.get_num_interior_rings(geometry):
        yield from _cut_through_a_hole(geometry, int(holes))
    else:
        yield "Polygon", shapely.get_coordinates(geometry)[:-1].tolist()


def _cut_through_a_hole(area: BaseGeometry, holes: int) -> Iterator[tuple[str, Sequence[Any]]]:
    """The middle one, so that thousands of holes take few rounds."""
    extents = shapely.bounds(shapely.get_rings(area)[1:])
    # Off centre, where regular shapes have a vertex.
    x = sorted(extents[:, 0] + 0.4142136 * (extents[:, 2] - extents[:, 0]))[holes // 2]
    _, top, _, bottom = area.bounds
    for part in split(area, shapely.LineString([(x, top - 1), (x, bottom + 1)])).geoms:
        uncut = shapely.get_num_interior_rings(part) >= holes
        for piece in shapely.get_parts(shapely.constrained_delaunay_triangles(part) if uncut else part):
            yield from _pieces(piece)
