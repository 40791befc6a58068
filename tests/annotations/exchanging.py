"""What the tests of importing and exporting share."""

import json
import uuid

import shapely

from annotations.import_plan import Choices
from annotations.importing import import_annotations
from annotations.models import Shape
from annotations.operations import add_in_bulk
from annotations.shapes import standing_shapes


def blank_slide(project, width=2000, height=1000, mpp=(0.5, 0.5), bounds=None, name=None):
    """Exchange reads no pixels, so a row is enough."""
    code = uuid.uuid4().hex
    case = project.cases.create(name=code, patient=project.patients.create(code=code))
    mpp_x, mpp_y = mpp or (None, None)
    size = {"width": width, "height": height, "bounds": bounds or [0, 0, width, height]}
    return project.slides.create(case=case, name=name or code, mpp_x=mpp_x, mpp_y=mpp_y, ready=True, **size)


def feature(geometry, label=None, **properties):
    properties |= {"classification": {"name": label}} if label else {}
    return {"type": "Feature", "geometry": shapely.geometry.mapping(geometry), "properties": properties}


def saved(folder, document, name="marks", encoding="utf-8"):
    path = folder / name
    path.write_text(document if isinstance(document, str) else json.dumps(document), encoding)
    return path


def load(slide, path, user=None, **choices):
    return import_annotations(slide, path, user, Choices(**choices))


def shapes_of(slide):
    return list(standing_shapes().filter(slide=slide).select_related("label"))


def draw(slide, geometry, code=None, user=None, **fields):
    label = slide.project.labels.get(code=code) if code else None
    add_in_bulk(
        slide,
        user,
        [Shape(uid=uuid.uuid4(), label=label, geometry=shapely.geometry.mapping(geometry), **fields)],
    )
