"""Folders of models and predictions. Each is filled in scratch space and then moved into place whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction

from inference.models import ModelVersion, Prediction
from workspace.jobs import Run
from workspace.models import Job


def scratch_root() -> Path:
    return Path(settings.HOME, "unfinished-models")


@contextmanager
def scratch_folder(run: Run) -> Iterator[Path]:
    """An empty folder named after the job's claim, by which those of killed workers are found and cleared."""
    root = scratch_root()
    root.mkdir(exist_ok=True)
    # Listed before the claims are read, so that a job which starts in between keeps its folder.
    found = list(root.iterdir())
    live = {
        str(claim) for claim in Job.objects.filter(state=Job.State.RUNNING).values_list("claim", flat=True)
    }
    for folder in found:
        if folder.name not in live:
            shutil.rmtree(folder, ignore_errors=True)
    folder = root / str(run.job.claim)
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def move_into_place(folder: Path, row: ModelVersion | Prediction) -> None:
    """Call it in the transaction that adds the row. An attempt killed before its commit is replaced."""
    row.folder.parent.mkdir(exist_ok=True)
    shutil.rmtree(row.folder, ignore_errors=True)
    folder.rename(row.folder)


def remove_folder(instance: ModelVersion | Prediction, **signal: Any) -> None:
    folder = instance.folder
    transaction.on_commit(lambda: shutil.rmtree(folder, ignore_errors=True))
