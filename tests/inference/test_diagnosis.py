import io
import json
from uuid import uuid4

import pytest
import shapely
from django.core.management import call_command

from annotations.models import Shape
from annotations.operations import add_in_bulk
from inference.catalogue import KINDS
from inference.choosing import choose_settings
from inference.kinds.diagnosis.findings import read_finding
from inference.lineage import learned_from, with_upstream
from inference.overlays import overlays_of
from inference.planning import plan_training
from inference.survey import Survey
from inference.training import start_training
from tests.inference.findings import store_version
from tests.inference.test_evidence import blind
from workspace.errors import UserError
from workspace.jobs import wait

KIND = KINDS["diagnosis"]


def set_class(slide, numeral):
    slide.case.diagnosis = slide.project.diagnoses.filter(mpath_1=numeral).first()
    slide.case.save()
    return slide


@pytest.fixture
def cases(another_slide, mark):
    """One image at a scale for each patient, so that their features differ."""
    plan = {
        "mild": ("I", "train"),
        "deep": ("V", "train"),
        "check": ("V", "validation"),
        "test": ("I", "test"),
    }
    return {
        name: set_class(another_slide(name, split, fingerprint=name, mpp_x=0.3 + at / 20, mpp_y=0.3), numeral)
        for at, (name, (numeral, split)) in enumerate(plan.items())
    }


@pytest.fixture
def diagnose(project):
    def run(slide=None, **choices):
        job = start_training(project, "diagnosis", slide=slide, steps=2, choices=choices)
        return project.model_versions.get(pk=wait(job)["id"])

    return run


def fake_segmentation(project, codes, **fields):
    classes = [each for each in KINDS["segmentation"].classes(project) if each["code"] in codes]
    project.model_versions.update(current=False)
    empty = {"training_set": [], "splits": {}, "scores": {}, "notes": [], "training_seconds": 0}
    return project.model_versions.create(
        kind="segmentation",
        number=project.model_versions.count() + 1,
        current=True,
        synthetic=False,
        settings={"stain": "H&E"},
        classes=classes,
        **empty | fields,
    )


def test_a_model_trains_reports_predicts_and_travels(project, cases, diagnose, admin, tmp_path):
    slide = cases["test"]
    version = diagnose(slide, scales=["7.5", "12.5"])
    assert version.current and version.synthetic
    assert [each["id"] for each in version.classes] == ["MMD", "T1b"]
    assert (version.scores["test"]["basis"], version.scores["test"]["patients"]) == ("cases", 1)
    assert b"7.5x, 12.5x" in admin.get(f"/models/{version.pk}/").content
    assert overlays_of(slide)[0]["layers"][0]["title"] == "Attention"

    def command(*arguments):
        call_command(*map(str, arguments), stdout=io.StringIO())

    command("export_model", "diagnosis", "--project", "Skin", "--out", tmp_path / "model.zip")
    command("import_model", tmp_path / "model.zip", "--project", "Theirs")
    for name in ("Skin", "Theirs"):
        command(
            "predict", "diagnosis", "--project", name, "--slide", slide.pk, "--out", tmp_path / f"{name}.json"
        )
    ours, theirs = (json.loads((tmp_path / f"{name}.json").read_text()) for name in ("Skin", "Theirs"))
    assert ours == theirs and ours["synthetic"] and len(ours["slices"]) == 2
    assert ours["probabilities"][ours["class"]] == max(ours["probabilities"].values())
    assert sum(ours["probabilities"].values()) == pytest.approx(1)


def test_nothing_about_a_test_patient_reaches_a_prediction(project, cases, mark, train, diagnose):
    tested = cases["test"]
    mark(cases["mild"])

    def findings(new_masks=True):
        if new_masks:
            train()
        version = diagnose(tested, masks=["EP", "DE"], architecture="mil")
        assert [each.kind for each in with_upstream(version)] == ["diagnosis", "segmentation"]
        assert not learned_from(version, [tested.case.patient_id])
        return read_finding(version.predictions.get().folder)

    before = findings()
    mark(set_class(tested, "V"))
    roi = shapely.geometry.mapping(tested.slices.first().outline)
    add_in_bulk(tested, None, [Shape(uid=uuid4(), kind=Shape.Kind.ROI, geometry=roi)])
    assert findings() == before
    # The same ROI on a training patient does tell.
    add_in_bulk(cases["deep"], None, [Shape(uid=uuid4(), kind=Shape.Kind.ROI, geometry=roi)])
    assert findings(new_masks=False) != before


