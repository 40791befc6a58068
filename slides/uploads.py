"""Receiving files piece by piece, and adding the slides in them."""

import math
import os
import shutil
from datetime import timedelta
from pathlib import Path, PurePosixPath
from typing import IO, Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from filelock import FileLock

from slides.importing import import_slides
from slides.models import Slide, Upload
from slides.reading import SlideError, extract_archive
from workspace.errors import UserError
from workspace.jobs import Queue, Run, job, submit
from workspace.models import Job, Project, User

MAX_BYTES = 200 * 10**9
MAX_DEPTH = 10
# Uploads leave this much of the disk to the database.
SPARE_BYTES = 500 * 10**6
ABANDONED_AFTER = timedelta(days=14)
QUICK_ARCHIVE_BYTES = 10**9


class WrongOffset(Exception):
    pass


def batch_folder(project_id: UUID, batch: UUID | str) -> Path:
    return Path(settings.HOME, "uploads", str(project_id), str(batch))


def file_of(upload: Upload) -> Path:
    return batch_folder(upload.project_id, upload.batch) / upload.path


def received(upload: Upload) -> int:
    file = file_of(upload)
    return upload.size if upload.job_id else file.stat().st_size if file.exists() else 0


def _require_room(size: int) -> None:
    missing = size + SPARE_BYTES - shutil.disk_usage(settings.HOME).free
    if missing > 0:
        raise UserError(
            f"The server's disk is too full. Free at least {math.ceil(missing / 1e8) / 10} GB, "
            "and add the file again to carry on."
        )


def begin(project: Project, user: User, name: str, size: int, batch: UUID | None) -> Upload:
    """Without a batch, the file stands alone and is added as soon as it has arrived."""
    parts = PurePosixPath(name.replace("\\", "/").lstrip("/")).parts
    if not 0 < len(parts) <= MAX_DEPTH or ".." in parts or not name.isprintable():
        raise UserError("That is not a usable file name.")
    if any(len(part.encode()) > 240 for part in parts):
        raise UserError("The file's name is too long. Shorten it to 240 letters.")
    if size > MAX_BYTES:
        raise UserError(f"The file is larger than the limit of {MAX_BYTES // 10**9} GB.")
    if size == 0 and batch is None:
        raise UserError("The file is empty.")
    _discard_abandoned()
    _require_room(size)
    upload = Upload(project=project, user=user, path="/".join(parts), size=size)
    upload.batch = batch or upload.pk
    with transaction.atomic():
        others = project.uploads.filter(batch=upload.batch)
        # Writing into a finished batch would overwrite a slide that is in use.
        if others.filter(job__isnull=False).exists() or others.exclude(user=user).exists():
            raise UserError("That batch of files is closed.")
        others.filter(path=upload.path).delete()
        upload.save()
        try:
            file_of(upload).parent.mkdir(parents=True, exist_ok=True)
            file_of(upload).write_bytes(b"")
        except (FileExistsError, IsADirectoryError, NotADirectoryError):
            raise UserError("A file and a folder in this batch have the same name.") from None
    return upload


def append(upload: Upload, offset: int, length: int, stream: IO[bytes]) -> None:
    if offset + length > upload.size:
        raise UserError("More bytes were sent than the file was said to have.")
    _require_room(length)
    # A client that retries must not write beside its own earlier request.
    with FileLock(Path(settings.HOME, "uploads", f"{upload.pk.hex[0]}.lock")):
        if offset != received(upload):
            raise WrongOffset
        if length:
            with file_of(upload).open("ab") as file:
                shutil.copyfileobj(stream, file)
                if offset + length == upload.size:
                    file.flush()
                    os.fsync(file.fileno())


def finish_if_alone(upload: Upload) -> Job | None:
    if upload.batch == upload.pk and received(upload) == upload.size:
        return finish(upload.project, upload.user, upload.batch)
    return None


@transaction.atomic
def finish(project: Project, user: User, batch: UUID) -> Job:
    uploads = list(project.uploads.select_for_update().filter(batch=batch, user=user))
    if not uploads:
        raise UserError("No files were uploaded in that batch.")
    if uploads[0].job:
        return uploads[0].job
    if missing := [upload.path for upload in uploads if received(upload) != upload.size]:
        raise UserError(f"{missing[0]} has not fully arrived.")
    zipped = sum(upload.size for upload in uploads if upload.path.lower().endswith(".zip"))
    started = submit(
        add_batch,
        project,
        f"Add {uploads[0].path}" if len(uploads) == 1 else f"Add the slides in {len(uploads)} files",
        user=user,
        queue=Queue.LONG if zipped > QUICK_ARCHIVE_BYTES else Queue.QUICK,
        batch=batch,
    )
    project.uploads.filter(batch=batch).update(job=started)
    return started


def discard(upload: Upload) -> None:
    if upload.job_id:
        raise UserError("That file has already been added.")
    file_of(upload).unlink(missing_ok=True)
    upload.delete()


def _discard_abandoned() -> None:
    for upload in Upload.objects.filter(job=None, created_at__lt=timezone.now() - ABANDONED_AFTER):
        discard(upload)
    stopped = Upload.objects.filter(job__state__in=[Job.State.CANCELLED, Job.State.FAILED])
    for project_id, batch in stopped.values_list("project", "batch").distinct():
        _clear_unless_used(project_id, batch)


def _clear_unless_used(project_id: UUID, batch: UUID | str) -> None:
    folder = batch_folder(project_id, batch)
    prefix = str(folder.relative_to(settings.HOME))
    if folder.exists() and not Slide.objects.filter(project=project_id, source__startswith=prefix).exists():
        shutil.rmtree(folder, ignore_errors=True)


@job("slides.add_batch", Queue.QUICK)
def add_batch(run: Run, batch: str) -> dict[str, Any]:
    project = run.job.project
    folder = batch_folder(project.pk, batch)
    try:
        problems = _unpack_archives(run, folder)
        report = import_slides(
            project,
            [folder],
            user=run.job.user,
            progress=lambda done, name: run.progress(done, "Finding tissue"),
        )
    except Exception:
        # Not `finally`: a worker that has lost the job must leave the files for the next.
        _clear_unless_used(project.pk, batch)
        raise
    _clear_unless_used(project.pk, batch)
    problems += report.problems
    if not report.slides:
        raise UserError(" ".join(problems[:5]) or "There is no slide or image in what was uploaded.")
    return {
        "slides": [{"id": slide.pk, "name": slide.name} for slide in report.slides],
        "already_there": report.already_there,
        "problems": problems,
    }


def _unpack_archives(run: Run, folder: Path) -> list[str]:
    problems = []
    # Only what was uploaded: an archive inside an archive stays shut.
    for upload in Upload.objects.filter(job=run.job, path__iendswith=".zip"):
        archive, target = file_of(upload), folder / str(upload.pk)
        if not archive.exists():
            continue
        shutil.rmtree(target, ignore_errors=True)
        try:
            extract_archive(archive, target, lambda done: run.progress(done, "Unpacking"))
        except SlideError as error:
            problems.append(f"{archive.name}: {error}")
        archive.unlink()
    return problems
