"""Where marks overlap, the one first drawn later wins, whatever happens to the other afterwards."""

import io
from uuid import uuid4

import pytest
import shapely
from PIL import Image

from annotations import operations
from annotations.consensus import Readings
from annotations.formats import mask_writing
from annotations.formats.contents import Feature, Frame
from annotations.models import Shape
from annotations.shapes import expert_marks
from annotations.stored import stored_features
from tests.annotations.readers import Expert


@pytest.fixture
def expert(slide):
    return Expert(slide, "a")


def dermis(slide, side):
    label = slide.project.labels.get(code="DE").pk
    return {"label": label, "geometry": shapely.box(0, 0, side, side).__geo_interface__}


def order(expert):
    """The labels from the lowest up, on which training, export and the browser's list must agree."""
    slide = expert.slide
    marks = list(expert_marks(slide))
    ids = [str(mark.uid) for mark in marks]
    assert [shape["id"] for shape in expert.call("get", "api-shapes", slide)["shapes"]] == ids
    assert [feature.id for batch in stored_features(slide, None) for feature in batch] == ids
    return [mark.label.code for mark in marks]


def test_a_mark_keeps_its_place_through_edits_conflicts_splits_deletion_and_restoring(expert, slide):
    def send(**change):
        expert.call("post", "api-operations", slide, {"id": uuid4(), "changes": [change]})

    old = expert.draw("DE", 0, 0, 100, 100)
    first = slide.shapes.get().operation_id
    expert.draw("EP", 0, 0, 50, 50)
    expert.change(old, dermis(slide, 90))
    assert order(expert) == ["DE", "EP"]
    expert.change(old, None)
    expert.change(old, dermis(slide, 80))
    send(shape=old, base=first, state=dermis(slide, 70))
    send(shape=uuid4(), piece_of=old, state=dermis(slide, 60))
    assert order(expert) == ["DE", "DE", "DE", "EP"]
    expert.call("post", "api-history", slide, {"id": uuid4(), "sequence": 2})
    assert order(expert) == ["DE", "EP"]


def test_an_import_lies_in_its_own_order_between_earlier_and_later_marks(expert, slide, monkeypatch):
    monkeypatch.setattr(operations, "BATCH_SIZE", 2)
    codes, box = ["EP", "BG", "COR", "DE", "EPN"], shapely.box(0, 0, 9, 9).__geo_interface__
    old = expert.draw("DE", 0, 0, 100, 100)
    shapes = [Shape(uid=uuid4(), label=slide.project.labels.get(code=code), geometry=box) for code in codes]
    operations.add_in_bulk(slide, None, shapes)
    expert.draw("BG", 0, 0, 5, 5)
    expert.change(old, dermis(slide, 90))
    assert order(expert) == ["DE", *codes, "BG"]


def test_a_frozen_reading_has_the_order_of_drawing(expert, slide):
    expert.assign(expert)
    old = expert.draw("DE", 0, 0, 100, 100)
    expert.draw("EP", 0, 0, 50, 50)
    expert.change(old, dermis(slide, 90))
    expert.submit()
    [read] = Readings(expert.assignment.review).slides
    assert [shape.label.code for shape in read.sources[0]] == ["DE", "EP"]


def test_in_a_mask_a_nest_wins_over_its_own_layer_and_no_other():
    classes = [mask_writing.MaskClass(name, "#000000") for name in ("EP", "DE")]
    classes.insert(0, mask_writing.MaskClass("nest", "#000000", {"DE"}))
    spans = {"nest": (0, 2), "DE": (0, 3), "EP": (1, 2)}
    marks = [Feature(shapely.box(left, 0, right, 1), name) for name, (left, right) in spans.items()]
    mask_writing.write(file := io.BytesIO(), [marks], Frame(4, 1, (0, 0, 4, 1), None), classes)
    assert list(Image.open(file).tobytes()) == [1, 2, 3, 0]


def test_an_edit_across_an_open_reading_is_kept_as_the_editors_own_copy(expert, slide):
    outsider, colleague = Expert(slide, "outsider"), Expert(slide, "colleague")
    expert.assign(expert, colleague)
    theirs = colleague.draw("DE", 0, 0, 100, 100)
    expert.submit()
    for editor in (expert, outsider):
        reply = editor.change(theirs, dermis(slide, 50))
        [copy], [conflict] = reply["shapes"], reply["conflicts"]
        assert conflict == {"shape": str(theirs), "copy": copy["id"], "reading": True}
        assert copy["owner"] == editor.user.username
        assert editor.change(theirs, None)["conflicts"][0]["copy"] is None
    assert slide.shapes.get(uid=theirs).outline.area == 100**2
    outsider.call("post", "api-history", slide, {"id": uuid4(), "sequence": 0}, 400)
