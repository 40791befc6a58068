"""Storing the shapes of a file on a slide as one operation: all of them, or nothing."""

import shutil
from collections.abc import Iterator
from contextlib import nullcontext
from datetime import timedelta
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from filelock import FileLock

from annotations import transfers
from annotations.cells import announce
from annotations.completeness import state_complete
from annotations.formats.outlines import BATCH_SIZE, as_array, to_geojson
from annotations.import_plan import Choices, Plan, plan_import
from annotations.import_report import report
from annotations.labels import label_named
from annotations.models import Label, Operation, Shape
from annotations.operations import add_in_bulk
from slides.models import Slide
from workspace.errors import UserError
from workspace.jobs import Queue, Run, job
from workspace.models import User

SUMMARY = "Imported"
ABANDONED_AFTER = timedelta(days=1)


def import_annotations(
    slide: Slide, path: Path, author: User | None, choices: Choices, run: Run | None = None
) -> dict[str, Any]:
    locks = Path(settings.HOME, "locks")
    locks.mkdir(parents=True, exist_ok=True)
    # Imports onto one slide take turns, or each would miss the other's shapes and add them again.
    with FileLock(locks / f"import-{slide.pk}"):
        _clear_leftovers(slide)
        plan = plan_import(slide, path, author, choices)
        cells = plan.cells.save(path.stem, plan.contents.format, author) if plan.cells.features else None
        try:
            _store(plan, slide, author, run)
        except BaseException:
            if cells:
                cells.delete()
                announce(cells)
            raise
    return report(plan, each_skipped=run is None)


@job("annotations.import", Queue.QUICK)
def import_upload(run: Run, slide: str, folder: str, name: str, choices: dict[str, Any]) -> dict[str, Any]:
    try:
        run.progress(0, "Reading the file")
        if run.job.user is None:
            raise UserError("The account that started this import is gone.")
        path = transfers.folder_of(folder) / name
        return import_annotations(Slide.named(slide), path, run.job.user, Choices(**choices), run)
    finally:
        # A worker that has lost the job leaves the file to the one that has it now.
        if run.job.project.jobs.filter(pk=run.job.pk, claim=run.job.claim).exists():
            shutil.rmtree(transfers.folder_of(folder), ignore_errors=True)


def _clear_leftovers(slide: Slide) -> None:
    """What killed imports wrote and never published. We hold this slide's lock, so none is running on it."""
    dead = Q(slide=slide, summary__startswith=SUMMARY) | Q(created_at__lt=timezone.now() - ABANDONED_AFTER)
    for operation in Operation.objects.filter(dead, sequence=None):
        operation.delete()


def _store(plan: Plan, slide: Slide, author: User | None, run: Run | None) -> None:
    """New labels are made at the last moment, so that even a killed import leaves none behind.

    Until then their shapes have no label, and are found again by their ids, which each label counts up
    from a random start of its own.
    """
    new = [name for name, label in plan.labels.items() if label._state.adding]
    features = plan.contents.features
    starts = {name: uuid4().int >> 32 << 32 for name in ["", *plan.labels]}
    saved = {name: label.pk for name, label in plan.labels.items() if name not in new}

    def shapes() -> Iterator[Shape]:
        for first in range(0, len(features), BATCH_SIZE):
            if run:
                run.progress(0.5 + 0.5 * first / len(features), "Saving the shapes")
            batch = features[first : first + BATCH_SIZE]
            geometries = to_geojson(as_array([feature.geometry for feature in batch]))
            for place, (each, geometry) in enumerate(zip(batch, geometries, strict=True), first):
                yield Shape(
                    uid=UUID(int=starts[each.label] + place),
                    kind=each.kind,
                    label_id=saved.get(each.label),
                    geometry=geometry,
                    note=each.note,
                    details=each.details or {},
                )

    def finish() -> None:
        with run.publishing() if run else nullcontext():
            for name in new:
                draft = plan.labels[name]
                label = plan.labels[name] = label_named(
                    slide.project, name, Label.Kind(draft.kind), draft.colour
                )
                ids = (UUID(int=starts[name]), UUID(int=starts[name] + len(features)))
                slide.shapes.filter(uid__range=ids).update(label=label)
            for name, marks in plan.complete.items():
                state_complete(slide, plan.labels[name], author, marks)

    if features:
        count = f"{len(features):,} shape{'s' * (len(features) > 1)}"
        add_in_bulk(slide, author, shapes(), f"{SUMMARY} {count} ({plan.contents.format})", finish)
    elif plan.complete:
        with transaction.atomic():
            finish()
