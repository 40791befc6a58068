"""Claiming a job and running it in this process."""

import os
import socket
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from workspace.errors import describe_fault, explain
from workspace.jobs.registry import KINDS
from workspace.jobs.state import change
from workspace.models import Job, Queue

LEASE = timedelta(seconds=30)
REPORT_SECONDS = 0.3
# Time left follows the recent pace, because a job's stages differ in speed.
PACE_SAMPLES = 60

Watcher = Callable[[Job], None]


class Stopped(BaseException):
    """The job was cancelled or given to another worker. Not an `Exception`, so nothing swallows it."""


class Run:
    """What a job function knows of the job that it runs."""

    def __init__(self, job: Job, watcher: Watcher | None) -> None:
        self.job = job
        self._ours = {"claim": job.claim}
        self._watcher = watcher
        self._pace: deque[tuple[float, float]] = deque(maxlen=PACE_SAMPLES)

    def progress(self, fraction: float, message: str | None = None) -> None:
        """Report the share that is done. It is cheap to call often, and is where a cancel takes effect."""
        now = time.monotonic()
        message = self.job.message if message is None else message
        if self._pace and now - self._pace[-1][0] < REPORT_SECONDS and message == self.job.message:
            return
        self._pace.append((now, fraction))
        # The time before the first step is start-up, and says nothing of the pace.
        then, before = next((sample for sample in self._pace if sample[1] > 0), (now, fraction))
        known = fraction > before and now - then > 2
        left = (1 - fraction) * (now - then) / (fraction - before) if known else None
        wanted = {**self._ours, "cancel_requested": False}
        if not change(self.job, wanted, progress=fraction, message=message, seconds_left=left):
            raise Stopped
        if self._watcher:
            self._watcher(self.job)

    @contextmanager
    def publishing(self) -> Iterator[None]:
        """A transaction for the job's results, which a worker that has lost the job cannot enter."""
        with transaction.atomic():
            held = Job.objects.select_for_update().filter(
                pk=self.job.pk, cancel_requested=False, **self._ours
            )
            if not held.exists():
                raise Stopped
            yield

    def execute(self) -> None:
        ended = threading.Event()
        threading.Thread(target=self._renew_lease, args=[ended], daemon=True).start()
        try:
            result = KINDS[self.job.kind].function(self, **self.job.params)
            self._finish(Job.State.DONE, result=result, progress=1)
        except Stopped:
            self._finish(Job.State.CANCELLED)
        except KeyboardInterrupt:
            self._finish(Job.State.CANCELLED)
            raise
        except Exception as error:
            message = explain(error) or describe_fault(error, f"Job {self.job.pk} ({self.job.kind})")
            self._finish(Job.State.FAILED, error=message)
        finally:
            ended.set()

    def _finish(self, state: Job.State, **fields: Any) -> None:
        change(self.job, self._ours, state=state, **fields)

    def _renew_lease(self, ended: threading.Event) -> None:
        while not ended.wait(LEASE.total_seconds() / 6):
            with suppress(DatabaseError):
                Job.objects.filter(pk=self.job.pk, **self._ours).update(lease_until=timezone.now() + LEASE)
        connection.close()


def claim(job: Job, *, in_command: bool = False) -> bool:
    return change(
        job,
        {"state": Job.State.QUEUED},
        state=Job.State.RUNNING,
        claim=uuid.uuid4(),
        host=socket.gethostname(),
        pid=os.getpid(),
        in_command=in_command,
        lease_until=timezone.now() + LEASE,
    )


def run_queued(queue: Queue | None = None) -> None:
    """Run waiting jobs, oldest first, until none is left."""
    waiting = Job.objects.filter(state=Job.State.QUEUED, queue__in=[queue] if queue else Queue.values)
    while job := waiting.order_by("created_at").first():
        if claim(job):
            Run(job, None).execute()