def test_a_test_patient_in_any_upstream_version_stops_the_training(project, cases, another_slide, diagnose):
    twin = another_slide("twin", "train", fingerprint="test")
    used = [{"slide": str(twin.pk), "patient": str(twin.case.patient_id), "split": "train"}]
    earlier = fake_segmentation(project, ["EP"], training_set=used)
    fake_segmentation(project, ["EP"], upstream=[str(earlier.pk)])
    with pytest.raises(UserError, match="learned from the patient of “test”"):
        diagnose(masks=["EP"])


def test_only_melanocytic_h_and_e_cases_with_a_class_train(project, cases, another_slide):
    carcinoma = another_slide("carcinoma").case
    carcinoma.diagnosis = project.diagnoses.filter(melanocytic=False).first()
    carcinoma.save()
    set_class(another_slide("stained", stain="SOX10"), "V")
    plan = plan_training(project, KIND)
    assert sum(each["slides"] for each in plan["splits"].values()) == len(cases)
    assert "without a class or without tissue: 1." in " ".join(plan["advice"])
    project.slides.update(stain="SOX10")
    with pytest.raises(UserError, match="the model is for H&E"):
        start_training(project, "diagnosis")


def test_a_changed_class_counts_as_a_new_example(project, cases):
    before = KIND.revision(project)
    set_class(cases["mild"], "II")
    assert KIND.revision(project) == before
    set_class(cases["mild"], "III")
    assert KIND.revision(project) != before


def test_the_nest_masks_are_the_default_once_a_segmentation_model_has_them(project):
    assert "masks" not in choose_settings(project, KIND)["choices"]
    fake_segmentation(project, ["EP", "DE", "EPN"])
    assert choose_settings(project, KIND)["choices"]["masks"] == []
    fake_segmentation(project, ["EP", "DE", "EPN", "DMN", "DMN-N", "DMN-M"])
    assert choose_settings(project, KIND)["choices"]["masks"] == ["EPN", "DMN-M"]
    with pytest.raises(UserError, match="choose one or more of"):
        choose_settings(project, KIND, choices={"scales": []})


def test_no_masks_is_remembered_only_if_the_nest_masks_were_there_to_turn_down(project):
    def after_a_training_without(number):
        settings = choose_settings(project, KIND, choices={"masks": []})
        store_version(project, number=number, current=False, settings=settings)
        fake_segmentation(project, ["EP", "DE", "EPN", "DMN", "DMN-N", "DMN-M"])
        return choose_settings(project, KIND)["choices"]["masks"]

    fake_segmentation(project, ["EP", "DE"])
    assert after_a_training_without(1) == ["EPN", "DMN-M"]
    assert after_a_training_without(2) == []


@pytest.mark.parametrize("original", ["mild", "check"])
def test_a_file_that_was_added_twice_never_tests_a_model_that_learned_from_it(
    project, cases, another_slide, original
):
    copy = set_class(another_slide("copy", "test", fingerprint=original), "I")
    another_slide("sibling", case_id=copy.case_id, fingerprint="sibling")
    survey = Survey(project, KIND)
    assert {slide.name for slide in survey.slides} == set(cases)
    assert "“copy” and “sibling” is held out, but" in survey.notes[0]


def test_a_blinded_expert_cannot_read_a_reference_off_the_scores(
    project, cases, diagnose, cast, as_user, admin
):
    version, expert = diagnose(), as_user(cast.expert)
    closed = [f"/models/{version.pk}/", f"/api/models/{version.pk}/"]
    listing = f"/api/projects/{project.pk}/models/"
    # With one test patient, the scores name one class.
    reference = "Nevus, mild or moderate atypia"
    assert all(reference in expert.get(url).text for url in [*closed, listing])
    blind(cast.expert, cases["test"].case)
    assert {expert.get(url).status_code for url in closed} == {403}
    for url in (listing, f"/api/jobs/{version.pk}/", f"/projects/{project.pk}/models/?kind=diagnosis"):
        assert (reply := expert.get(url)).status_code == 200
        assert reference not in reply.text
    assert reference in admin.get(listing).text
