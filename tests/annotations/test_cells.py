import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotations import cell_file
from annotations.cells import Cell, save_cell_set
from annotations.models import Assignment, CellSet, Review
from annotations.shapes import expert_marks
from skinapp.demo_cells import add_true_cells
from workspace.errors import UserError

WIDTH, HEIGHT = 9000, 4096
CELLS = [
    {"x": 10.5, "y": 20.25, "kind": "Tumour", "radius": 6.5, "score": 0.9},
    {"x": 300, "y": 40, "kind": "Stroma", "radius": None, "score": None},
    {"x": 310, "y": 250, "kind": "Tumour", "radius": None, "score": 0.1},
]


def post(client, slide, **changes):
    body = {"name": "Detections", "cells": CELLS, **changes}
    return client.post(f"/api/slides/{slide.pk}/cell-sets/", body, content_type="application/json")


def dots_of(path, level):
    side = cell_file.SQUARE << level
    for column, row in np.ndindex(WIDTH // side + 1, HEIGHT // side + 1):
        for x, y, count, kind, _ in cell_file.read_dots(path, level, column, row).tolist():
            yield (column + x / 2**16) * side, (row + y / 2**16) * side, count, kind


@settings(max_examples=20)
@given(
    cells=st.lists(
        st.tuples(st.integers(0, WIDTH - 1), st.integers(0, HEIGHT - 1), st.sampled_from("abc")).map(
            lambda fields: Cell(*fields)
        ),
        min_size=1,
    ),
    across=st.tuples(st.integers(-9, WIDTH), st.integers(0, WIDTH + 9)),
)
def test_a_box_gives_its_own_cells_and_every_level_counts_each_cell_once(tmp_path_factory, cells, across):
    path = tmp_path_factory.mktemp("cells") / "set"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cell_file, "CHUNK", 3)
        contents = cell_file.write_cells(path, iter(cells), WIDTH, HEIGHT)
    names = list(contents.counts)
    assert contents.counts == Counter(cell.kind for cell in cells)

    left, right = across
    parts = cell_file.read_cells(path, left, 1000, right, 3000)
    found = [(x, y, names[kind]) for part in parts for x, y, kind, _, _ in part.tolist()]
    assert sorted(found) == sorted(c[:3] for c in cells if left <= c.x < right and 1000 <= c.y < 3000)

    for level in range(cell_file.top_level(WIDTH, HEIGHT) + 1):
        dots = list(dots_of(path, level))
        assert Counter(names[kind] for _, _, count, kind in dots for _ in range(count)) == contents.counts
        centre = np.average([dot[:2] for dot in dots], axis=0, weights=[dot[2] for dot in dots])
        assert centre == pytest.approx(np.mean([cell[:2] for cell in cells], axis=0), abs=1)


def test_the_overview_is_bounded_keeps_a_lone_mitosis_and_is_written_in_bounded_memory(tmp_path, monkeypatch):
    def crowd():
        yield from (Cell(x, y, "Nucleus") for x in range(0, WIDTH, 16) for y in range(0, HEIGHT, 16))
        yield Cell(5000, 3000, "Mitosis")

    monkeypatch.setattr(cell_file, "CHUNK", 2000)
    monkeypatch.setattr(cell_file, "BINS", 16)
    tracemalloc.start()
    contents = cell_file.write_cells(tmp_path / "set", crowd(), WIDTH, HEIGHT)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < contents.counts["Nucleus"] * cell_file.CELL.itemsize
    dots = list(dots_of(tmp_path / "set", cell_file.top_level(WIDTH, HEIGHT)))
    assert len(dots) <= 16 * 16 + 1
    assert (5000, 3000, 1, 1) in dots


def test_a_cell_on_the_far_corner_is_shown(tmp_path):
    cell_file.write_cells(tmp_path / "set", [Cell(2048, 2048, "a")], 2048, 2048)
    assert cell_file.read_dots(tmp_path / "set", 1, 0, 0)["count"].tolist() == [1]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([], "no cells"),
        ([Cell(1, 1, "a"), Cell(1, 10**6, "a")], "outside the slide"),
        ([Cell(float("nan"), 1, "a")], "outside the slide"),
        ([Cell(1, 1, "a", radius=-1)], "negative"),
        ([Cell(1, 1, str(number)) for number in range(65)], "at most 64 classes"),
        ([Cell(1, 1, "a")] * 100_001, "full-resolution pixels"),
    ],
)
def test_bad_cells_are_refused_and_leave_nothing(slide, settings, tmp_path, cells, cause):
    settings.HOME = tmp_path
    with pytest.raises(UserError, match=cause):
        save_cell_set(slide, cells, name="Bad")
    assert not CellSet.objects.exists()
    assert list((tmp_path / "cells").iterdir()) == []


def test_cells_come_back_by_page_and_box_train_nothing_and_can_be_deleted(
    slide, cast, as_user, django_capture_on_commit_callbacks
):
    client = as_user(cast.expert)
    assert post(client, slide, colours={"Tumour": "url(x)"}).status_code == 400
    made = post(client, slide, colours={"Tumour": "#00b8d4"}).json()
    assert made["classes"] == [
        {"name": "Tumour", "colour": "#00b8d4", "count": 2},
        {"name": "Stroma", "colour": "#ffd600", "count": 1},
    ]
    assert client.get(f"/api/slides/{slide.pk}/cell-sets/").json() == [made]
    url = f"/api/cell-sets/{made['id']}/"
    assert client.get(url).json() == {"count": 3, "results": CELLS}
    assert client.get(url, {"offset": 1, "limit": 1}).json() == {"count": 3, "results": CELLS[1:2]}
    assert client.get(url, {"left": 200, "top": 100}).json() == {"count": 1, "results": CELLS[2:]}
    dots = client.get(f"{url}dots/0/0/0/")
    assert np.frombuffer(dots.content, cell_file.DOT)[0].tolist() == (672, 1296, 1, 0, 13)
    assert dots["Cache-Control"].startswith("private")
    assert not expert_marks(slide).exists()

    path = CellSet.objects.get().path
    with django_capture_on_commit_callbacks(execute=True):
        assert client.delete(url).status_code == 204
    assert not path.exists()
    assert client.get(f"{url}dots/0/0/0/").status_code == 404


def test_a_colleagues_cells_cannot_be_deleted_nor_seen_in_independent_reading(slide, cast, as_user):
    url = f"/api/cell-sets/{post(as_user(cast.admin), slide).json()['id']}/"
    client = as_user(cast.expert)
    assert client.delete(url).status_code == 403
    urls = [f"/api/slides/{slide.pk}/cell-sets/", url, f"{url}dots/0/0/0/"]
    assert [client.get(each).status_code for each in urls] == [200, 200, 200]
    review = Review.objects.create(project=slide.project, case=slide.case, independent=True)
    Assignment.objects.create(project=slide.project, review=review, user=cast.expert)
    assert [client.get(each).status_code for each in urls] == [403, 403, 403]


def test_the_demo_has_each_true_nucleus_once_marked_as_synthetic(slide, synthetic):
    truth = synthetic.truth
    add_true_cells(slide, truth)
    add_true_cells(slide, truth)
    cell_set = slide.cell_sets.get()
    counts = Counter({kind["name"]: kind["count"] for kind in cell_set.classes})
    assert cell_set.synthetic
    assert counts.total() == len(truth.nuclei)
    assert counts["Mitosis"] == len(truth.mitoses)
    assert 0 < len(truth.melanocytes) - counts["Mitosis"] <= counts["Melanocyte"] <= len(truth.melanocytes)
