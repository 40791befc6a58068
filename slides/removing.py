"""Removing a slide or a case that was added by mistake, while no work depends on it."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Model

from slides.importing import build_pyramid
from slides.models import Case, Slice, SliceCorrection, Slide
from slides.reading.finding import parts_of_slide
from slides.regrouping import drop_if_unused, drop_left_case
from slides.relations import uses_of
from slides.uploads import batch_folder
from workspace.errors import UserError
from workspace.models import Job, Project

_derived: set[type[Model]] = {Slice, SliceCorrection}
_objections: list[Callable[[Slide], str | None]] = []


def register_derived(model: type[Model]) -> None:
    """Rows of this model go with their slide or case. Those of any other keep it from being removed."""
    _derived.add(model)


def register_objection(objection: Callable[[Slide], str | None]) -> None:
    """For a dependency that no foreign key shows. It returns the reason to keep the slide, if it has one."""
    _objections.append(objection)


@transaction.atomic
def remove_slide(slide: Slide) -> None:
    case = _locked_unused_case(slide.project_id, slides=slide.pk)
    _remove(slide)
    drop_left_case(case)


@transaction.atomic
def remove_case(case: Case) -> None:
    case = _locked_unused_case(case.project_id, pk=case.pk)
    for slide in case.slides.all():
        _remove(slide)
    case.delete()
    drop_if_unused(case.patient)


def _locked_unused_case(project_id: UUID, **which: UUID) -> Case:
    """Whatever was said of a case was said of all its slides."""
    Project.objects.select_for_update().get(pk=project_id)
    case = Case.objects.select_for_update().filter(**which).first()
    if case is None:
        raise UserError("Someone has just removed it.")
    if work := _work_on(case, {Slide, *_derived}):
        raise UserError(
            f"The case “{case}” has {work}, so neither it nor its slides can be removed. "
            "Move a slide that does not belong in it to a case of its own first."
        )
    return case


def _remove(slide: Slide) -> None:
    # On PostgreSQL, this keeps a mark from arriving between the check and the deletion.
    slide = Slide.objects.select_for_update().get(pk=slide.pk)
    if reason := _reason_to_keep(slide):
        raise UserError(f"“{slide}” cannot be removed: {reason}.")
    files = [slide.pyramid_path, slide.thumbnail_path, *_release_upload(slide)]
    slide.delete()
    transaction.on_commit(partial(_erase, files), robust=True)


def _reason_to_keep(slide: Slide) -> str | None:
    if _work_on(slide, _derived):
        return "it has marks, cells or comments, whose history would be lost"
    running = slide.project.jobs.filter(state__in=Job.ACTIVE)
    if running.filter(kind=build_pyramid.name, key=str(slide.pk)).exists():
        return "it is being prepared. Cancel that on the Jobs page first"
    if (batch := _batch_of(slide)) and running.filter(upload__batch=batch).exists():
        return "the files that came with it are still being added. Try again when that is done"
    return next(filter(None, (objection(slide) for objection in _objections)), None)


def _work_on(row: Case | Slide, apart_from: set[type[Model]]) -> str:
    """No numbers, which would tell a blinded reader how much colleagues have found."""
    models = (model for model in uses_of(row) if model not in apart_from)
    return " and ".join(sorted(str(model._meta.verbose_name_plural) for model in models))


def _batch_of(slide: Slide) -> str | None:
    """The upload that brought the slide's file. A file that was registered in place has none."""
    uploads = batch_folder(slide.project_id, "").resolve()
    source = slide.source_path.resolve()
    if Path(slide.source).is_absolute() or not source.is_relative_to(uploads):
        return None
    batch = source.relative_to(uploads).parts[0]
    known = slide.project.uploads.values_list("batch", flat=True)
    return batch if batch in map(str, known) else None


def _release_upload(slide: Slide) -> list[Path]:
    """The uploaded files that no other slide, of any project, reads."""
    batch = _batch_of(slide)
    if batch is None:
        return []
    folder = batch_folder(slide.project_id, batch)
    prefix = str(folder.relative_to(settings.HOME))
    others = Slide.objects.filter(source__startswith=prefix).exclude(pk=slide.pk)
    in_use = [other.source_path for other in others.only("source")]
    if not in_use:
        slide.project.uploads.filter(batch=batch).delete()
        return [folder]
    parts = parts_of_slide(slide.source_path)
    return [] if any(path.is_relative_to(part) for path in in_use for part in parts) else parts


def _erase(paths: list[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
