import shutil

import pytest

from slides.importing import add_slide
from tests.slides.case_rows import add_case, send


@pytest.fixture
def expert(cast, as_user):
    return as_user(cast.expert)


@pytest.fixture
def edit(expert):
    return lambda row, **changes: send(expert, "patch", f"/api/{row._meta.model_name}s/{row.pk}/", **changes)


def splits(project):
    return dict(project.patients.values_list("code", "split"))


def test_every_detail_of_a_case_can_be_changed(project, edit, expert):
    case = add_case(project, "scan")
    details = {
        "name": "S24-1",
        "patient": "P1",
        "site": "Back",
        "procedure": "Shave",
        "age": 0,
        "sex": "male",
    }
    details["diagnosis"] = str(project.diagnoses.first().pk)
    assert edit(case, **details).status_code == 200
    assert expert.get(f"/api/cases/{case.pk}/").json().items() >= details.items()
    assert 'value="0"' in expert.get(f"/cases/{case.pk}/").text


@pytest.mark.parametrize("bad", [{"name": "B"}, {"name": " "}, {"patient": ""}, {"age": 200}, {"sex": "?"}])
def test_a_refused_edit_changes_nothing(project, edit, bad):
    case, _ = add_case(project, "A"), add_case(project, "B")
    assert edit(case, **{"site": "Back", "patient": "P", **bad}).status_code == 400
    assert project.cases.filter(name="A", site="", patient__code="A").exists()


def test_a_corrected_patient_code_keeps_the_patient(project, edit):
    case = add_case(project, "A", split="test")
    edit(case, patient="P1")
    assert list(project.patients.values_list("pk", "code", "split")) == [(case.patient_id, "P1", "test")]


def test_a_new_or_unplaced_patient_takes_the_split_of_the_case(project, edit):
    first, second = add_case(project, "A", "P1", "test"), add_case(project, "B", "P1")
    add_case(project, "C", "P3")
    edit(first, patient="P2")
    edit(second, patient="P3")
    assert splits(project) == {"P2": "test", "P3": "test"}


def test_nothing_passes_between_two_splits(project, edit, expert):
    trained, tested = add_case(project, "A", split="train"), add_case(project, "B", split="test")
    slide = trained.slides.get()
    for refusal in (
        edit(trained, patient="B", site="Back"),
        edit(slide, case=tested.pk),
        send(expert, "post", f"/api/slides/{slide.pk}/move/", name="B"),
    ):
        assert refusal.status_code == 400
        assert "(training)" in refusal.json()["detail"]
    assert project.slides.filter(case__site="", case__patient__split="train").get() == slide


def test_a_moved_slide_brings_its_split_and_leaves_no_empty_case(project, edit):
    slide, target = add_case(project, "A", split="validation").slides.get(), add_case(project, "B")
    assert edit(slide, case=target.pk).json()["case"] == str(target.pk)
    assert splits(project) == {"B": "validation"}
    assert project.cases.get() == target


def test_a_case_with_details_or_viewing_outlives_its_last_slide(project, edit, cast):
    described, viewed, target = add_case(project, "A", age=0), add_case(project, "B"), add_case(project, "C")
    project.tracks.create(case=viewed, user=cast.expert)
    for case in (described, viewed):
        assert edit(case.slides.get(), case=target.pk).status_code == 200
    assert project.cases.count() == 3


def test_a_new_name_starts_another_case_of_the_same_patient(project, expert):
    case = add_case(project, "A", slides=[{}, {}])
    send(expert, "post", f"/api/slides/{case.slides.first().pk}/move/", name="A2")
    assert {each.name: each.slides.count() for each in case.patient.cases.all()} == {"A": 1, "A2": 1}


def test_nothing_of_another_project_can_be_named(project, cast, edit):
    case, foreign = add_case(project, "A"), add_case(cast.outsider.memberships.get().project, "B")
    assert edit(case.slides.get(), case=foreign.pk).status_code == 400
    assert edit(case, diagnosis=foreign.project.diagnoses.first().pk).status_code == 400


@pytest.mark.parametrize("typed", ["", " HE ", "h&e", "H & E", "H+E", "H and E", "Haematoxylin-eosin"])
def test_the_usual_stain_has_one_spelling(project, edit, typed):
    slide = add_case(project, "A", slides=[{"stain": "PAS"}]).slides.get()
    assert edit(slide, stain=typed).json()["stain"] == "H&E"


def test_a_slide_takes_the_projects_spelling_of_a_stain_and_keeps_its_facts(project, edit):
    slide = add_case(project, "A", slides=[{"stain": "SOX10"}, {"name": "b"}]).slides.get(name="b")
    assert edit(slide, stain="HES").json()["stain"] == "HES"
    edit(slide, stain="sox10", block="A1", level="2", width=5, name="c", ready=False)
    assert project.slides.filter(
        stain="SOX10", block="A1", level="2", width=100, name="b", ready=True
    ).exists()


def test_the_page_says_when_a_file_has_gone(project, expert, synthetic, tmp_path):
    slide, _ = add_slide(project, shutil.copy(synthetic.path, tmp_path / "a.tif"))
    assert "has gone" not in expert.get(f"/cases/{slide.case_id}/").text
    slide.source_path.unlink()
    assert "has gone" in expert.get(f"/cases/{slide.case_id}/").text
    assert "has gone" in expert.get(f"/api/slides/{slide.pk}/header/").json()["detail"]
