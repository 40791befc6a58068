from contextlib import suppress

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import MultiPolygon, box

from inference.kinds.base import source_of
from inference.predicting import standing_predictions, start_prediction, waiting_version
from slides import corrections
from slides import slice_geometry as geometry
from tests.inference.conftest import encoder, mark, train  # noqa: F401
from tests.slides.case_rows import send
from workspace.errors import UserError
from workspace.jobs import wait

GLASS = box(0, 0, 100, 100)
TWO = [MultiPolygon([box(10, 10, 40, 40)]), MultiPolygon([box(60, 10, 90, 40)])]


def loop(*corners):
    return list(box(*corners).exterior.coords)


def areas(slices):
    return [piece.area for piece in slices]


def test_added_tissue_joins_the_slice_it_overlaps_most_or_starts_one():
    assert areas(geometry.add(TWO, loop(38, 10, 70, 20), GLASS)) == [900, 1100]
    assert areas(geometry.add(TWO, loop(90, 90, 200, 200), GLASS)) == [900, 900, 100]


def test_a_loop_that_crosses_itself_keeps_both_lobes():
    assert areas(geometry.add([], [(0, 0), (20, 20), (20, 0), (0, 20)], GLASS)) == [200]


def test_removing_punches_holes_and_drops_emptied_slices():
    assert areas(geometry.remove(TWO, loop(20, 20, 30, 30))) == [800, 900]
    [left] = geometry.remove(TWO, loop(0, 0, 50, 50))
    assert left.equals(TWO[1])


def test_a_line_splits_a_slice_in_place():
    assert areas(geometry.split(TWO, [(20, 0), (20, 50)])) == [300, 600, 900]


def test_a_line_on_bare_glass_parts_what_was_merged():
    merged = geometry.merge(TWO, [2, 1])
    assert areas(merged) == [1800]
    assert shapely.equals(geometry.split(merged, [(50, 0), (50, 50)]), TWO).all()


def test_a_line_that_ends_in_the_hollow_of_a_curled_slice_splits_it():
    curled = MultiPolygon([box(0, 0, 50, 50) - box(10, 10, 50, 40), box(52, 40, 54, 50)])
    assert areas(geometry.split([curled], [(-5, 20), (25, 20)])) == [600, 720]


@pytest.mark.parametrize(
    "futile",
    [
        lambda: geometry.add(TWO, loop(20, 20, 30, 30), GLASS),
        lambda: geometry.add(TWO, [(0, 0), (5, 5), (9, 9)], GLASS),
        lambda: geometry.remove(TWO, loop(0, 60, 9, 70)),
        lambda: geometry.split(TWO, [(20, 0), (20, 20)]),
        lambda: geometry.split(TWO, []),
        lambda: geometry.merge(TWO, [1, 1]),
        lambda: geometry.delete(TWO, [0]),
        lambda: geometry.delete(TWO, [3]),
    ],
)
def test_a_correction_that_would_do_nothing_is_explained(futile):
    with pytest.raises(UserError):
        futile()


def test_a_dense_scribble_is_refused_and_a_long_plain_loop_is_not():
    with pytest.raises(UserError, match="crosses itself"):
        geometry.remove(TWO, (np.random.default_rng(0).random((2000, 2)) * 100).tolist())
    circle = shapely.Point(25, 25).buffer(10, quad_segs=500).exterior.coords
    assert areas(geometry.remove(TWO, list(circle))) == pytest.approx([900 - 100 * np.pi, 900], abs=0.1)


scribbles = st.lists(st.tuples(st.integers(-20, 120), st.integers(-20, 120)), min_size=2, max_size=8)


@given(st.lists(st.tuples(st.sampled_from(["add", "remove", "split", "merge"]), scribbles), max_size=8))
def test_any_scribbles_leave_valid_slices_that_do_not_overlap(steps):
    slices = TWO
    for action, points in steps:
        arguments = {"add": (points, GLASS), "merge": ([1, len(slices)],)}.get(action, (points,))
        with suppress(UserError):
            slices = getattr(geometry, action)(slices, *arguments)
        assert all(piece.is_valid and piece.area and GLASS.buffer(1e-6).covers(piece) for piece in slices)
        assert sum(areas(slices)) == pytest.approx(shapely.union_all(slices).area)


@pytest.fixture
def correct(slide, cast, as_user):
    expert = as_user(cast.expert)

    def post(action, **details):
        slide.refresh_from_db()
        body = {"action": action, "version": slide.slices_version, **details}
        response = send(expert, "post", f"/api/slides/{slide.pk}/slices/", **body)
        slide.refresh_from_db()
        return response

    return post


def test_corrections_are_undone_one_by_one(slide, correct):
    found = corrections.outlines_of(slide)
    merged = correct("merge", numbers=[1, 2]).json()
    assert [piece["number"] for piece in merged["slices"]] == [1]
    assert correct("delete", numbers=[1]).json()["slices"] == []
    correct("find")
    assert corrections.outlines_of(slide) == found
    assert correct("undo").json()["slices"] == []
    assert correct("undo").json() == merged
    assert correct("undo").json()["version"] == 0
    assert corrections.outlines_of(slide) == found
    assert "nothing to undo" in correct("undo").json()["detail"]


def test_a_correction_of_slices_that_have_changed_is_refused(slide, correct, cast):
    stale = slide.project.slides.get()
    undone = correct("delete", numbers=[2]).json()["version"]
    correct("undo")
    correct("delete", numbers=[1])
    for version in (0, undone):
        assert correct("delete", numbers=[1], version=version).status_code == 409
    with pytest.raises(corrections.SlicesChanged):
        corrections.correct(stale, [], cast.admin)
    assert slide.slices.count() == 1


@pytest.mark.parametrize(
    "points", [[], [[1, 2]], [[1], [2]], [["nan", 0]] * 3, [[1e30, 0]] * 3, [[0, 0]] * 2001]
)
def test_bad_points_are_refused(correct, points):
    for action in ("add", "split"):
        assert correct(action, points=points).status_code == 400


def test_a_corrected_slide_is_predicted_again_and_undo_brings_the_first_back(slide, correct, mark, train):  # noqa: F811
    mark(slide)
    kind = train().kind
    first = wait(start_prediction(slide, kind))
    whole = source_of(slide).tissue.area
    correct("delete", numbers=[1])
    assert source_of(slide).tissue.area < whole
    assert waiting_version(slide)
    assert not standing_predictions().exists()
    assert wait(start_prediction(slide, kind)) != first
    assert not waiting_version(slide)
    correct("undo")
    assert str(standing_predictions().get().pk) == first["prediction"]
