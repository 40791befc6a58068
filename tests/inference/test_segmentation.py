"""All the stages, on a project's real rows and a tiny encoder."""

import tracemalloc
from dataclasses import replace
from uuid import uuid4

import numpy as np
import pytest
import shapely

from annotations.completeness import state_complete
from annotations.models import Shape
from annotations.operations import add_in_bulk
from inference.kinds.base import trained
from inference.kinds.segmentation.kind import KIND
from inference.kinds.segmentation.stages import values_of
from inference.masks import MASK_FILE
from tests.inference.fakes import BANDS, banded_slide, fit, ignore, read_mask, small_batches
from workspace.errors import UserError


def draw(slide, outline, label=None, **fields):
    geometry = shapely.geometry.mapping(outline)
    add_in_bulk(slide, None, [Shape(uid=uuid4(), label=label, geometry=geometry, **fields)])


def test_every_stage_trains_is_scored_on_a_complete_roi_and_ignores_the_diagnosis(
    project, slide, synthetic, mark, another_slide, train, tmp_path
):
    held_out, labels = another_slide("Held out", "validation"), project.labels
    for each in (slide, held_out):
        mark(each, "BG", "EP", "DE", "EPN", "DMN-M")
        draw(each, synthetic.truth.roi, kind="roi", details={"complete": True})
        draw(each, synthetic.truth.regions["DMN-M"] & synthetic.truth.roi, labels.get(code="DMN-M"))
    draw(held_out, shapely.box(0, 0, 30, 30), labels.get(code="BG"), details={"origin": "Live learning"})
    draw(slide, synthetic.truth.slices[0].centroid.buffer(12), labels.get(code="DMN-N"))
    draw(slide, shapely.box(0, 0, 30, 30), labels.create(name="Ink", colour="#000000", position=99))
    with small_batches():
        version = train()

    codes = [each["code"] for each in version.classes]
    assert codes == ["BG", "EP", "DE", "EPN", "DMN", "DMN-N", "DMN-M", ""]
    assert values_of(version.classes, "DMN") == [5, 6, 7]
    assert len(list(version.folder.glob("*.safetensors"))) == 4
    assert version.notes == ["No stratum corneum marks: any stratum corneum will be taken for another layer."]
    score = version.scores["validation"]
    assert score["basis"].startswith("complete ROIs (")
    assert score["basis"].endswith("partly accepted from predictions")
    assert "Dermal nest" in score["classes"]
    assert {place["slide"] for place in score["worst"]} == {str(held_out.pk)}

    masks = []
    for name in ("Melanocytic nevus", "Invasive melanoma, pT1a"):
        slide.case.diagnosis = project.diagnoses.get(name=name)
        slide.case.save()
        (tmp_path / name).mkdir()
        KIND.predict(trained(version), slide, tmp_path / name, ignore)
        masks.append(read_mask(tmp_path / name / MASK_FILE))
    assert np.array_equal(*masks)


def test_an_example_knows_where_it_is_complete_and_whether_its_nests_can_be_melanoma(project, slide):
    ids = {label.code: str(label.pk) for label in project.labels.all()}
    before = KIND.revision(project)
    draw(slide, shapely.box(0, 0, 50, 50), kind="roi")
    assert KIND.revision(project) == before
    draw(slide, shapely.box(0, 0, 10, 10), kind="roi", details={"complete": True})
    assert KIND.revision(project) != before
    for code in ("DMN-N", "DMN-M"):
        state_complete(slide, project.labels.get(code=code), None, 0)
    marked = KIND.freeze(slide).data
    areas = [marked.complete_for([ids[code]]).area for code in ("EP", "EPN", "DMN")]
    assert areas == [0, 100, slide.width * slide.height]
    assert not marked.nevus_nests_only

    project.diagnoses.create(name="Unclassed", melanocytic=True)
    for name in ("Melanoma in situ", "Invasive melanoma, pT1a", "Actinic keratosis", "Unclassed"):
        slide.case.diagnosis = project.diagnoses.get(name=name)
        assert KIND.freeze(slide).data.nevus_nests_only == (name == "Melanoma in situ")


def test_nests_alone_are_refused_with_what_to_paint(project):
    nests = [each for each in KIND.classes(project) if each["code"] in ("DMN-N", "DMN-M")]
    with pytest.raises(UserError, match="Paint a few strokes of Dermis itself"):
        KIND.outputs(project, nests)


def test_a_fit_on_a_hundred_slides_reads_and_holds_no_more_than_one_on_three(encoder, tmp_path):
    def cost(count):
        first = banded_slide()
        slides = [replace(first, source=replace(first.source, width=1200 + n)) for n in range(count)]
        tracemalloc.start()
        try:
            fit(slides, BANDS, tmp_path, encoder=encoder, steps=1)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        with first.source.open() as reader:
            return np.array([peak, reader.pixels_read])

    few = cost(3)
    assert all(cost(100) < 1.5 * few)


def test_an_example_counts_the_marks_that_came_from_a_prediction_and_not_those_outlined(project, slide):
    for details in ({}, {"origin": "SAM 2"}, {"origin": "SAM 2; Segmentation, version 1"}):
        draw(slide, shapely.box(0, 0, 30, 30), project.labels.get(code="EP"), details=details)
    assert KIND.freeze(slide).record["accepted"] == 1
