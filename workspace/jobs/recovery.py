"""Finding jobs whose worker has died, or whose wake-up was lost."""

import socket
from collections.abc import Callable
from datetime import datetime, timedelta

import psutil
from django.utils import timezone

from workspace import events
from workspace.jobs.broker import wake
from workspace.jobs.running import LEASE
from workspace.jobs.services import forget_old_calls
from workspace.jobs.state import change
from workspace.models import Job, Queue, Worker

MAX_CRASHES = 3
GAVE_UP = (
    f"The worker died {MAX_CRASHES} times while running this, most likely for lack of memory. "
    "Nothing was lost. Close other programs and try again."
)
CHORE_INTERVAL = timedelta(seconds=15)

# Quick checks that higher apps add in `AppConfig.ready()`, for the server to make every so often.
chores: list[Callable[[], None]] = []


def _is_alive(host: str, pid: int | None, lease_until: datetime | None) -> bool:
    return lease_until is not None and lease_until >= timezone.now() and _exists(host, pid)


def _exists(host: str, pid: int | None) -> bool:
    if host != socket.gethostname():
        return True
    # On this machine there is no need to wait for the lease to end.
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def has_worker(queue: str) -> bool:
    workers = Worker.objects.filter(queue=queue)
    return any(_is_alive(worker.host, worker.pid, worker.seen_at + LEASE) for worker in workers)


def _release(job: Job, crashes: int) -> None:
    # The lease is part of the condition because its worker may have renewed it meanwhile.
    unchanged = {"claim": job.claim, "lease_until": job.lease_until}
    if job.cancel_requested or (job.in_command and not _exists(job.host, job.pid)):
        change(job, unchanged, state=Job.State.CANCELLED)
    elif crashes >= MAX_CRASHES:
        change(job, unchanged, state=Job.State.FAILED, crashes=crashes, error=GAVE_UP)
    elif change(job, unchanged, state=Job.State.QUEUED, crashes=crashes, progress=0, message=""):
        wake(job.queue)


def release_jobs_of(pid: int) -> None:
    """Queue again what a worker was doing when it was stopped on purpose."""
    for job in Job.objects.filter(state=Job.State.RUNNING, host=socket.gethostname(), pid=pid):
        _release(job, job.crashes)


def recover_abandoned_jobs() -> None:
    for job in Job.objects.filter(state=Job.State.RUNNING):
        if not _is_alive(job.host, job.pid, job.lease_until):
            _release(job, job.crashes + 1)


def sweep() -> None:
    recover_abandoned_jobs()
    overdue = timezone.now() - timedelta(seconds=2)
    for queue in Queue:
        jobs = Job.objects.filter(queue=queue)
        busy = jobs.filter(state=Job.State.RUNNING).values("pid")
        idle = Worker.objects.filter(queue=queue, seen_at__gt=timezone.now() - LEASE).exclude(pid__in=busy)
        if jobs.filter(state=Job.State.QUEUED, created_at__lt=overdue).exists() and idle.exists():
            wake(queue)
    events.forget_old_events()
    forget_old_calls()


class Sweeper:
    """Sweeps at each tick, except just after the machine has slept, when every lease looks ended."""

    def __init__(self) -> None:
        self._last_tick = self._paused_until = self._last_chores = timezone.now()

    def tick(self) -> None:
        now = timezone.now()
        if now - self._last_tick > LEASE / 2:
            self._paused_until = now + LEASE / 2
        self._last_tick = now
        if now >= self._paused_until:
            sweep()
        if now - self._last_chores >= CHORE_INTERVAL:
            self._last_chores = now
            for chore in chores:
                chore()
