"""A worker process."""

import os
import socket
import threading
import time
import warnings
from contextlib import suppress

from celery.exceptions import SecurityWarning
from django.db import DatabaseError
from django.utils import timezone

from workspace.jobs.broker import WAKE, celery_app
from workspace.jobs.running import LEASE, run_queued
from workspace.jobs.services import answer_calls
from workspace.models import Queue, Resident, Worker


def work(queue: str, parent: int | None) -> None:
    if queue == Queue.LONG:
        # Training must never stall the viewer.
        os.nice(19)
    threading.Thread(target=_report_presence, args=[queue], daemon=True).start()
    if parent is not None:
        threading.Thread(target=_exit_with, args=[parent], daemon=True).start()
    # Celery's warning about running as root would bury the sign-in link. Messages are JSON, never pickles.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    celery_app().task(name=WAKE)(_drain)
    _drain(queue)
    # The solo pool runs jobs in this process: CUDA does not survive a fork.
    options = ["--pool=solo", "--without-mingle", "--without-gossip", "--without-heartbeat"]
    celery_app().worker_main(["--quiet", "worker", f"--queues={queue}", "--loglevel=WARNING", *options])


def _drain(queue: str) -> None:
    if queue in Resident.values:
        answer_calls(Resident(queue))
    else:
        run_queued(Queue(queue))


def _report_presence(queue: str) -> None:
    while True:
        with suppress(DatabaseError):
            now = timezone.now()
            Worker.objects.update_or_create(
                host=socket.gethostname(), pid=os.getpid(), defaults={"queue": queue, "seen_at": now}
            )
            Worker.objects.filter(seen_at__lt=now - LEASE).delete()
        time.sleep(LEASE.total_seconds() / 3)


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
