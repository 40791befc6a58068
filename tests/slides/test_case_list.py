import uuid

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image

from annotations.models import Shape
from annotations.operations import add_in_bulk
from slides.importing import import_slides
from slides.ordering import neighbours
from slides.sheets.importing import import_sheet
from slides.sheets.report import Choices
from tests.slides.case_rows import add_case, send
from tests.slides.slide_files import picture
from tutoring.courses import offer_case
from workspace.jobs import run_queued

UNCALIBRATED = {"mpp_x": None, "mpp_y": None}


@pytest.fixture
def expert(cast, as_user):
    return as_user(cast.expert)


@pytest.fixture
def listed(project, expert):
    """The names that the API lists, having checked that the page lists the same."""

    def names(**query):
        found = expert.get(f"/api/projects/{project.pk}/cases/", query).json()["results"]
        shown = expert.get(f"/projects/{project.pk}/cases/", query).context["cases"]
        assert [case.name for case in shown] == [case["name"] for case in found]
        return "".join(case.name for case in shown)

    return names


@pytest.fixture
def three(project, cast):
    melanoma, carcinoma = (
        project.diagnoses.get(name=n) for n in ("Melanoma in situ", "Basal cell carcinoma")
    )
    b = add_case(project, "B", "Émile", "test", [{"name": "scan_77.svs"}, {"stain": "SOX10"}], site="Back")
    a = add_case(project, "A", "Zoe", site="Left cheek", diagnosis=melanoma, slides=[UNCALIBRATED])
    add_case(project, "C", "Max", "train", site="Left arm", diagnosis=carcinoma)
    add_case(cast.outsider.memberships.get().project, "X", "Max", site="Left arm")
    offer_case(a, None)
    dot = Shape(
        uid=uuid.uuid4(), label=project.labels.first(), geometry={"type": "Point", "coordinates": [1, 1]}
    )
    add_in_bulk(b.slides.first(), None, [dot])
    return melanoma


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("left", "AC"),
        ("LEFT melanoma", "A"),
        ("max", "C"),
        ("émile", "B"),
        ("scan_77", "B"),
        ("%", ""),
        ("_", "B"),
    ],
)
def test_every_word_must_occur_somewhere_in_the_case(three, listed, words, names):
    assert listed(q=words) == names


def test_filters_narrow_the_list_alone_and_together(three, listed):
    assert listed() == listed(q="", diagnosis="", stain="", split="", scale="", status="", sort="") == "ABC"
    assert listed(diagnosis=three.pk) == listed(scale="uncalibrated") == listed(split="none") == "A"
    assert listed(stain="SOX10") == listed(split="test") == "B"
    assert listed(stain="H&E", q="left", split="train") == "C"
    assert listed(stain="SOX10", scale="uncalibrated") == ""


def test_work_statuses_come_from_marks_diagnoses_and_courses(project, three, listed, expert):
    found = {
        status: listed(status=status) for status in ("unmarked", "marked", "undiagnosed", "diagnosed", "open")
    }
    assert found == {"unmarked": "AC", "marked": "B", "undiagnosed": "B", "diagnosed": "AC", "open": "A"}
    first = expert.get(f"/api/projects/{project.pk}/cases/").json()["results"][0]
    assert {"unmarked", "diagnosed", "open"} <= set(first["statuses"])
    project.exercises.update(withdrawn=True)
    assert listed(status="open") == ""


def test_the_list_sorts_both_ways(three, listed):
    assert [listed(sort=sort) for sort in ("-name", "site", "-added")] == ["CBA", "BCA", "CAB"]
    assert listed(sort="diagnosis", status="diagnosed") == listed(sort="patient", q="left") == "CA"


@pytest.mark.parametrize(
    "query", [{"sort": "source"}, {"status": "odd"}, {"diagnosis": "7"}, {"q": "a " * 11}, {"q": "a\0"}]
)
def test_a_bad_filter_is_refused(project, expert, query):
    for url in (f"/api/projects/{project.pk}/cases/", f"/projects/{project.pk}/cases/"):
        assert expert.get(url, query).status_code == 400


