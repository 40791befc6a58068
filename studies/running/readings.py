"""A reading from its start to its submission, and all that it sends to its reader."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from annotations.geometry import read_geometry, write_geometry
from slides.api.catalogue import ImageSerializer
from slides.models import Slide
from studies import tracks
from studies.models import Participant, Reading, Study, Track
from studies.running import aiding
from studies.running.designing import locked
from studies.running.progress import standing_of
from workspace.errors import UserError

CLOSED = "The study has closed, so it takes no more readings."
FINAL = "This reading has been submitted, and a submitted reading is final."
ANSWER = ("diagnosis", "confidence", "rois", "answers")


def slides_of(reading: Reading) -> list[Slide]:
    found = {str(slide.pk): slide for slide in Slide.objects.filter(pk__in=reading.study_case.slides)}
    return [found[key] for key in reading.study_case.slides]


def start_next(participant: Participant) -> Reading | None:
    """The reading in hand, or the next in the reader's order. None when there is nothing to read now."""
    reading = participant.readings.filter(submitted_at=None).first()
    if reading is None or standing_of(participant).state != "reading":
        return None
    aiding.require_overlays(reading, slides_of(reading))
    with transaction.atomic():
        locked(participant.study, "open", CLOSED)
        # Another tab may have started it, or the researcher withdrawn the reader.
        reading = participant.readings.filter(pk=reading.pk).first()
        if reading and reading.started_at is None:
            reading.track = Track.objects.create(
                project=participant.project, case=reading.study_case.case, user=participant.user
            )
            reading.started_at = timezone.now()
            reading.save(update_fields=["track", "started_at"])
    return reading


def require_in_hand(reading: Reading) -> None:
    if reading.submitted_at:
        raise UserError(FINAL)
    if reading.study.closed_at:
        raise UserError(CLOSED)
    if reading.started_at is None:
        raise UserError("Cases are read in order, and it is not this one's turn.")


def describe(reading: Reading) -> dict[str, Any]:
    require_in_hand(reading)
    study, slides = reading.study, slides_of(reading)
    aiding.require_overlays(reading, slides)
    return {
        "id": reading.pk,
        "title": str(reading),
        "round": reading.round,
        "position": reading.position,
        "total": reading.participant.readings.filter(round=reading.round).count(),
        "aided": reading.aided,
        "track": reading.track_id,
        "slides": ImageSerializer(slides, many=True).data,
        "diagnoses": [option["name"] for option in study.diagnoses],
        "questions": study.questions,
        "needs_roi": study.needs_roi,
        "draft": {name: getattr(reading, name) for name in ANSWER},
    }


def _checked(reading: Reading, given: dict[str, Any]) -> dict[str, Any]:
    """The fields of a reading for an answer, of which any part may be missing."""
    study = reading.study
    categories = {"": "", **{option["name"]: option["category"] for option in study.diagnoses}}
    if given["diagnosis"] not in categories:
        raise UserError("Choose a diagnosis from the study's list.")
    answers = given["answers"] + [""] * (len(study.questions) - len(given["answers"]))
    if len(answers) > len(study.questions):
        raise UserError("There are more answers than the study has questions.")
    for question, answer in zip(study.questions, answers, strict=True):
        if answer and question["choices"] and answer not in question["choices"]:
            raise UserError(f"Answer “{question['text']}” with one of its choices.")
    if set(given["rois"]) - set(reading.study_case.slides):
        raise UserError("A region is on a slide that is not in this case.")
    rois = {slide: [_region(each) for each in drawn] for slide, drawn in given["rois"].items() if drawn}
    return {
        "diagnosis": given["diagnosis"],
        "category": categories[given["diagnosis"]],
        "confidence": given["confidence"],
        "rois": rois,
        "answers": answers,
    }


def _region(geojson: Any) -> dict[str, Any]:
    geometry = read_geometry(geojson)
    if not geometry.area:
        raise UserError("A region of interest must be a polygon.")
    return write_geometry(geometry)


def _require_complete(study: Study, answer: dict[str, Any]) -> None:
    if not answer["diagnosis"]:
        raise UserError("Choose a diagnosis.")
    if answer["confidence"] is None:
        raise UserError("Say how sure you are.")
    if study.needs_roi and not answer["rois"]:
        raise UserError("Mark the region that best supports your diagnosis.")
    for question, given in zip(study.questions, answer["answers"], strict=True):
        if question["required"] and not given:
            raise UserError(f"Answer “{question['text']}”")


@transaction.atomic
def save(reading: Reading, given: dict[str, Any], submit: bool = False) -> None:
    """The same answer again is a retry after a lost response, and changes nothing."""
    answer = _checked(reading, given)
    Study.objects.select_for_update().get(pk=reading.study_id)
    now = Reading.objects.select_related("study").filter(pk=reading.pk).first()
    if now is None:
        raise UserError("You have been taken off this case.")
    if now.submitted_at and all(getattr(now, name) == value for name, value in answer.items()):
        return
    require_in_hand(now)
    if submit:
        _require_complete(now.study, answer)
    Reading.objects.filter(pk=now.pk).update(**answer, submitted_at=timezone.now() if submit else None)
    if submit and now.track:
        tracks.close(now.track, now.study_case.rois)
