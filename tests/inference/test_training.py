from uuid import uuid4

import pytest

from annotations.models import Shape
from annotations.operations import add_in_bulk
from inference.catalogue import KINDS
from inference.kinds.base import Evaluation
from inference.models import Prediction
from inference.predicting import start_prediction
from inference.training import start_training
from inference.versions import current_version, make_current
from slides.models import Patient
from workspace.errors import UserError
from workspace.jobs import cancel, run_queued, wait
from workspace.jobs.running import claim
from workspace.models import Job

KIND = "segmentation"
pytestmark = pytest.mark.usefixtures("toy")


def test_one_marked_slide_makes_a_current_version_that_records_what_made_it(slide, mark, train, encoder):
    mark(slide)
    version = train(seed=7)
    assert (version.number, version.current, version.synthetic) == (1, True, True)
    assert version.settings == {"length": "", "steps": 2, "seed": 7, "encoder": encoder, "stain": "H&E"}
    assert [each["name"] for each in version.classes] == ["Background", "Epidermis", "Dermis"]
    [used] = version.training_set
    assert (used["slide"], used["split"]) == (str(slide.pk), "train")
    assert used["marks"] == {str(shape.uid): 1 for shape in slide.shapes.all()}
    assert version.scores == {}
    assert "no patient is held out" in version.verdict
    assert (version.folder / "toy.safetensors").exists()


def test_no_marks_and_one_label_are_refused_at_once(project, slide, mark):
    with pytest.raises(UserError, match="Nothing is marked yet"):
        start_training(project, KIND)
    mark(slide, "EP")
    point = {"type": "Point", "coordinates": [5, 5]}
    add_in_bulk(slide, None, [Shape(uid=uuid4(), label=project.labels.get(code="DE"), geometry=point)])
    with pytest.raises(UserError, match="Only Epidermis is marked"):
        start_training(project, KIND)
    assert not project.jobs.exists()


def test_marks_on_held_out_patients_alone_are_refused(project, another_slide, mark):
    mark(another_slide("held", "test"))
    with pytest.raises(UserError, match="held out"):
        start_training(project, KIND)


def test_uncalibrated_slides_and_other_stains_are_left_out_by_name(
    project, slide, another_slide, mark, train
):
    mark(another_slide("unscaled", mpp_x=None, mpp_y=None))
    with pytest.raises(UserError, match="“unscaled” has no scale"):
        start_training(project, KIND)
    sox = mark(another_slide("brown", stain="SOX10"))
    mark(slide)
    version = train()
    assert [each["slide"] for each in version.training_set] == [str(slide.pk)]
    assert "“brown” is stained with SOX10" in version.notes[0]
    assert "“unscaled” has no scale" in version.notes[1]
    with pytest.raises(UserError, match="the model is for H&E"):
        start_prediction(sox, KIND)


def test_a_fit_gets_no_test_patient_and_no_class_that_only_held_out_patients_have(
    slide, another_slide, mark, train, toy
):
    mark(slide, "EP", "DE")
    checking = mark(another_slide("v", "validation"), "COR", "DE")
    mark(another_slide("t", "test"), "BG", "EP")
    version = train()
    [lesson] = toy.lessons
    assert [[each.slide for each in split] for split in (lesson.training, lesson.validation)] == [
        [slide],
        [checking],
    ]
    assert [each["name"] for each in version.classes] == ["Epidermis", "Dermis"]
    assert version.scores["validation"]["classes"].keys() == {"Stratum corneum", "Dermis"}
    assert version.scores["test"]["classes"].keys() == {"Background", "Epidermis"}


@pytest.mark.parametrize(("validation", "test", "promoted"), [(0.4, 0.9, False), (0.6, 0.1, True)])
def test_validation_promotes_and_test_only_reports(
    project, slide, another_slide, mark, train, monkeypatch, validation, test, promoted
):
    mark(slide)
    first = train()
    mark(another_slide("v", "validation"), "EP")
    mark(another_slide("t", "test"), "DE")
    by_label = {
        str(project.labels.get(code=code).pk): score for code, score in [("EP", validation), ("DE", test)]
    }

    def evaluate(model, examples, progress):
        label = examples[0].data.regions[0].label
        return Evaluation({label: 0.5 if model.folder == first.folder else by_label[label]}, "marks")

    monkeypatch.setattr(KINDS[KIND], "evaluate", evaluate)
    second = train()
    assert current_version(project, KIND) == (second if promoted else first)
    assert f"scored {validation:.3f} on the validation patients, and version 1 scored 0.500" in second.verdict
    for version in (second, first):
        make_current(version)
        assert current_version(project, KIND) == version


