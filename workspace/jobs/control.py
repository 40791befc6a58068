"""Starting, awaiting and cancelling jobs."""

import time
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from workspace.errors import UserError
from workspace.jobs import recovery
from workspace.jobs.broker import wake
from workspace.jobs.registry import JobKind
from workspace.jobs.running import Run, Watcher, claim
from workspace.jobs.state import announce, change
from workspace.models import Job, Project, Queue, User


@transaction.atomic
def submit(
    kind: JobKind,
    project: Project,
    title: str,
    /,
    *,
    user: User | None = None,
    key: str = "",
    queue: Queue | None = None,
    **params: Any,
) -> Job:
    """Queue a job. While one with the same kind and `key` waits or runs, that one is returned."""
    if key and (twin := active(kind, project).filter(key=key).first()):
        return twin
    job = project.jobs.create(
        kind=kind.name, title=title, user=user, key=key, queue=queue or kind.queue, params=params
    )
    announce(job)
    transaction.on_commit(lambda: wake(job.queue), robust=True)
    return job


def active(kind: JobKind, project: Project) -> QuerySet[Job]:
    """The jobs that a new request could join, which leaves out that of a command that was killed."""
    recovery.recover_abandoned_jobs()
    return project.jobs.filter(kind=kind.name, state__in=Job.ACTIVE, cancel_requested=False)


def cancel(job: Job) -> None:
    if not change(job, {"state": Job.State.QUEUED}, state=Job.State.CANCELLED):
        change(job, {"state": Job.State.RUNNING}, cancel_requested=True)


def wait(job: Job, watcher: Watcher | None = None) -> Any:
    """Return the job's result or raise its failure. With no worker for it, run it here."""
    while True:
        job.refresh_from_db()
        if job.state == Job.State.DONE:
            return job.result
        if job.state not in Job.ACTIVE:
            raise UserError(job.error or f"“{job.title}” was cancelled.")
        if (
            job.state == Job.State.QUEUED
            and not recovery.has_worker(job.queue)
            and claim(job, in_command=True)
        ):
            Run(job, watcher).execute()
            continue
        recovery.recover_abandoned_jobs()
        if watcher:
            watcher(job)
        time.sleep(0.1)
