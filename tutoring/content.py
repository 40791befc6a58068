"""What a teacher has added to a case, as the tutor reads it. Ask `sight_of` before sending any of it."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from annotations.shapes import reference_rois
from slides.models import Case, Diagnosis, Slide
from slides.ordering import WITHIN_CASE
from tutoring.models import Exercise
from workspace.errors import UserError

DEFAULT_MAGNIFICATION = 10.0


class Region(NamedTuple):
    uid: UUID
    slide_id: UUID
    geometry: dict[str, Any]
    note: str
    # The objective that it takes to see what the region shows.
    magnification: float
    # Key regions are equivalent: seeing any one is enough. The others only carry a note.
    key: bool


def slides_of(case: Case) -> QuerySet[Slide]:
    return case.slides.filter(ready=True).order_by(*WITHIN_CASE)


def slide_numbered(slides: Iterable[Slide], number: str) -> Slide:
    """As an address names it, from 1. Anything else gives the first."""
    numbered = {str(place): slide for place, slide in enumerate(slides, 1)}
    if not numbered:
        raise UserError("This case has no slide that can be viewed at present.")
    return numbered.get(number, numbered["1"])


def regions_of(exercise: Exercise) -> list[Region]:
    """The case's reference ROIs. A note made in the workbench was not written for trainees, and stays out."""
    rois = reference_rois(exercise.project).filter(slide__case=exercise.case_id, slide__ready=True)
    regions = []
    for roi in rois.order_by("stack", "uid"):
        said = exercise.roi_notes.get(str(roi.uid), {})
        magnification = said.get("magnification", DEFAULT_MAGNIFICATION)
        regions.append(
            Region(
                roi.uid,
                roi.slide_id,
                roi.geometry,
                said.get("note", ""),
                magnification,
                said.get("key", True),
            )
        )
    return regions


def credit_for(exercise: Exercise, answer: Diagnosis | None, reference: Diagnosis) -> float:
    """From 0 to 1. What the teacher set for this very diagnosis beats the course's rule for its class."""
    if answer is None:
        return 0
    if answer == reference:
        return 1
    if alternative := exercise.alternatives.filter(diagnosis=answer).first():
        return alternative.credit / 100
    same_class = reference.mpath_1 and answer.mpath_1 == reference.mpath_1
    return exercise.course.same_class_credit / 100 if same_class else 0
