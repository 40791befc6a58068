import json
import sqlite3
import subprocess
import uuid
from contextlib import closing

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from shapely import Point, box

from annotations import history, importing, operations, transfers
from annotations.completeness import completely_marked
from annotations.formats import reading
from annotations.models import Operation, Review, Shape
from annotations.shapes import expert_marks
from tests.annotations.exchanging import blank_slide, draw, feature, load, saved, shapes_of
from tests.live import MANAGE, Server
from workspace import accounts, jobs
from workspace.errors import UserError
from workspace.models import Job

SQUARE = box(10, 10, 30, 30)


@pytest.fixture
def blank(project):
    return blank_slide(project)


@pytest.fixture
def import_(blank, tmp_path):
    return lambda document, **choices: load(blank, saved(tmp_path, document), **choices)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_labels_are_found_by_name_or_code_in_any_case_and_new_ones_are_added(blank, tmp_path, encoding):
    features = [feature(Point(1, 5), "mitosis"), feature(Point(2, 5), name="mel"), feature(Point(3, 5))]
    result = load(blank, saved(tmp_path, features, encoding=encoding), label="Nucleus")
    assert (result["imported"], result["skipped"]) == (3, [])
    labels = [(mark.label.name, mark.label.kind) for mark in expert_marks(blank)]
    assert labels == [("Mitosis", "point"), ("Melanocyte", "point"), ("Nucleus", "point")]


def test_a_group_can_become_another_label_a_new_one_an_roi_or_nothing(import_, blank):
    features = [feature(box(x, 0, x + 5, 5), name) for x, name in zip(range(0, 50, 10), "ABCDE", strict=True)]
    result = import_(features, labels={"A": "EP", "B": "Scar", "E": ""}, rois=["C"], skip=["D"])
    assert result["skipped"] == ["Shape 4: You chose to leave it out."]
    found = [(shape.kind, shape.label and shape.label.name, shape.note) for shape in shapes_of(blank)]
    assert found == [("mark", "Epidermis", ""), ("mark", "Scar", ""), ("roi", None, "C"), ("mark", None, "")]
    assert [label.name for label in blank.project.labels.filter(code="")] == ["Scar"]
    with pytest.raises(UserError, match=r"no shapes called “Tumor”\. It has “A”"):
        import_(features, skip=["Tumor"])


def test_hundreds_of_names_become_notes_and_not_labels(import_, blank):
    result = import_([feature(Point(x, 1), name=f"Cell {x}") for x in range(201)], label="Nucleus")
    assert (result["labels"], shapes_of(blank)[7].note) == (["Nucleus"], "Cell 7")


def test_nothing_is_dropped_without_being_listed(import_, blank):
    broken = [
        {"type": "Polygon", "coordinates": rings} for rings in ([[[0, 0], [5, 5], [9, 9]]], [["x"]], [])
    ]
    broken += [None, {"type": "Point", "coordinates": [float("nan"), 1]}]
    across_the_edge, outside = box(-10, 0, 10, 10), Point(-50, 5)
    features = [
        feature(across_the_edge),
        feature(outside, "Stray"),
        *({"geometry": each} for each in broken),
        7,
    ]
    result = import_(features)
    assert [line.split(":")[0] for line in result["skipped"]] == [f"Shape {n}" for n in range(2, 9)]
    assert [shape.outline.area for shape in shapes_of(blank)] == [200]
    assert "belongs to this slide" in result["notes"][-1]
    assert not blank.project.labels.filter(name="Stray").exists()
    assert import_(features, keep_outside=True)["imported"] == 1


def test_importing_twice_adds_nothing_until_the_import_is_taken_back(import_, blank, cast):
    features = [feature(SQUARE, "Scar"), feature(Point(1, 1))]
    assert [import_(features)["imported"] for _ in range(2)] == [2, 0]
    [entry] = history.recent_operations(cast.admin, blank, None)
    assert entry["summary"] == "Imported 2 shapes (QuPath GeoJSON)"
    history.take_back(blank, cast.admin, uuid.uuid4(), entry["sequence"])
    assert shapes_of(blank) == []
    assert import_(features)["imported"] == 2


def test_the_duplicate_check_tells_a_blinded_reader_nothing(import_, blank, cast):
    draw(blank, SQUARE, "EP", cast.admin)
    review = Review.objects.create(project=blank.project, case=blank.case, independent=True)
    review.assignments.create(project=blank.project, user=cast.expert)
    assert [import_(feature(SQUARE, "EP"), user=cast.expert)["imported"] for _ in range(2)] == [1, 0]
    assert [shape.owner for shape in shapes_of(blank)] == [cast.admin, cast.expert]


