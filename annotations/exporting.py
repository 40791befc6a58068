"""Writing the shapes of a slide, or of a whole project, to files."""

import csv
import json
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.db.models import Exists, OuterRef

from annotations import transfers
from annotations.blinding import shapes_seen_by
from annotations.formats import asap, mask_writing, qupath, table
from annotations.models import Label
from annotations.overlaps import ancestors_of
from annotations.shapes import standing_shapes
from annotations.stored import frame_of, stored_features
from slides.models import Slide
from workspace import access
from workspace.errors import UserError, is_disk_full
from workspace.jobs import Queue, Run, job
from workspace.models import Project, User

SUFFIXES = {"geojson": ".geojson", "asap": ".xml", "mask": ".png", "csv": ".csv"}
PROJECT_ARCHIVE = "annotations.zip"


def export_slide(
    slide: Slide, user: User | None, format: str, out: Path, downsample: float | None = None
) -> dict[str, Any]:
    """Returns the files written, and notes on what the format could not hold."""
    if format == "mask" and out.suffix.lower() != ".png":
        raise UserError("A mask's file name must end in .png. Its legend goes beside it, as .json.")
    files, notes, frame = [out], [], frame_of(slide)
    with _replacing(out) as draft:
        if format == "csv":
            _write_table(draft, [slide], user)
        elif format == "mask":
            files.append(out.with_suffix(".json"))
            notes = _write_mask(draft, files[1], slide, user, downsample)
        else:
            with draft.open("wb") as file:
                notes = (asap if format == "asap" else qupath).write(
                    file, stored_features(slide, user), frame
                )
    return {"files": list(map(str, files)), "notes": notes}


def export_project(
    project: Project,
    user: User | None,
    format: str,
    out: Path,
    downsample: float | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> dict[str, Any]:
    """A zip with a file for each slide that has shapes, or one table for all, and a list of the slides."""
    slides, listed = _marked_slides(project, user), []
    with (
        _replacing(out) as draft,
        ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for slide in _reporting(slides, progress) if format != "csv" else slides:
            entry = {
                "id": str(slide.pk),
                "name": slide.name,
                "case": slide.case.name,
                "synthetic": slide.synthetic,
            }
            entry |= vars(frame_of(slide))
            if format != "csv":
                name = f"{file_stem(slide.name)}-{slide.pk}{SUFFIXES[format]}"
                done = export_slide(slide, user, format, draft.with_name(name), downsample)
                entry |= {
                    "files": [_move_into(archive, Path(file)) for file in done["files"]],
                    "notes": done["notes"],
                }
            listed.append(entry)
        if format == "csv":
            _write_table(
                measurements := draft.with_name("measurements.csv"), _reporting(slides, progress), user
            )
            _move_into(archive, measurements)
        archive.writestr("slides.json", json.dumps(listed, indent=2, ensure_ascii=False))
    return {"files": [str(out)], "notes": [f"Slides with shapes: {len(slides):,}. See slides.json."]}


@job("annotations.export", Queue.QUICK)
def export_for_download(run: Run, format: str, downsample: float | None) -> dict[str, Any]:
    if run.job.user is None:
        raise UserError("The account that started this export is gone.")
    out = transfers.new_folder(run.job.pk) / PROJECT_ARCHIVE
    export_project(run.job.project, run.job.user, format, out, downsample, run.progress)
    return {"url": f"/api/jobs/{run.job.pk}/export/"}


def file_stem(name: str) -> str:
    """Safe in any archive and file system."""
    return re.sub(r"[^\w -]", "_", name).encode()[:150].decode(errors="ignore")


def _marked_slides(project: Project, user: User | None) -> list[Slide]:
    marked = project.slides.filter(Exists(standing_shapes().filter(slide=OuterRef("pk"))))
    return [
        slide
        for slide in marked.select_related("case").order_by("name", "id")
        if user is None
        or (
            access.allowed(user, access.Action.VIEW_FINDINGS, slide)
            and shapes_seen_by(user, slide).filter(latest=True, deleted=False).exists()
        )
    ]


def _reporting(slides: list[Slide], progress: Callable[[float], None]) -> Iterator[Slide]:
    for done, slide in enumerate(slides):
        progress(done / len(slides))
        yield slide


def _move_into(archive: ZipFile, file: Path) -> str:
    archive.write(file, file.name)
    file.unlink()
    return file.name


@contextmanager
def _replacing(out: Path) -> Iterator[Path]:
    """A failed export leaves no half-written file, and spares the one that was there."""
    try:
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=".") as folder:
            yield Path(folder, "draft")
            Path(folder, "draft").replace(out)
    except OSError as error:
        if is_disk_full(error):
            raise
        raise UserError(f"Cannot write {out}: {error.strerror}.") from None


def _write_table(path: Path, slides: Iterable[Slide], user: User | None) -> None:
    # Excel reads UTF-8 only with a byte order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, table.COLUMNS)
        writer.writeheader()
        for slide in slides:
            names = {"case": table.as_text(slide.case.name), "slide": table.as_text(slide.name)}
            shared = {**names, "slide_id": str(slide.pk), "synthetic": "yes" if slide.synthetic else "no"}
            for batch in stored_features(slide, user):
                writer.writerows(shared | row for row in table.rows(batch, frame_of(slide)))


def _write_mask(
    path: Path, legend_path: Path, slide: Slide, user: User | None, downsample: float | None
) -> list[str]:
    labels = {label.pk: label for label in Label.objects.filter(project_id=slide.project_id)}
    ancestors = ancestors_of(
        {label.name: label.parent_id and labels[label.parent_id].name for label in labels.values()}
    )
    classes = [
        mask_writing.MaskClass(label.name, label.colour, ancestors[label.name]) for label in labels.values()
    ]
    with path.open("wb") as file:
        legend = mask_writing.write(file, stored_features(slide, user), frame_of(slide), classes, downsample)
    legend_path.write_text(json.dumps({**legend, "synthetic": slide.synthetic}, indent=2))
    notes = [f"The mask's scale is 1:{legend['downsample'][0]:.4g}, and its value 0 means unlabelled."]
    if left_out := legend["shapes_left_out"]:
        notes.append(f"A mask holds only labelled areas. Other shapes left out: {left_out:,}.")
    return notes
