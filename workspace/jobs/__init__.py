"""Background work. A job is a database row, and a Celery message only wakes a worker.

    @job("slides.prepare", Queue.QUICK)
    def prepare(run: Run, slide: str) -> dict[str, str]:
        run.progress(0.5, "Finding tissue")    # raises when the job is cancelled
        with run.publishing():                 # a transaction, entered only while the job is ours
            ...
        return {"slide": slide}

    submit(prepare, project, "Prepare the slide", slide=slide.pk)

Parameters and results are JSON. A job may run again after a crash, so it must be idempotent.
Its module is imported in its app's `ready()`. A `UserError` is shown to the user as it is.
"""

from workspace.jobs.control import active, cancel, submit, wait
from workspace.jobs.registry import job
from workspace.jobs.running import Run, run_queued
from workspace.jobs.services import service
from workspace.jobs.state import JobSerializer
from workspace.models import Queue, Resident

__all__ = [
    "JobSerializer",
    "Queue",
    "Resident",
    "Run",
    "active",
    "cancel",
    "job",
    "run_queued",
    "service",
    "submit",
    "wait",
]