def test_synthetic_slides_do_not_judge_a_model_that_learned_from_real_tissue(another_slide, mark, train):
    mark(another_slide("real", "train", synthetic=False))
    mark(another_slide("made up", "validation"))
    version = train()
    assert (version.synthetic, version.scores) == (False, {})
    assert "“made up” is synthetic" in version.notes[0]


def test_a_request_without_settings_reuses_the_last_ones(project, slide, mark, train):
    mark(slide)
    first = start_training(project, KIND)
    assert first.params["settings"]["steps"] == KINDS[KIND].steps["standard"]
    cancel(first)
    version = train(steps=3, seed=4)
    again = start_training(project, KIND)
    assert again.params["settings"] == version.settings
    cancel(again)
    assert (
        start_training(project, KIND, length="quick").params["settings"]["steps"]
        == KINDS[KIND].steps["quick"]
    )


@pytest.mark.parametrize("bad", [{"steps": 0}, {"seed": -1}, {"length": "forever"}, {"stain": "PAS"}])
def test_bad_settings_are_refused(project, slide, mark, bad):
    mark(slide)
    with pytest.raises(UserError):
        start_training(project, KIND, **bad)


def test_a_second_press_joins_the_job_and_gets_its_own_slide_predicted(project, slide, another_slide, mark):
    other = another_slide("other")
    job = start_training(project, KIND, slide=mark(slide), steps=2)
    assert start_training(project, KIND, slide=other) == job
    wait(job)
    assert {each.slide for each in Prediction.objects.all()} == {slide, other}


def test_a_request_for_other_settings_does_not_get_the_job_that_waits(project, slide, mark):
    mark(slide)
    first = start_training(project, KIND, steps=2)
    assert start_training(project, KIND, steps=2) == first
    assert start_training(project, KIND, steps=3).params["settings"]["steps"] == 3


def test_marks_made_since_a_training_began_get_a_training_of_their_own(project, slide, mark):
    first = start_training(project, KIND, slide=mark(slide, "EP", "DE"), steps=2)
    assert start_training(project, KIND, slide=mark(slide, "BG")) == first
    assert claim(first)
    assert start_training(project, KIND, slide=slide) == first
    second = start_training(project, KIND, slide=mark(slide, "COR"))
    assert second != first
    assert start_training(project, KIND, slide=slide) == second


def test_a_press_after_the_learning_has_ended_still_gets_its_overlay(project, slide, another_slide, mark):
    job = start_training(project, KIND, slide=mark(slide), steps=2)
    other = another_slide("other")
    presses = []

    def press_once(running):
        if running.message == "Predicting the slide" and not presses:
            presses.append(start_training(project, KIND, slide=other))

    wait(job, press_once)
    run_queued()
    assert other.predictions.exists()


def test_every_suitable_slide_can_be_predicted_after_a_training(project, slide, another_slide, mark):
    other = another_slide("other")
    another_slide("unscaled", mpp_x=None, mpp_y=None)
    start_training(project, KIND, slide=mark(slide), predict_all=True, steps=2)
    run_queued()
    assert list(project.jobs.values_list("state", flat=True)) == ["done", "done"]
    assert {each.slide for each in Prediction.objects.all()} == {slide, other}


def test_a_job_that_runs_again_after_publishing_adds_nothing(project, slide, mark):
    job = start_training(project, KIND, slide=mark(slide), steps=2)
    first = wait(job)
    Job.objects.filter(pk=job.pk).update(state="queued")
    assert wait(job) == first
    assert (project.model_versions.count(), slide.predictions.count()) == (1, 1)


def test_a_failed_training_leaves_the_old_model_and_no_files(project, slide, mark, train, toy, settings):
    mark(slide)
    first = train()
    toy.before_step = lambda step: 1 / 0
    with pytest.raises(UserError, match="ZeroDivisionError"):
        train()
    assert list(project.model_versions.filter(current=True)) == [first]
    assert not list((settings.HOME / "unfinished-models").iterdir())


def test_training_and_predicting_change_no_mark_and_place_only_marked_patients(
    slide, another_slide, mark, train
):
    another_slide("unmarked")
    before = list(mark(slide).shapes.order_by("id").values())
    train(slide=slide)
    assert list(Shape.objects.order_by("id").values()) == before
    assert Patient.objects.get(code="unmarked").split == ""


def test_deleting_a_version_removes_its_files(slide, mark, train, django_capture_on_commit_callbacks):
    version = train(slide=mark(slide))
    folders = [version.folder, slide.predictions.get().folder]
    assert all(folder.exists() for folder in folders)
    with django_capture_on_commit_callbacks(execute=True):
        version.delete()
    assert not any(folder.exists() for folder in folders)
