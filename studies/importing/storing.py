"""Importing an earlier study. Its tracks are written in short transactions, and one last makes it appear."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from slides.blinding import blinded_cases
from slides.ordering import WITHIN_CASE
from studies import tracks
from studies.importing import files, planning
from studies.importing.answers import Sheet, read_sheet
from studies.importing.columns import READINGS
from studies.importing.logs import Log
from studies.importing.planning import Plan, some
from studies.importing.spool import KnownSlide, Spool
from studies.measures import Measures
from studies.models import Participant, Reading, Study, StudyCase, Track
from workspace.errors import UserError

MAX_LOG_ROWS = 20_000_000
_READ_SHARE = 0.4
_TRACKS_AT_ONCE = 10

Progress = Callable[[float, str], None]


@dataclass(frozen=True)
class Choices:
    # Each may be left empty, and is asked for only where the files leave it open.
    scheme: str = ""
    time_unit: str = ""
    # For slides that are not in the project.
    mpp: float | None = None


def import_study(
    study: Study,
    paths: Sequence[Path],
    choices: Choices,
    progress: Progress = lambda share, message: None,
    publishing: Callable[[], AbstractContextManager[Any]] = transaction.atomic,
) -> dict[str, Any]:
    """Fill and save a new study, which comes with its project, title and owner. A failure leaves nothing."""
    with ExitStack() as stack:
        sheet_file, logs = _sort(files.find_sources(paths, stack))
        with files.about(sheet_file.name):
            sheet = read_sheet(files.whole_table(sheet_file))
            known = planning.cases_named(study.project, sheet)
            if (
                study.owner
                and blinded_cases(study.owner).filter(pk__in=[c.pk for c in known.values()]).exists()
            ):
                raise UserError(
                    "It has a case that you are reading blind. Submit that first, or ask a colleague."
                )
            plan = planning.plan(study, sheet, known, choices.scheme)
        slides = {}
        for code, case in known.items():
            ready = case.slides.filter(ready=True).order_by(*WITHIN_CASE)
            slides[code] = [KnownSlide(*row) for row in ready.values_list("pk", "name", "mpp_x")]
            plan.cases[code].slides = [str(slide.id) for slide in slides[code]]
            plan.cases[code].rois = tracks.rois_of(case)
        spool = Spool(stack.enter_context(tempfile.TemporaryFile(dir=settings.HOME)), sheet, slides)
        _read_logs(logs, spool, choices, progress)
        made: list[UUID] = []
        try:
            _write_tracks(plan, sheet, spool, choices, made, progress)
            with publishing():
                study.save()
                Participant.objects.bulk_create(plan.readers.values())
                StudyCase.objects.bulk_create(plan.cases.values())
                Reading.objects.bulk_create(plan.readings.values())
        except BaseException:
            for pk in made:
                Track.objects.filter(pk=pk).delete()
            raise
    return _report(plan, sheet, spool)


def _sort(sources: list[files.Source]) -> tuple[files.Source, list[files.Source]]:
    sheets, logs = [], []
    for source in sources:
        with files.about(source.name), files.streamed(source) as (header, _):
            if files.is_log(header):
                logs.append(source)
            elif len(sources) == 1 or READINGS.known(header):
                sheets.append(source)
            else:
                raise UserError("It has the headings of neither readings nor a viewport log. Leave it out.")
    if len(sheets) != 1:
        found = (
            f"These all look like one: {some(each.name for each in sheets)}." if sheets else "There is none."
        )
        raise UserError(f"An import needs one sheet of readings, with reader, case and diagnosis. {found}")
    return sheets[0], logs


def _read_logs(logs: list[files.Source], spool: Spool, choices: Choices, progress: Progress) -> None:
    count = 0
    for at, source in enumerate(logs):
        with files.about(source.name), files.streamed(source) as (header, rows):
            for keys, lines in Log(header, choices.time_unit).read(rows):
                if (count := count + len(lines)) > MAX_LOG_ROWS:
                    raise UserError(f"The logs have more than {MAX_LOG_ROWS:,} rows. Split the study.")
                spool.add(source.name, keys, lines)
                progress(
                    _READ_SHARE * at / len(logs), f"Reading the logs: {count // 10**5 * 10**5:,} rows so far"
                )
    if spool.strays and not spool.counts:
        reader, case, _ = next(iter(spool.strays))
        raise UserError(
            f"No row of the logs is of a reading in the sheet. The first is of “{reader}” and “{case}”. "
            "Name readers and cases alike in both."
        )


def _write_tracks(
    plan: Plan, sheet: Sheet, spool: Spool, choices: Choices, made: list[UUID], progress: Progress
) -> None:
    project = plan.study.project
    # What an import that was killed left behind.
    project.tracks.filter(user=None, reading=None, created_at__lt=timezone.now() - timedelta(days=1)).delete()
    pending = iter(plan.readings.items())
    while batch := list(islice(pending, _TRACKS_AT_ONCE)):
        progress(_READ_SHARE + (1 - _READ_SHARE) * len(made) / len(plan.readings), "Measuring the viewing")
        with transaction.atomic():
            for key, reading in batch:
                visits, mpp = spool.visits(key, choices.mpp)
                given = {
                    name: value for name, value in sheet.readings[key].items() if name in Measures._fields
                }
                if not visits and not given:
                    continue
                reading.track = track = Track(project=project, case=reading.study_case.case, mpp=mpp)
                made.append(track.pk)
                tracks.record(track, [tracks.Visit(*visit) for visit in visits], reading.study_case.rois)
                # The sheet's own measures stand where these cannot be derived, such as without the ROIs.
                if kept := {name: value for name, value in given.items() if getattr(track, name) is None}:
                    Track.objects.filter(pk=track.pk).update(**kept)


def _report(plan: Plan, sheet: Sheet, spool: Spool) -> dict[str, Any]:
    notes = sheet.notes
    if absent := [case.code for case in plan.cases.values() if not case.slides]:
        notes.append(f"Without slides in this project, and so without replays or heatmaps: {some(absent)}.")
    if spool.strays:
        whose = some(f"{reader} on {case}" for reader, case, _ in spool.strays)
        notes.append(
            f"{spool.strays.total():,} log rows are of no reading in the sheet, and are left out: {whose}."
        )
    if spool.counts and (unlogged := len(plan.readings) - len(spool.counts)):
        notes.append(f"Readings without a log: {unlogged:,}.")
    logged = (plan.readings[key].track for key in spool.counts)
    if empty := sum(not track.view_count for track in logged if track):
        notes.append(
            f"Logs that hold no position for 0.3 s, and so give no measures: {empty:,}. Check the times."
        )
    return {
        "study": str(plan.study.pk),
        "title": plan.study.title,
        "scheme": str(plan.study.scheme),
        "readers": len(plan.readers),
        "cases": len(plan.cases),
        "readings": len(plan.readings),
        "events": spool.counts.total(),
        "notes": notes,
    }
