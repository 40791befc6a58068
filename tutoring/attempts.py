"""An attempt from its start to its reveal, and what it lets a trainee see."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotations.shapes import reference_rois
from slides.api.catalogue import ImageSerializer
from slides.models import Diagnosis, Slide
from slides.ordering import WITHIN_CASE
from studies.models import Track
from studies.tracks import close, viewing_path
from tutoring.content import credit_for
from tutoring.courses import enrol, open_exercises
from tutoring.models import Attempt, Exercise
from workspace.errors import UserError
from workspace.models import User


def _require_open(exercise: Exercise) -> None:
    if not open_exercises(exercise.project).filter(pk=exercise.pk).exists():
        raise UserError("The teacher has withdrawn this case.")


@transaction.atomic
def start(exercise: Exercise, user: User) -> Attempt:
    """Carry on with the user's unanswered attempt, or begin a new one."""
    _require_open(exercise)
    if unanswered := exercise.attempts.filter(user=user, answered_at=None).first():
        return unanswered
    preview = enrol(exercise.course, user).preview
    track = Track.objects.create(project=exercise.project, case=exercise.case, user=user)
    return exercise.attempts.create(project=exercise.project, user=user, track=track, preview=preview)


def answer(attempt: Attempt, diagnosis_id: Any, confidence: int | None) -> None:
    _require_open(attempt.exercise)
    diagnosis = Diagnosis.objects.filter(project_id=attempt.project_id, pk=diagnosis_id).first()
    if diagnosis is None:
        raise UserError("Choose a diagnosis from the list.")
    reference = attempt.exercise.case.diagnosis
    assert reference
    credit = credit_for(attempt.exercise, diagnosis, reference)
    Attempt.objects.filter(pk=attempt.pk, answered_at=None).update(
        answered_at=timezone.now(),
        answer=diagnosis,
        confidence=confidence,
        reference=reference,
        credit=credit,
        score=credit,
    )
    close(attempt.track)
    attempt.refresh_from_db()
    # The same answer again is a retry after a lost response.
    if attempt.answer != diagnosis:
        raise UserError("This attempt has been answered, and an answer is final.")


def _slides(attempt: Attempt) -> QuerySet[Slide]:
    return attempt.exercise.case.slides.filter(ready=True).order_by(*WITHIN_CASE)


def describe(attempt: Attempt) -> dict[str, Any]:
    """All that is sent to the trainee. Before the answer, that includes nothing to reveal."""
    slides = _slides(attempt)
    described = {
        "id": attempt.pk,
        "title": str(attempt.exercise),
        "track": attempt.track_id,
        "slides": ImageSerializer(slides, many=True).data,
        "reveal": None,
    }
    if attempt.answer and attempt.reference:
        described["reveal"] = {
            "answer": attempt.answer.name,
            "reference": attempt.reference.name,
            "correct": attempt.correct,
            "rois": {str(slide.pk): [roi.geometry for roi in reference_rois(slide)] for slide in slides},
            "paths": {str(slide.pk): viewing_path(attempt.track, slide) for slide in slides},
        }
    return described
