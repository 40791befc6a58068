"""An attempt from its start to its score."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from studies.models import Track
from studies.tracks import close
from tutoring import answers
from tutoring.answers import Answer
from tutoring.coaching.mistakes import Evidence, Mistake, judge
from tutoring.coaching.scoring import total
from tutoring.content import credit_for
from tutoring.courses import enrol, exercises_open_to, open_exercises
from tutoring.models import Attempt, Enrolment, Exercise, Question
from tutoring.viewed import viewed_in
from workspace.errors import UserError
from workspace.models import User

# For a draft that was on its way when an exam's time ran out.
GRACE = timedelta(seconds=10)


def require_open(exercise: Exercise) -> None:
    if not open_exercises(exercise.project).filter(pk=exercise.pk).exists():
        raise UserError("The teacher has withdrawn this case.")


def is_sitting(place: Enrolment, grace: timedelta = timedelta()) -> bool:
    released = place.course.released_at and not place.preview
    return not released and place.ends_at is not None and timezone.now() < place.ends_at + grace


def _require_time(attempt: Attempt, grace: timedelta = timedelta()) -> None:
    course = attempt.exercise.course
    if course.is_exam and not is_sitting(enrol(course, attempt.user), grace):
        raise UserError("This exam is over, so the change was not saved. Your earlier answers count.")


def _new(exercise: Exercise, place: Enrolment) -> Attempt:
    track = Track.objects.create(project=exercise.project, case=exercise.case, user=place.user)
    return exercise.attempts.create(
        project=exercise.project, user=place.user, track=track, preview=place.preview
    )


def _start_clock(place: Enrolment) -> None:
    """Every case gets its attempt now, so that one that is never opened is scored too."""
    course, now = place.course, timezone.now()
    if (course.released_at or course.overdue) and not place.preview:
        raise UserError("This exam is over, and can no longer be begun.")
    usual_end = now + timedelta(minutes=course.minutes)
    if course.due_at and not place.preview:
        usual_end = min(usual_end, course.due_at)
    place.started_at, place.ends_at = now, usual_end + timedelta(minutes=place.extra_minutes)
    place.save(update_fields=["started_at", "ends_at"])
    waiting = place.user.attempts.filter(answered_at=None).values("exercise")
    for exercise in (
        exercises_open_to(place.user, course.project).filter(course=course).exclude(pk__in=waiting)
    ):
        _new(exercise, place)


@transaction.atomic
def start(exercise: Exercise, user: User) -> Attempt:
    """Carry on with the user's unanswered attempt, or begin a new one. An exam is sat once."""
    require_open(exercise)
    place = enrol(exercise.course, user)
    own = exercise.attempts.filter(user=user)
    if not exercise.course.is_exam:
        return own.filter(answered_at=None).first() or _new(exercise, place)
    if place.started_at is None or (place.preview and not place.sitting):
        _start_clock(place)
    if latest := own.last():
        return latest
    if not is_sitting(place):
        raise UserError("This exam is over.")
    return _new(exercise, place)


def save_draft(attempt: Attempt, data: dict[str, Any], made: float) -> None:
    """An older draft, such as one that a closed tab left behind, replaces no newer one."""
    draft, problem = answers.checked(attempt.exercise, data)
    if draft != attempt.draft and made > attempt.drafted:
        _require_time(attempt, GRACE if attempt.answered_at is None else timedelta())
    Attempt.objects.filter(pk=attempt.pk, answered_at=None, drafted__lt=made).update(
        draft=draft, drafted=made
    )
    # One drawing that cannot be marked must not cost an exam its diagnosis.
    if problem:
        raise UserError(f"{problem} The rest of your answer is saved.")


def answer(attempt: Attempt, diagnosis: Any, confidence: int | None, **rest: Any) -> None:
    """Make an answer final. `rest` are the other parts of an `Answer`."""
    require_open(attempt.exercise)
    if not diagnosis or not attempt.project.diagnoses.filter(pk=diagnosis).exists():
        raise UserError("Choose a diagnosis from the list.")
    if attempt.answered_at is None:
        _require_time(attempt)
        given, problem = answers.checked(
            attempt.exercise, {"diagnosis": diagnosis, "confidence": confidence, **rest}
        )
        if problem:
            raise UserError(problem)
        conclude(attempt, given)
    # The same answer again is a retry after a lost response.
    if str(attempt.answer_id) != str(diagnosis):
        raise UserError("This attempt has been answered, and an answer is final.")


@transaction.atomic
def conclude(attempt: Attempt, final: Answer | None = None) -> None:
    """Score this answer or else the latest draft, unless one has been. The case must have a reference."""
    is_first = Attempt.objects.filter(pk=attempt.pk, answered_at=None).update(answered_at=timezone.now())
    attempt.refresh_from_db()
    if not is_first:
        return
    close(attempt.track)
    given: Answer = final or attempt.draft
    exercise, diagnoses = attempt.exercise, attempt.project.diagnoses
    attempt.reference = exercise.case.diagnosis
    assert attempt.reference
    chosen = given.get("diagnosis")
    attempt.answer = diagnoses.filter(pk=chosen).first() if chosen else None
    attempt.confidence, attempt.answers, attempt.draft = given.get("confidence"), given.get("answers", {}), {}
    attempt.credit = credit_for(exercise, attempt.answer, attempt.reference)
    attempt.findings.set(attempt.project.findings.filter(pk__in=given.get("findings", [])))
    attempt.differential.set(diagnoses.filter(pk__in=given.get("differential", [])))
    _score(attempt)
    _explain(attempt)
    attempt.save()


def _score(attempt: Attempt) -> None:
    points = 1
    for question in attempt.exercise.questions.select_related("slide"):
        if question.kind == Question.Kind.DIAGNOSIS:
            points = question.points
        else:
            mark = answers.mark(question, attempt.answers.get(str(question.pk)))
            attempt.marks[str(question.pk)] = {**mark._asdict(), "points": question.points}
    earned = [(mark["credit"], mark["points"]) for mark in attempt.marks.values()]
    attempt.score = total([(attempt.credit, points), *earned])


def _explain(attempt: Attempt) -> None:
    # A finding that is off the checklist could not be ticked.
    keys, ticked = set(attempt.exercise.findings.filter(retired=False)), set(attempt.findings.all())
    attempt.findings_seen.set(keys & ticked)
    attempt.findings_missed.set(keys - ticked)
    if attempt.answer is None:
        attempt.error, attempt.reasons = Mistake.UNKNOWN, "No diagnosis had been chosen when the exam ended."
        return
    considered = attempt.reference in attempt.differential.all()
    case, low_power = viewed_in(attempt).case, attempt.exercise.low_power
    evidence = Evidence(case, len(keys & ticked), len(keys - ticked), considered, low_power)
    mistake, attempt.reasons = judge(attempt.credit == 1, evidence)
    attempt.error = mistake or ""
