"""The folder in which a training keeps what it needs to go on after an interruption.

It is named after what is being learned, and not after the job, so that a new request for the same training
resumes too.
"""

import hashlib
import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from filelock import FileLock, Timeout

from inference.curves import Curves, read_curves
from workspace.jobs import Run
from workspace.models import Job

KEPT_FOR = timedelta(days=7)


@contextmanager
def lasting_folder(run: Run, kind: str, lesson: Any) -> Iterator[Path]:
    """`lesson` is JSON of all that decides the model. A stop leaves the folder, and an end removes it."""
    family = f"{run.job.project_id}-{kind}-"
    name = family + hashlib.sha256(json.dumps(lesson, sort_keys=True).encode()).hexdigest()[:32]
    with run.publishing():
        ours = Job.objects.filter(pk=run.job.pk)
        ours.update(params=ours.get().params | {"folder": name})
    clear_abandoned(outdated=family)
    folder = _root() / name
    lock = FileLock(folder / "lock")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=1)
        except Timeout:  # A cancelled twin of this training has not noticed yet.
            run.progress(0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield folder
    except Exception:
        # The checkpoint may be the cause, and would then fail every later attempt.
        shutil.rmtree(folder, ignore_errors=True)
        raise
    else:
        shutil.rmtree(folder, ignore_errors=True)
    finally:
        lock.release()


def live_curves(job: Job) -> Curves:
    return read_curves(_root() / job.params["folder"])[0] if "folder" in job.params else {}


def clear_abandoned(outdated: str | None = None) -> None:
    """Remove the folders that no job wants, if they are old or their names begin with `outdated`."""
    # Listed before the jobs are read, so that a training which starts in between keeps its folder.
    found = list(_root().glob("*"))
    if not found:
        return
    wanted = set(Job.objects.filter(state__in=Job.ACTIVE).values_list("params__folder", flat=True))
    for folder in (each for each in found if each.name not in wanted):
        with suppress(FileNotFoundError):
            is_old = time.time() - folder.stat().st_mtime > KEPT_FOR.total_seconds()
            if is_old or (outdated and folder.name.startswith(outdated)):
                shutil.rmtree(folder, ignore_errors=True)


def _root() -> Path:
    return Path(settings.HOME, "checkpoints")
