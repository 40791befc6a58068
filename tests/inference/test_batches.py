"""Predicting many slides, and what lower apps may ask of a model."""

from uuid import uuid4

import pytest

from annotations.models import Shape
from inference.batches import batch_progress, predict_project, revive_batches
from inference.models import Prediction
from inference.training import start_training
from inference.versions import make_current
from slides.aids import aids
from slides.models import Slide
from workspace import accounts
from workspace.errors import UserError
from workspace.jobs import cancel, run_queued, wait
from workspace.models import Role


@pytest.fixture
def version(slide, mark, toy, train):
    mark(slide)
    return train()


def test_thousands_of_slides_put_one_job_in_the_queue_and_one_cancel_ends_them(
    project, slide, version, admin, django_assert_max_num_queries
):
    fields = {name: value for name, value in vars(slide).items() if not name.startswith("_")}
    Slide.objects.bulk_create(Slide(**fields | {"id": uuid4()}) for _ in range(1999))
    url = f"/api/models/{version.pk}/batch/"
    with django_assert_max_num_queries(50):
        assert admin.post(url).json()["left"] == 2000
    wait(project.jobs.get(state="queued"))
    pressed_again = admin.post(url).json()
    assert (pressed_again["slides"], pressed_again["done"], pressed_again["left"]) == (2000, 1, 1999)
    assert pressed_again["status"] == "1 of 2,000 done"
    assert project.jobs.filter(state="queued").count() == 1
    assert admin.delete(url).status_code == 204
    revive_batches()
    run_queued()
    assert Prediction.objects.count() == 1


def test_a_training_waits_for_one_slide_and_not_for_all(project, another_slide, version):
    another_slide("b"), another_slide("c")
    predict_project(version)
    start_training(project, "segmentation")
    run_queued()
    order = list(project.jobs.order_by("finished_at").values_list("kind", flat=True))[1:]
    assert order == ["inference.batch", "inference.train", "inference.batch", "inference.batch"]


def test_a_failed_or_cancelled_slide_stops_no_other_and_can_be_tried_again(
    project, another_slide, version, toy, admin
):
    another_slide("bad"), another_slide("good")
    predict = toy.predict

    def fussy(model, slide, out, progress):
        if slide.name == "bad":
            raise UserError("Its file is missing.")
        predict(model, slide, out, progress)

    predict_project(version)
    cancel(project.jobs.get(state="queued"))
    revive_batches()
    toy.predict = fussy
    run_queued()
    assert [each.slide.name for each in Prediction.objects.all()] == ["good"]
    assert "bad: Its file is missing." in admin.get(f"/projects/{project.pk}/models/").text
    toy.predict = predict
    assert predict_project(version) == 2
    run_queued()
    assert (batch_progress(version)["done"], batch_progress(version)["failed"]) == (2, 0)


def test_changing_access_predicting_a_project_and_rolling_back_change_no_mark(
    project, cast, slide, another_slide, mark, version, train
):
    mark(another_slide("other", "train"))
    before = list(Shape.objects.order_by("pk").values())
    accounts.set_role(project, cast.expert, Role.TRAINEE)
    predict_project(train())
    make_current(version)
    predict_project(version)
    run_queued()
    assert Prediction.objects.count() == 4
    assert list(Shape.objects.order_by("pk").values()) == before


def test_a_study_lists_versions_and_has_only_its_suitable_slides_predicted(
    project, slide, another_slide, version
):
    [aid] = aids().versions(project.pk)
    assert (aid.id, aid.title, aid.synthetic, aid.imported) == (
        version.pk,
        "Segmentation, version 1",
        True,
        False,
    )
    brown, _ = another_slide("brown", stain="SOX10"), another_slide("not in the study")
    aids().predict(aid.id, [slide, brown], None)
    run_queued()
    assert Prediction.objects.get().slide == slide
    assert aids().unpredicted(aid.id, [slide, brown]) == [brown]
    assert "SOX10" in aids().obstacle(aid.id, brown)


def test_a_version_has_learned_from_whoever_trained_or_validated_it_or_any_version_upstream(
    project, slide, another_slide, mark, train, toy
):
    def patient(name, split, fingerprint=None):
        return another_slide(name, split, fingerprint=fingerprint or name)

    early, checking, testing = [mark(patient(split, split)) for split in ("train", "validation", "test")]
    first = train()
    for each in (early, checking):
        each.shapes.all().delete()
    mark(slide)
    toy.builds_on = [first]
    toy.builds_on = [train()]
    last = train()
    assert toy.lessons[-1].upstream[0].folder == toy.builds_on[0].folder

    elsewhere = accounts.create_project("Other")
    twin = patient("same file", "", fingerprint="train")
    twin.case.patient.project = elsewhere
    twin.case.patient.save()
    unseen = [testing, patient("unmarked", "train")]
    everyone = [each.case.patient_id for each in (early, checking, twin, slide, *unseen)]
    assert aids().learned_from(last.pk, everyone) == set(everyone[:4])
    assert aids().learned_from(first.pk, everyone) == set(everyone[:3])
