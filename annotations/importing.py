"""Storing the shapes of a file as expert marks."""

from pathlib import Path
from typing import Any
from uuid import uuid4

import shapely
from shapely.affinity import translate

from annotations.formats import qupath
from annotations.geometry import write_geometry
from annotations.labels import label_named
from annotations.models import Label, Shape
from annotations.operations import add_in_bulk
from annotations.shapes import standing_shapes
from slides.models import Slide
from workspace.models import User


def import_annotations(
    slide: Slide, path: Path, author: User | None, default_label: str = ""
) -> dict[str, Any]:
    contents = qupath.read(path)
    plane = shapely.box(0, 0, slide.width, slide.height)
    present = {
        (shape.label_id, shape.outline.wkb) for shape in standing_shapes().filter(slide=slide).iterator()
    }
    labels: dict[str, Label] = {}
    shapes = []
    for feature in contents.features:
        # QuPath counts from the corner of the scanned area.
        geometry = translate(feature.geometry, *slide.bounds[:2])
        if not plane.intersects(geometry):
            contents.skipped.append(f"Shape {feature.number}: It lies outside the slide.")
            continue
        name = (feature.label or default_label)[:100]
        if name and name not in labels:
            kind = Label.Kind.POINT if shapely.get_dimensions(geometry) == 0 else Label.Kind.AREA
            labels[name] = label_named(slide.project, name, kind)
        shape = Shape(
            uid=uuid4(), label=labels.get(name), geometry=write_geometry(geometry), note=feature.note
        )
        if (shape.label_id, geometry.wkb) in present:
            contents.skipped.append(f"Shape {feature.number}: It is already on the slide.")
        else:
            shapes.append(shape)
    if shapes:
        add_in_bulk(slide, author, shapes)
    return {"imported": len(shapes), "skipped": contents.skipped}
