"""Adding slide files to a project."""

import hashlib
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import shapely
from django.conf import settings
from django.db import transaction

from slides.models import Case, Slice, Slide
from slides.reading import SlideError, find_slide_files, inspect_slide, open_slide, write_pyramid
from slides.synthetic import MARKER
from slides.tissue import find_slices
from workspace.errors import UserError, explain
from workspace.jobs import Queue, Run, job, submit
from workspace.models import Job, Project, User

Scale = tuple[float, float]

# A pyramid of this size takes a few seconds, and should not wait behind a training.
QUICK_PYRAMID_PIXELS = 200e6
FINGERPRINT_BYTES = 2**18


@dataclass
class ImportReport:
    slides: list[Slide] = field(default_factory=list)
    already_there: int = 0
    # Slides that are not ready until these jobs have built their pyramids.
    jobs: list[Job] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def import_slides(
    project: Project,
    paths: Iterable[Path],
    mpp: Scale | None = None,
    user: User | None = None,
    progress: Callable[[float, str], None] = lambda fraction, name: None,
) -> ImportReport:
    """Register the slides at these files and folders where they lie. A bad file stops no other."""
    report = ImportReport()
    files: list[Path] = []
    for path in paths:
        try:
            files += find_slide_files(path.absolute())
        except SlideError as error:
            report.problems.append(f"{path.name}: {error}")
    for index, file in enumerate(files):
        progress(index / len(files), file.name)
        try:
            slide, is_new = add_slide(project, file, mpp)
        except Exception as error:
            if not (cause := explain(error)):
                raise
            report.problems.append(f"{file.name}: {cause}")
            continue
        report.slides.append(slide)
        report.already_there += not is_new
        if not slide.ready:
            report.jobs.append(start_pyramid(slide, user))
    return report


def add_slide(project: Project, path: Path, mpp: Scale | None = None) -> tuple[Slide, bool]:
    """Return the slide and whether it is new. `mpp` is for a file that states no scale itself."""
    info = inspect_slide(path)
    source = str(path.relative_to(settings.HOME) if path.is_relative_to(settings.HOME) else path)
    if not source.isprintable():
        raise UserError("Its name or folder holds characters that cannot be shown. Rename it.")
    mpp = info.mpp or mpp
    slide = Slide(
        project=project,
        name=path.name,
        source=source,
        fingerprint=_fingerprint(path),
        format=info.format,
        has_own_pyramid=info.needs_pyramid,
        ready=not info.needs_pyramid,
        width=info.width,
        height=info.height,
        bounds=list(info.bounds),
        mpp_x=mpp and mpp[0],
        mpp_y=mpp and mpp[1],
        synthetic=any(value.startswith(MARKER) for value in info.properties.values()),
    )
    if twin := _twin_of(slide):
        return twin, False
    slices = _find_tissue(slide) if slide.ready else []
    with transaction.atomic():
        # Another import may have added it while the tissue was being found.
        Project.objects.select_for_update().get(pk=project.pk)
        if twin := _twin_of(slide):
            return twin, False
        slide.case = _new_case(project, path.name.removesuffix(path.suffix).removesuffix(".ome"))
        slide.save()
        Slice.objects.bulk_create(slices)
    return slide, True


def _fingerprint(path: Path) -> str:
    """Tells files apart by their size and three samples, since reading gigabytes would take minutes."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for offset in (0, size // 2, max(0, size - FINGERPRINT_BYTES)):
            digest.update(os.pread(file.fileno(), FINGERPRINT_BYTES, offset))
    return digest.hexdigest()


def _twin_of(slide: Slide) -> Slide | None:
    """The same slide, added before. If its file has moved, it is pointed to the new place."""
    known = slide.project.slides
    twin = known.filter(name=slide.name, fingerprint=slide.fingerprint).order_by("created_at").first()
    if twin is None:
        if known.filter(source=slide.source).exists():
            raise UserError(
                "The file has changed since it was added, so its marks may no longer fit. "
                "Put the original back, and add the new one under another name."
            )
        return None
    if not twin.source_path.exists():
        twin.source = slide.source
        twin.save(update_fields=["source"])
    if twin.mpp is None and slide.mpp:
        twin.mpp_x, twin.mpp_y = slide.mpp
        twin.save(update_fields=["mpp_x", "mpp_y"])
    return twin


def _new_case(project: Project, stem: str) -> Case:
    """Until someone says otherwise, a slide is the only one of its case and patient."""
    names = (stem if number == 1 else f"{stem[:240]} ({number})" for number in count(1))
    name = next(
        name
        for name in names
        if not (project.cases.filter(name=name).exists() or project.patients.filter(code=name).exists())
    )
    return project.cases.create(name=name, patient=project.patients.create(code=name))


def _find_tissue(slide: Slide) -> list[Slice]:
    with open_slide(slide.image_path) as reader:
        outlines = find_slices(reader, slide.mpp)
    return [
        Slice(slide=slide, number=number, geometry=shapely.geometry.mapping(outline))
        for number, outline in enumerate(outlines, 1)
    ]


def start_pyramid(slide: Slide, user: User | None) -> Job:
    queue = Queue.QUICK if slide.width * slide.height < QUICK_PYRAMID_PIXELS else Queue.LONG
    title = f"Prepare {slide.name}"
    return submit(
        build_pyramid, slide.project, title, user=user, key=str(slide.pk), queue=queue, slide=slide.pk
    )


@job("slides.build_pyramid", Queue.LONG)
def build_pyramid(run: Run, slide: str) -> dict[str, str]:
    found = Slide.named(slide)
    if not found.ready:
        found.pyramid_path.parent.mkdir(exist_ok=True)
        write_pyramid(
            found.source_path, found.pyramid_path, lambda done: run.progress(done, "Building zoom levels")
        )
        slices = _find_tissue(found)
        with run.publishing():
            Slice.objects.bulk_create(slices)
            Slide.objects.filter(pk=found.pk).update(ready=True)
    return {"slide": slide}