def test_complete_holds_while_the_marks_stand(import_, blank, cast, project):
    features = [feature(SQUARE), feature(box(50, 50, 90, 90), "EP")]
    import_(features, label="Nucleus")
    nucleus = project.labels.get(name="Nucleus")
    assert completely_marked(nucleus) == set()
    assert import_(features, label="nucleus", complete=True)["complete"] == ["Nucleus"]
    assert completely_marked(nucleus) == {blank.pk}
    history.take_back(blank, cast.admin, uuid.uuid4(), 1)
    assert completely_marked(nucleus) == set()

    import_([], label="MIT", complete=True)
    assert completely_marked(project.labels.get(code="MIT")) == {blank.pk}
    with pytest.raises(UserError, match="nothing can be recorded as complete"):
        import_([feature(Point(-5, -5))], label="MEL", complete=True)


def test_an_import_and_a_change_of_access_leave_the_drawn_shapes_alone(import_, blank, cast, project):
    """Field report 12."""
    draw(blank, SQUARE, "EP", cast.expert, note="Mine")
    before = list(Shape.objects.values())
    import_([feature(SQUARE.buffer(3), "DE"), feature(SQUARE, "EP")])
    accounts.set_role(project, cast.expert, "reader")
    history.take_back(blank, cast.admin, uuid.uuid4(), 2)
    assert list(Shape.objects.filter(deleted=False, latest=True).values()) == before


def test_a_failed_import_leaves_no_shape_and_no_label(import_, blank, monkeypatch):
    def fail(operation):
        raise OSError

    monkeypatch.setattr(operations, "publish", fail)
    with pytest.raises(OSError):
        import_(feature(SQUARE, "Scar"), complete=True)
    assert not (Shape.objects.exists() or Operation.objects.exists() or blank.completeness.exists())
    assert not blank.project.labels.filter(name="Scar").exists()


def test_a_killed_import_shows_nothing_and_the_next_clears_it_away(home, synthetic, tmp_path):
    server = Server(home)
    [slide] = server.command("import_slides", synthetic.path, "--project", "Skin")
    path = saved(tmp_path, [feature(Point(x, 5), "Scar") for x in range(30)])
    arguments = ["import_annotations", str(path), "--slide", slide["id"]]
    killed = (
        "import os, sys; from annotations import operations; from django.core.management import call_command;"
        f"operations.publish = lambda operation: os.kill(os.getpid(), 9); call_command(*{arguments})"
    )
    assert subprocess.run([*MANAGE, "shell", "-c", killed], env=server.env).returncode == -9

    def count(rows):
        with closing(sqlite3.connect(home / "skinapp.sqlite3")) as database:
            return database.execute(f"SELECT count(*) FROM annotations_{rows}").fetchone()[0]

    seen = ["shape", "operation WHERE sequence IS NOT NULL", "label WHERE name = 'Scar'"]
    assert list(map(count, seen)) == [30, 0, 0]
    assert server.command(*arguments)["imported"] == 30
    assert list(map(count, seen)) == [30, 1, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"type"', "not valid JSON"),
        ("{}", "no features"),
        ("", "is empty"),
        ("x,y\n1,2", "not a file of annotations"),
        ("<html/>", "not a file of annotations"),
        ("<ASAP_Annotations><Annotations>", "not valid XML"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><Annotations>&b;</Annotations>', "entities"),
        ("<Annotations>" + "<a>" * 200, "nested"),
        ("[" * 100_000, "nested"),
        ('{"classes": {}}', "names the values of a mask"),
        ('{"features": [], "skinapp": {"width": 0}}', "damaged"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_refused_with_its_cause(import_, text, cause):
    with pytest.raises(UserError, match=cause):
        import_(text)


def test_a_file_past_the_limit_is_not_read(blank, tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(reading.MAX_BYTES + 1)
    with pytest.raises(UserError, match="limit of 500 MB"):
        load(blank, tmp_path / "huge")


def test_the_api_previews_imports_and_runs_jobs(blank, cast, as_user):
    def post(x, **fields):
        file = SimpleUploadedFile("a b.json", json.dumps([feature(Point(x, 5), "Tumor")]).encode())
        return as_user(cast.expert).post(
            reverse("api-import-annotations", args=[blank.pk]), {"file": file, **fields}
        )

    preview = post(1, mode="preview").json()
    assert [(group["name"], group["count"]) for group in preview["groups"]] == [("Tumor", 1)]
    assert preview["shapes"] == [{"group": "Tumor", "geometry": {"type": "Point", "coordinates": [1, 5]}}]
    assert shapes_of(blank) == []
    assert post(1, labels='{"Tumor": "MEL"}').json()["labels"] == ["Melanocyte"]
    assert post(1, labels="[3]").status_code == 400

    job = Job.objects.get(pk=post(2, mode="job").json()["id"])
    assert job.kind == importing.import_upload.name
    assert jobs.wait(job)["imported"] == 1
    assert not transfers.folder_of(job.params["folder"]).exists()
    found = [(shape.label.name, shape.owner) for shape in shapes_of(blank)]
    assert found == [("Melanocyte", cast.expert), ("Tumor", cast.expert)]
