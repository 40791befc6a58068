import math

import pytest
from shapely import LineString, Point, box

from annotations import importing
from annotations.cell_file import read_cells
from tests.annotations.exchanging import blank_slide, feature, load, saved, shapes_of
from tests.annotations.readers import Expert
from workspace.errors import UserError


@pytest.fixture
def found(tmp_path):
    """An annotation with detections inside it, as QuPath's versions write them."""
    cells = [
        feature(box(10, 20, 20, 30), "Tumor", objectType="cell"),
        feature(Point(50, 60), object_type="detection"),
        feature(box(70, 70, 80, 80), "Tumor") | {"id": "PathCellObject"},
        feature(box(5000, 0, 5010, 10), "Tumor", objectType="cell"),
    ]
    region = feature(box(0, 0, 100, 100), "Tumor", objectType="annotation", childObjects=cells)
    return saved(tmp_path, [region, feature(LineString([(0, 0), (9, 9)]))], "Nuclei.geojson")


def test_detections_become_a_set_of_cells_once_and_annotations_stay_marks(project, found):
    slide = blank_slide(project, bounds=[100, 200, 1900, 800])
    result = load(slide, found, cells="detections")
    assert (result["imported"], result["cells"]) == (2, 3)
    assert result["skipped"] == ["Shape 5: It lies outside the slide."]
    cell_set = slide.cell_sets.get()
    assert cell_set.name == "Nuclei"
    assert {each["name"]: each["count"] for each in cell_set.classes} == {"Tumor": 2, "Unclassified": 1}
    [cells] = read_cells(cell_set.path, 0, 0, 2000, 1000)
    assert cells[["x", "y"]].tolist() == [(115, 225), (150, 260), (175, 275)]
    assert cell_set.mean_radius == pytest.approx(math.sqrt(100 / math.pi))
    again = load(slide, found, cells="detections")
    assert (again["imported"], again["cells"], len(again["skipped"]), slide.cell_sets.count()) == (0, 0, 6, 1)


@pytest.mark.parametrize(("choice", "marks", "cells"), [("", 5, 0), ("all", 1, 4)])
def test_no_shape_or_every_point_and_area_can_become_a_cell(project, found, choice, marks, cells):
    slide = blank_slide(project)
    result = load(slide, found, cells=choice)
    assert (len(shapes_of(slide)), result["cells"]) == (marks, cells)
    assert any("has detections" in note for note in result["notes"]) == (not choice)


def test_no_cells_stay_if_the_marks_cannot_be_stored(project, found, monkeypatch):
    def fail(*arguments):
        raise OSError("No space left on device")

    slide = blank_slide(project)
    monkeypatch.setattr(importing, "add_in_bulk", fail)
    with pytest.raises(OSError):
        load(slide, found, cells="detections")
    assert not slide.cell_sets.exists()


def test_a_blinded_reader_is_told_that_they_could_not_see_the_cells(project, found):
    reader = Expert(blank_slide(project), "reader")
    reader.assign(reader)
    with pytest.raises(UserError, match="hidden while you read"):
        load(reader.slide, found, reader.user, cells="detections")
