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

from workspace.jobs.broker import celery_app
from workspace.jobs.running import LEASE, run_queued
from workspace.models import Queue, Worker


def work(queue: Queue, parent: int | None) -> None:
    if queue == Queue.LONG:
        # Training must never stall the viewer.
        os.nice(10)
    threading.Thread(target=_report_presence, args=[queue], daemon=True).start()
    if parent is not None:
        threading.Thread(target=_exit_with, args=[parent], daemon=True).start()
    # Celery's warning about running as root would bury the sign-in link. Messages are JSON, never pickles.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    run_queued(queue)
    # The solo pool runs jobs in this process: CUDA does not survive a fork.
    options = ["--pool=solo", "--without-mingle", "--without-gossip", "--without-heartbeat"]
    celery_app().worker_main(["--quiet", "worker", f"--queues={queue}", "--loglevel=WARNING", *options])


def _report_presence(queue: Queue) -> None:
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
