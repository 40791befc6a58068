import errno
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from workspace import jobs
from workspace.errors import UserError
from workspace.jobs import Queue, recovery, running
from workspace.models import Job

FAILURES = {
    "user": UserError("There are no marks."),
    "disk": OSError(errno.ENOSPC, "No space left on device"),
    "bug": KeyError("/secret/path"),
}


@jobs.job("test.double", Queue.QUICK)
def double(run, number):
    run.progress(0.5, "Doubling")
    with run.publishing():
        return 2 * number


@jobs.job("test.fail", Queue.QUICK)
def fail(run, how):
    raise FAILURES[how]


def abandon(job):
    """As if a worker on another machine had claimed the job and died."""
    assert running.claim(job)
    Job.objects.filter(pk=job.pk).update(host="elsewhere", lease_until=timezone.now() - timedelta(seconds=1))


def test_with_no_worker_the_caller_runs_its_own_job(project):
    assert jobs.wait(jobs.submit(double, project, "Double", number=21)) == 42


def test_only_one_of_two_workers_gets_a_job(project):
    job = jobs.submit(double, project, "Double", number=1)
    assert [running.claim(Job.objects.get(pk=job.pk)) for _ in range(2)] == [True, False]


def test_the_same_work_is_not_queued_twice(project):
    first, second = (jobs.submit(double, project, "Double", key="same", number=1) for _ in range(2))
    assert first == second


@pytest.mark.parametrize(
    ("how", "shown"), [("user", "no marks"), ("disk", "disk is full"), ("bug", "KeyError")]
)
def test_a_failure_is_readable(project, how, shown):
    with pytest.raises(UserError, match=shown) as failure:
        jobs.wait(jobs.submit(fail, project, "Fail", how=how))
    assert "secret" not in str(failure.value)


@pytest.mark.parametrize("started", [False, True])
def test_a_cancelled_job_leaves_no_result(project, started):
    job = jobs.submit(double, project, "Double", number=1)
    if started:
        running.claim(job)
    jobs.cancel(Job.objects.get(pk=job.pk))
    if started:
        jobs.Run(job, None).execute()
    jobs.run_queued()
    job.refresh_from_db()
    assert (job.state, job.result) == ("cancelled", None)


def test_a_job_whose_lease_ends_runs_again_and_three_crashes_fail_it(project):
    job = jobs.submit(double, project, "Double", number=1)
    states = []
    for _ in range(3):
        abandon(job)
        recovery.sweep()
        job.refresh_from_db()
        states.append(job.state)
    assert states == ["queued", "queued", "failed"]
    assert "died 3 times" in job.status


def test_a_worker_that_lost_its_job_cannot_publish_or_end_it(project):
    job = jobs.submit(double, project, "Double", number=1)
    abandon(job)
    stale = jobs.Run(job, None)
    recovery.sweep()
    running.claim(Job.objects.get(pk=job.pk))
    with pytest.raises(running.Stopped), stale.publishing():
        pass
    stale.execute()
    assert Job.objects.get(pk=job.pk).state == "running"


def test_time_left_follows_the_pace(project, monkeypatch):
    job = jobs.submit(double, project, "Double", number=1)
    running.claim(job)
    run = jobs.Run(job, None)
    for now, done in [(100, 0.1), (160, 0.2)]:
        monkeypatch.setattr(running.time, "monotonic", lambda now=now: now)
        run.progress(done, "Learning")
    assert job.status == "Learning, about 8 min left"


def test_a_laptops_sleep_is_not_taken_for_a_crash(project, monkeypatch):
    job = jobs.submit(double, project, "Double", number=1)
    running.claim(job)
    sweeper, now, states = recovery.Sweeper(), timezone.now(), []
    monkeypatch.setattr(timezone, "now", lambda: now)
    # The worker has some seconds to renew its lease, which this one never does.
    for seconds in [1, 8 * 3600, 1, 9, 9]:
        now += timedelta(seconds=seconds)
        sweeper.tick()
        states.append(Job.objects.get(pk=job.pk).state)
    assert states == ["running"] * 4 + ["queued"]


def test_time_left_does_not_count_the_start_up(project, monkeypatch):
    job = project.jobs.create(kind="none", title="Slow to start", queue="long")
    running.claim(job)
    run = running.Run(job, None)
    for now, fraction in [(0, 0), (600, 0.1), (610, 0.2)]:
        monkeypatch.setattr(running, "time", SimpleNamespace(monotonic=lambda now=now: now))
        run.progress(fraction)
    assert job.seconds_left == pytest.approx(80)
