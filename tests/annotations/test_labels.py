from uuid import uuid4

import pytest
import shapely
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from annotations.geometry import count_and_area, write_geometry
from annotations.models import Assignment, Review, Shape
from annotations.operations import add_in_bulk


@pytest.fixture
def client(cast, as_user):
    return as_user(cast.expert)


def add(client, project, **fields):
    return client.post(reverse("api-labels", args=[project.pk]), fields, "application/json")


def change(client, label, **fields):
    return client.patch(reverse("api-label", args=[label.pk]), fields, "application/json")


def draw(slide, user, label, *geometries, **fields):
    shapes = [Shape(uid=uuid4(), label=label, geometry=write_geometry(each), **fields) for each in geometries]
    return add_in_bulk(slide, user, shapes), shapes


def test_a_label_is_added_renamed_recoloured_moved_and_given_a_parent(client, project):
    assert add(client, project, name=" Solar   elastosis ", code="EP").status_code == 201
    label, dermis = project.labels.last(), project.labels.get(code="DE")
    assert (label.name, label.code) == ("Solar elastosis", "")
    assert (
        change(client, label, name="Scar", colour="#102030", parent=dermis.pk, position=1).status_code == 200
    )
    listed = client.get(reverse("api-labels", args=[project.pk])).json()
    assert [each["name"] for each in listed[:3]] == ["Background", "Scar", "Stratum corneum"]
    assert [each["position"] for each in listed] == list(range(11))
    assert (listed[1]["colour"], listed[1]["parent"]) == ("#102030", str(dermis.pk))


def test_a_built_in_label_keeps_its_code_and_cannot_be_removed(client, project):
    label = project.labels.get(code="BG")
    assert change(client, label, name="Glass", code="X").json()["code"] == "BG"
    assert "built in" in client.delete(reverse("api-label", args=[label.pk])).json()["detail"]


def test_bad_changes_are_refused_and_change_nothing(client, project, cast):
    labels = {label.code: label for label in project.labels.all()}
    foreign = cast.outsider.memberships.get().project.labels.get(code="EP")
    before = list(project.labels.values())
    for fields, cause in [
        ({"name": "EPIDERMIS"}, "already means"),
        ({"name": "mit"}, "already means"),
        ({"name": "  "}, "needs a name"),
        ({"colour": "red; background: url(x)"}, "#rrggbb"),
        ({"kind": "point"}, "cannot change"),
        ({"parent": labels["DE"].pk}, "part of itself"),
        ({"parent": labels["DMN-M"].pk}, "part of itself"),
        ({"parent": labels["MIT"].pk}, "another area label"),
        ({"parent": foreign.pk}, "of this project"),
    ]:
        response = change(client, labels["DE"], position=0, **fields)
        assert (response.status_code, cause in response.text) == (400, True), response.text
    assert list(project.labels.values()) == before


def test_a_label_is_removed_only_once_no_mark_has_it(client, project, slide):
    dermis = project.labels.get(code="DE")
    scar = project.labels.get(pk=add(client, project, name="Scar", parent=dermis.pk).json()["id"])
    keloid = add(client, project, name="Keloid", parent=scar.pk).json()["id"]
    operation, [shape] = draw(slide, None, scar, shapely.box(0, 0, 9, 9))
    url = reverse("api-label", args=[scar.pk])
    assert "marks on 1 slide have it" in client.delete(f"{url}?from_history=true").json()["detail"]

    deletion = {"id": uuid4(), "changes": [{"shape": shape.uid, "base": operation.pk, "state": None}]}
    client.post(reverse("api-operations", args=[slide.pk]), deletion, "application/json")
    assert client.delete(url).status_code == 409
    assert client.delete(f"{url}?from_history=true").status_code == 204
    assert list(slide.shapes.values_list("label", flat=True)) == [None, None]
    assert project.labels.get(pk=keloid).parent == dermis


def totals(client, slide):
    rows = client.get(reverse("api-label-totals", args=[slide.pk])).json()
    return [(row["name"], row["count"], row["area_px"], row["area_mm2"]) for row in rows]


def test_totals_count_overlaps_once_and_give_square_millimetres_only_with_a_scale(client, project, slide):
    epidermis, mitosis = project.labels.get(code="EP"), project.labels.get(code="MIT")
    slide.mpp_x, slide.mpp_y = 0.25, 0.5
    slide.save()
    draw(slide, None, epidermis, shapely.box(0, 0, 3000, 2000))
    assert totals(client, slide) == [("Epidermis", 1, 6e6, 0.75)]
    draw(slide, None, epidermis, shapely.box(1000, 0, 4000, 2000))
    draw(slide, None, mitosis, shapely.Point(1, 1), shapely.MultiPoint([(2, 2), (3, 3)]))
    draw(slide, None, None, shapely.box(0, 0, 4, 2))
    draw(slide, None, None, shapely.box(0, 0, 500, 500), kind="roi")
    assert totals(client, slide) == [("Epidermis", 2, 8e6, 1), ("Mitosis", 3, 0, 0), ("No label", 1, 8, 1e-6)]
    slide.mpp_x = slide.mpp_y = None
    slide.save()
    assert totals(client, slide)[0] == ("Epidermis", 2, 8e6, None)


def test_an_independent_reader_gets_totals_of_their_own_marks_only(client, project, slide, cast, as_user):
    epidermis = project.labels.get(code="EP")
    draw(slide, cast.admin, epidermis, shapely.box(0, 0, 10, 10))
    draw(slide, cast.expert, epidermis, shapely.box(20, 0, 25, 10))
    review = Review.objects.create(project=project, case=slide.case, independent=True)
    Assignment.objects.create(project=project, review=review, user=cast.expert)
    assert totals(as_user(cast.admin), slide)[0][1:3] == (2, 150)
    assert totals(client, slide)[0][1:3] == (1, 50)


@given(st.lists(st.tuples(*[st.integers(0, 20)] * 2, *[st.integers(1, 8)] * 2), max_size=12))
def test_the_area_of_boxes_is_the_number_of_pixels_that_they_cover(boxes):
    covered = {(x + i, y + j) for x, y, width, height in boxes for i in range(width) for j in range(height)}
    geojsons = [write_geometry(shapely.box(x, y, x + width, y + height)) for x, y, width, height in boxes]
    assert count_and_area(geojsons) == (len(boxes), len(covered))