@pytest.mark.parametrize("prefix", ["", "/api"])
def test_the_number_of_queries_does_not_grow_with_the_cases(project, expert, prefix):
    def queries():
        with CaptureQueriesContext(connection) as made:
            assert expert.get(f"{prefix}/projects/{project.pk}/cases/?q=case&page=2").status_code == 200
        return len(made)

    add_case(project, "case", slides=[{}, {"ready": False}])
    few = queries()
    for number in range(90):
        add_case(
            project, f"case {number}", diagnosis=project.diagnoses.first(), slides=[{}, {"ready": False}]
        )
    assert queries() == few


@pytest.mark.parametrize("sort", ["name", "-site", "diagnosis"])
def test_pages_from_either_end_add_up_to_the_whole_list(project, expert, sort):
    for number in range(7):
        add_case(
            project,
            str(number),
            site="ab"[number % 2],
            diagnosis=project.diagnoses.first() if number % 3 else None,
        )

    def names(**paging):
        found = expert.get(f"/api/projects/{project.pk}/cases/", {"sort": sort, **paging}).json()
        return [case["name"] for case in found["results"]]

    assert [name for offset in range(0, 10, 2) for name in names(limit=2, offset=offset)] == names()
    assert len(names()) == 7


def test_an_empty_project_says_what_to_do(project, expert):
    assert "adding your scans" in expert.get(f"/projects/{project.pk}/cases/").text


def test_rows_show_classes_and_badges_and_keep_names_as_text(project, expert):
    diagnosis = project.diagnoses.get(name="Melanoma in situ")
    add_case(project, "<b>bold", diagnosis=diagnosis, slides=[{"synthetic": True, **UNCALIBRATED}])
    table = expert.get(f"/projects/{project.pk}/cases/").text.partition("<tbody>")[2]
    for text in ("2.0 class II<", "1 class III<", ">Synthetic<", ">Uncalibrated</a>", "&lt;b&gt;bold"):
        assert text in table
    assert "<b>" not in table


def test_a_failed_preparation_shows_its_cause_and_can_be_tried_again(project, expert, tmp_path):
    path = tmp_path / "photo.png"
    Image.fromarray(picture(300, 200)).save(path)
    [slide] = import_slides(project, [path]).slides
    url = f"/projects/{project.pk}/cases/"
    assert "Being prepared" in expert.get(url).text
    path.rename(tmp_path / "away")
    run_queued()
    assert "Try again" in expert.get(url).text
    assert "file has gone" in expert.get(url).text
    (tmp_path / "away").rename(path)
    assert expert.post(f"/api/slides/{slide.pk}/prepare/").status_code == 202
    assert "Being prepared" in expert.get(url).text
    run_queued()
    assert slide.thumbnail_url in expert.get(url).text


def test_neighbours_follow_the_list_and_skip_slides_that_are_not_ready(project, cast):
    add_case(project, "C", slides=[{"name": "5", "level": "2"}, {"name": "4", "level": "1"}])
    add_case(project, "B", slides=[{"ready": False}])
    add_case(project, "A", slides=[{"name": "3", "block": "B"}, {"name": "1"}, {"name": "2", "ready": False}])
    add_case(cast.outsider.memberships.get().project, "B")
    found = {name: [str(other) for other in neighbours(project.slides.get(name=name))] for name in "12345"}
    assert found == {
        "1": ["None", "3"],
        "2": ["1", "3"],
        "3": ["1", "4"],
        "4": ["3", "5"],
        "5": ["4", "None"],
    }


def test_numbers_in_names_sort_by_their_value_also_after_a_change(project, expert, listed):
    levels = [{"level": "L10"}, {"level": "L2"}]
    cases = {name: add_case(project, name, slides=levels) for name in ("S10", "s3", "S2", "S02", "S1-12")}
    assert listed() == listed(sort="patient") == "S1-12S02S2s3S10"
    before, after = neighbours(cases["S2"].slides.get(level="L2"))
    assert (before.case.name, before.level, after.case.name, after.level) == ("S02", "L10", "S2", "L10")
    assert neighbours(cases["s3"].slides.get(level="L10"))[1].case.name == "S10"
    send(expert, "patch", f"/api/cases/{cases['S2'].pk}/", name="S11", patient="S9")
    assert (listed(), listed(sort="patient")) == ("S1-12S02s3S10S11", "S1-12S02s3S11S10")
    import_sheet(project, b"slide,case,patient\nS02-0,S100,S100\nS02-1,S20,S20", Choices(), preview=False)
    assert (listed(), listed(sort="patient")) == ("S1-12s3S10S11S20S100", "S1-12s3S11S10S20S100")
