from datetime import timedelta

import pytest
from django.db.models import F

from inference.retraining import QUIET, retrain_where_due
from inference.training import start_training
from inference.versions import current_version, make_current
from workspace.jobs import cancel, recovery, run_queued

KIND = "segmentation"


@pytest.fixture
def after(project, toy, admin):
    """Switches automatic training on. `after(time)` lets that pass, and returns the jobs that wait."""
    switch = {"kind": KIND, "automatic": True}
    assert admin.put(f"/api/projects/{project.pk}/train/", switch, "application/json").status_code == 200

    def wait(time):
        retrain_where_due()
        project.auto_trainings.update(changed_at=F("changed_at") - time)
        retrain_where_due()
        return list(project.jobs.filter(state="queued"))

    return wait


def test_it_waits_until_the_marks_have_stopped_coming_and_then_trains_once(project, slide, mark, after):
    assert not after(QUIET)
    mark(slide, "EP", "DE")
    assert not after(QUIET - timedelta(minutes=1))
    mark(slide, "BG")
    assert not after(QUIET - timedelta(minutes=1))
    [job] = after(timedelta(minutes=1))
    cancel(job)
    assert not after(QUIET)
    mark(slide, "COR")
    assert after(QUIET)
    run_queued()
    assert current_version(project, KIND).number == 1


def test_marks_that_someone_has_trained_on_or_that_come_after_switching_off_start_nothing(
    project, slide, mark, train, after, admin
):
    mark(slide)
    train()
    assert not after(QUIET)
    admin.post(f"/projects/{project.pk}/models/automatic/", {"kind": KIND})
    mark(slide, "COR")
    assert not after(QUIET)


@pytest.mark.parametrize(
    ("split", "score", "promoted"),
    [("train", 1, False), ("test", 1, False), ("validation", 0.4, False), ("validation", 0.6, True)],
)
def test_it_replaces_a_current_model_only_with_one_that_validation_shows_to_be_as_good(
    project, slide, another_slide, mark, train, toy, after, split, score, promoted
):
    mark(slide)
    first = train()
    toy.score = lambda model, examples: 0.5 if model.folder == first.folder else score
    mark(another_slide("new", split))
    after(QUIET)
    run_queued()
    assert project.model_versions.get(number=2).current == promoted


def test_an_admin_who_asks_for_the_same_training_makes_it_their_own(project, slide, mark, train, after):
    mark(slide)
    train()
    mark(slide, "COR")
    assert after(QUIET) == [start_training(project, KIND)]
    run_queued()
    assert current_version(project, KIND).number == 2


def test_a_roll_back_during_the_check_stands(project, slide, another_slide, mark, train, toy):
    mark(slide)
    first, _ = train(), train()
    mark(another_slide("v", "validation"))
    toy.score = lambda model, examples: make_current(first) or 0.5
    assert "version 1 was made current while it was checked" in train().verdict
    assert current_version(project, KIND) == first


def test_the_page_says_why_a_training_could_not_start(project, slide, mark, after, admin):
    mark(slide, "EP")
    assert not after(QUIET)
    assert "could not start. Only Epidermis" in admin.get(f"/projects/{project.pk}/models/").text


def test_the_servers_timer_starts_a_training_that_is_due(project, slide, mark, after, monkeypatch):
    mark(slide)
    retrain_where_due()
    project.auto_trainings.update(changed_at=F("changed_at") - QUIET)
    monkeypatch.setattr(recovery, "CHORE_INTERVAL", timedelta(0))
    recovery.Sweeper().tick()
    assert project.jobs.get(state="queued").params["automatic"]
