import os

import pytest

from inference.curves import MAX_POINTS, CurveLog
from inference.resuming import clear_abandoned
from inference.training import start_training
from workspace.errors import UserError
from workspace.jobs import wait
from workspace.jobs.running import Stopped


@pytest.fixture
def kept(project, settings):
    return lambda: list(settings.HOME.glob(f"checkpoints/{project.pk}-*"))


@pytest.fixture
def interrupt(project, slide, mark, toy):
    """Stop a training of six steps before its fourth, which is one step after a checkpoint."""
    mark(slide, "EP", "DE")

    def run(error=Stopped):
        def stop(step):
            if step == 4:
                raise error

        toy.before_step = stop
        job = start_training(project, "segmentation", steps=6)
        with pytest.raises(UserError):
            wait(job)
        toy.before_step = lambda step: None
        toy.steps_taken.clear()
        return job

    return run


def test_asking_again_resumes_with_one_whole_curve_and_leaves_nothing(interrupt, toy, train, kept, admin):
    job = interrupt()
    so_far = admin.get(f"/api/jobs/{job.pk}/curves/").json()
    assert so_far == {"kind": "segmentation", "curves": {"Loss": [[1, 1], [2, 0.5], [3, 0.33333]]}}
    version = train(steps=6)
    assert toy.steps_taken == [3, 4, 5, 6]
    assert [step for step, _ in version.curves["Loss"]] == [1, 2, 3, 4, 5, 6]
    assert "interrupted" in version.notes[0]
    assert admin.get(f"/api/jobs/{version.pk}/curves/").json()["curves"] == version.curves
    assert not kept()


@pytest.mark.parametrize("change", ["marks", "seed", "scale"])
def test_other_examples_or_settings_start_afresh(interrupt, toy, train, kept, slide, mark, change):
    interrupt()
    if change == "marks":
        mark(slide, "EP")
    if change == "scale":
        slide.project.slides.update(mpp_x=0.9)
    train(steps=6, seed=int(change == "seed"))
    assert toy.steps_taken == [1, 2, 3, 4, 5, 6]
    assert not kept()


def test_a_fault_takes_the_checkpoint_that_may_have_caused_it(interrupt, kept):
    interrupt(UserError("The checkpoint is damaged."))
    assert not kept()


def test_a_checkpoint_that_nobody_came_back_for_goes_after_a_week_unless_its_job_waits(interrupt, kept):
    job = interrupt()
    clear_abandoned()
    [folder] = kept()
    os.utime(folder, (0, 0))
    job.project.jobs.update(state="queued")
    clear_abandoned()
    assert kept()
    job.project.jobs.update(state="cancelled")
    clear_abandoned()
    assert not kept()


def test_a_long_curve_is_thinned_and_keeps_its_end_but_no_infinity(tmp_path):
    log = CurveLog(tmp_path)
    for step in range(5000):
        log.plot("Loss", step, step)
    log.plot("Loss", 5000, float("nan"))
    points = log.curves["Loss"]
    assert MAX_POINTS / 2 < len(points) <= MAX_POINTS
    assert points == sorted(points)
    assert points[-1] == (4999, 4999)
