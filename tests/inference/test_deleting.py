import io

import pytest

from inference import deleting
from inference.exchanging import export_version, import_version
from inference.predicting import start_prediction
from inference.training import start_training
from workspace.accounts import create_project
from workspace.jobs import wait


@pytest.fixture
def old(slide, mark, toy, train):
    """A version that a newer one has replaced."""
    mark(slide)
    first, _ = train(), train()
    return first


def test_a_version_goes_with_its_files_and_predictions_and_the_marks_stay(
    project, slide, old, admin, train, django_capture_on_commit_callbacks
):
    wait(start_prediction(slide, "segmentation", version=old))
    folders, marks = [old.folder, slide.predictions.get().folder], slide.shapes.count()
    assert admin.get(f"/projects/{project.pk}/models/?kind=segmentation").text.count(">Delete<") == 1
    with django_capture_on_commit_callbacks(execute=True):
        admin.post(f"/models/{old.pk}/delete/")
    assert not any(folder.exists() for folder in folders)
    assert slide.shapes.count() == marks
    train()
    assert list(project.model_versions.values_list("number", flat=True)) == [3, 2]


def test_a_version_stays_while_anything_depends_on_it(project, slide, old, admin, toy, train):
    def refusal(version):
        reply = admin.delete(f"/api/models/{version.pk}/")
        assert reply.status_code == 400
        return reply.text

    second = project.model_versions.get(number=2)
    assert "the current version" in refusal(second)
    admin.post(f"/models/{old.pk}/make-current/")
    assert "the newest version" in refusal(second)

    said = []
    toy.builds_on, toy.before_step = [old], lambda step: said.append(refusal(second))
    project.model_versions.filter(pk=second.pk).update(number=0)
    train()
    assert "a training that is under way" in said[0]
    assert "builds on it" in refusal(old)

    predicting = start_prediction(slide, "segmentation", version=second)
    assert "it is predicting" in refusal(second)
    wait(predicting)

    elsewhere = create_project("Theirs")
    with io.BytesIO() as file:
        export_version(second, file)
        import_version(elsewhere, file)
    assert "another project has imported it" in refusal(second)
    elsewhere.model_versions.all().delete()

    study = project.studies.create(title="Aided", aid=second.pk)
    assert "the study" in refusal(second)
    study.delete()

    experiment = project.experiments.create(settings={}, slides=[], splits={}, synthetic=True)
    experiment.runs.create(masks=[], scales=[], seed=0, upstream=[str(second.pk)])
    assert "an experiment" in refusal(second)
    experiment.delete()
    assert admin.delete(f"/api/models/{second.pk}/").status_code == 204


def test_automatic_versions_do_not_pile_up_and_no_slide_loses_its_overlay(project, slide, old, monkeypatch):
    def numbers_after_another(predicting=None):
        wait(start_training(project, "segmentation", slide=predicting, automatic=True))
        return sorted(project.model_versions.values_list("number", flat=True))

    monkeypatch.setattr(deleting, "AUTOMATIC_KEPT", 1)
    assert numbers_after_another(slide) == [1, 2, 3]
    assert numbers_after_another() == [1, 2, 3, 4]
    assert numbers_after_another() == [1, 2, 3, 5]
    assert numbers_after_another(slide) == [1, 2, 6]
