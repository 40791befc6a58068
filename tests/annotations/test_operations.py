from uuid import uuid4

import pytest
import shapely
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from annotations.geometry import read_geometry
from annotations.shapes import expert_marks
from workspace.errors import UserError


def square(side):
    return {"geometry": shapely.geometry.mapping(shapely.box(0, 0, side, side))}


@pytest.fixture
def editor(slide, cast, as_user):
    client = as_user(cast.expert)

    class Editor:
        def post(self, shape, base, state, id=None):
            body = {"id": id or uuid4(), "changes": [{"shape": shape, "base": base, "state": state}]}
            return client.post(reverse("api-operations", args=[slide.pk]), body, "application/json")

        def send(self, *change, **options):
            response = self.post(*change, **options)
            assert response.status_code == 200, response.text
            return response.json()

        def shapes(self, **query):
            return client.get(reverse("api-shapes", args=[slide.pk]), query).json()["shapes"]

        def sides(self):
            return sorted(shapely.geometry.shape(shape["geometry"]).bounds[2] for shape in self.shapes())

    return Editor()


def test_a_new_project_has_the_labels_of_the_papers(project):
    codes = [label.code for label in project.labels.all()]
    assert codes == ["BG", "COR", "EP", "DE", "EPN", "DMN", "DMN-N", "DMN-M", "MIT", "MEL"]


def test_an_operation_sent_twice_is_applied_once(editor):
    shape, id = uuid4(), uuid4()
    assert editor.send(shape, None, square(1), id=id) == editor.send(shape, None, square(1), id=id)
    assert editor.sides() == [1]


def test_two_edits_of_one_version_are_both_kept_and_later_edits_follow_their_own(editor):
    shape = uuid4()
    base = editor.send(shape, None, square(1))["id"]
    theirs = editor.send(shape, base, square(2))
    mine = editor.send(shape, base, square(3))
    assert (len(theirs["conflicts"]), len(mine["conflicts"])) == (0, 1)
    assert editor.send(shape, mine["id"], square(4))["conflicts"] == []
    assert editor.sides() == [2, 4]


def test_a_stale_delete_does_not_remove_newer_work(editor):
    shape = uuid4()
    base = editor.send(shape, None, square(1))["id"]
    editor.send(shape, base, square(2))
    assert editor.send(shape, base, None)["conflicts"] == [{"shape": str(shape), "copy": None}]
    assert editor.sides() == [2]


def test_an_edit_brings_back_what_another_deleted(editor):
    shape = uuid4()
    base = editor.send(shape, None, square(1))["id"]
    editor.send(shape, base, None)
    assert editor.send(shape, base, square(2))["conflicts"]
    assert editor.sides() == [2]


def test_catching_up_gives_what_changed_and_nothing_is_hard_deleted(editor, slide):
    gone = uuid4()
    base = editor.send(gone, None, square(1))["id"]
    seen = editor.send(uuid4(), None, square(2))["sequence"]
    editor.send(gone, base, None)
    assert [(shape["id"], shape["deleted"]) for shape in editor.shapes(after=seen)] == [(str(gone), True)]
    assert slide.shapes.get(uid=gone, version=1).outline.area == 1


def test_only_labelled_marks_train(editor, slide, project):
    label = project.labels.get(code="EP").pk
    for state in [{"label": label}, {"label": label, "kind": "roi"}, {}]:
        editor.send(uuid4(), None, square(1) | state)
    assert expert_marks(slide).count() == 1


def test_another_projects_label_is_refused(editor, cast):
    label = cast.outsider.memberships.get().project.labels.first().pk
    assert "not one of this project's" in editor.post(uuid4(), None, square(1) | {"label": label}).text
    assert editor.shapes() == []


def test_a_bow_tie_keeps_both_lobes():
    repaired = read_geometry({"type": "Polygon", "coordinates": [[[0, 0], [2, 2], [2, 0], [0, 2]]]})
    assert (repaired.is_valid, repaired.area) == (True, 2)


numbers = st.integers(-5, 5) | st.floats() | st.none() | st.text(max_size=1)
rings = st.lists(st.lists(st.lists(st.integers(0, 5), min_size=2, max_size=2), max_size=8), max_size=3)


@given(
    st.sampled_from(["Point", "LineString", "Polygon", "MultiPolygon", "Blob"]),
    rings | st.recursive(numbers, st.lists),
)
def test_any_coordinates_give_a_valid_shape_or_a_clear_error(kind, coordinates):
    try:
        geometry = read_geometry({"type": kind, "coordinates": coordinates})
    except UserError:
        return
    assert geometry.is_valid and not geometry.is_empty
