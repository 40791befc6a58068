"""QuPath's GeoJSON, old and new. QuPath counts from the corner of the scanned part of a slide."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any

import numpy as np
import orjson

from annotations.formats import colours, stamp
from annotations.formats.contents import MALFORMED, Contents, Feature, Frame, joined
from annotations.formats.outlines import as_array, from_geojson, moved, to_geojson
from annotations.geometry import TYPES
from workspace.errors import UserError

DESCRIPTION = "ANNOTATION_DESCRIPTION"
# Newer versions give the type as a property, and the oldest as the feature's id.
DETECTIONS = ("detection", "cell", "PathDetectionObject", "PathCellObject")


def compact(each: dict[str, Any]) -> dict[str, Any]:
    """An `object_hook` that shrinks a polygon as soon as it is parsed: lists take eight times the memory."""
    if each.get("type") == "Polygon":
        with suppress(*MALFORMED):
            each["coordinates"] = [np.array(ring, float) for ring in each["coordinates"]]
    elif "measurements" in each:
        each["measurements"] = bool(each["measurements"])
    return each


def recognises(item: dict[str, Any]) -> bool:
    geometries = (*TYPES, "GeometryCollection")
    return "geometry" in item or "features" in item or item.get("type") in ("Feature", *geometries)


def read(items: list[Any]) -> Contents:
    contents = Contents("QuPath GeoJSON", origin="scanned")
    for item in items:
        if isinstance(item, dict):
            stamp.read_stamp(item.get(stamp.KEY), contents)
    for item in _flattened(items):
        with contents.shape():
            if not isinstance(item, dict):
                raise UserError("It is not a GeoJSON feature.")
            contents.add(_feature(item, contents))
    return contents


def _flattened(items: list[Any]) -> Iterator[Any]:
    """Features, followed by the objects inside them. Taken off the list, so that memory is freed."""
    items.reverse()
    while items:
        item = items.pop()
        if not isinstance(item, dict):
            yield item
        elif isinstance(item.get("features"), list):
            items.extend(reversed(item.pop("features")))
        elif item.get("type") in (*TYPES, "GeometryCollection"):
            items.append({"geometry": item})
        else:
            properties, geometry = _mapping(item.get("properties")), _mapping(item.get("geometry"))
            children = properties.pop("childObjects", None) or properties.pop("children", None)
            items.extend(reversed(children) if isinstance(children, list) else ())
            if isinstance(members := geometry.get("geometries"), list) and members:
                items.extend({**item, "geometry": member} for member in reversed(members))
            elif properties.get("objectType") != "root":
                yield item


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _feature(item: dict[str, Any], contents: Contents) -> Feature:
    feature = Feature(from_geojson(item.get("geometry")))
    properties = _mapping(item.get("properties"))
    metadata, name = _mapping(properties.get("metadata")), properties.get("name")
    object_type = properties.get("objectType") or properties.get("object_type") or item.get("id")
    feature.detected = object_type in DETECTIONS
    classification = properties.get("classification")
    if isinstance(classification, dict):
        feature.colour = _colour(classification)
        names = classification.get("names")
        classification = ": ".join(map(str, names)) if isinstance(names, list) else classification.get("name")
    if "arrowhead" in metadata and feature.geometry.geom_type == "LineString":
        feature.kind = "arrow"
        if metadata["arrowhead"] == "<":
            feature.geometry = feature.geometry.reverse()
    if classification or feature.kind != "mark" or f"{stamp.KEY}_kind" in metadata:
        feature.label, feature.note = str(classification or ""), joined(name, metadata.get(DESCRIPTION))
    else:
        feature.label, feature.note = joined(name), joined(metadata.get(DESCRIPTION))
        feature.colour = _colour(properties)
    stamp.read_extras(metadata, feature)
    if item.get("nucleusGeometry"):
        contents.note("The outlines of the cells' nuclei were left out.")
    if properties.get("measurements"):
        contents.note("QuPath's measurements were left out.")
    if any(_mapping(item["geometry"].get("plane")).get(axis) for axis in "zt"):
        contents.note("Shapes from several focal planes or time points were put on one.")
    return feature


def _colour(owner: dict[str, Any]) -> str:
    colour = owner.get("color", owner.get("colorRGB"))
    return f"#{colour & 0xFFFFFF:06x}" if isinstance(colour, int) else colours.from_channels(colour)


def write(file: IO[bytes], batches: Iterable[Sequence[Feature]], frame: Frame) -> list[str]:
    corner = frame.bounds[:2]
    head = orjson.dumps({"type": "FeatureCollection", stamp.KEY: stamp.stamp_of(frame, corner)})
    file.write(head[:-1] + b',"features":[')
    separator = b"\n"
    for batch in batches:
        geometries = moved(as_array([each.geometry for each in batch]), lambda points: points - corner)
        for feature, geometry in zip(batch, to_geojson(geometries), strict=True):
            item = {
                "type": "Feature",
                "id": feature.id,
                "geometry": geometry,
                "properties": _properties(feature),
            }
            file.write(separator + orjson.dumps(item, option=orjson.OPT_SERIALIZE_NUMPY))
            separator = b",\n"
    file.write(b"\n]}\n")
    if any(corner):
        return [f"Coordinates count from the scanned area's corner at {tuple(corner)}, as QuPath's do."]
    return []


def _properties(feature: Feature) -> dict[str, Any]:
    """Without nulls, on which QuPath's reader fails."""
    metadata = stamp.extras_of(feature)
    properties: dict[str, Any] = {"objectType": "annotation", "metadata": metadata}
    if feature.label:
        properties["classification"] = {"name": feature.label, "color": colours.channels_of(feature.colour)}
    if feature.note:
        properties["name"] = metadata[DESCRIPTION] = feature.note
    if feature.kind == "arrow":
        metadata["arrowhead"] = ">"
    return properties
