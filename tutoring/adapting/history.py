"""A trainee's answers, as far as they may be told of them. Scheduling and progress read no others."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef, QuerySet

from slides.blinding import blinded_cases
from slides.models import Diagnosis
from tutoring.adapting.schedule import Result
from tutoring.models import Attempt, Course
from tutoring.sight import cases_under_exam
from workspace.models import Project, User


def class_of(diagnosis: Diagnosis | None) -> str:
    """A diagnosis that has no MPATH-Dx class is a class of its own."""
    if diagnosis is None:
        return ""
    return f"MPATH-Dx class {diagnosis.mpath_1}" if diagnosis.mpath_1 else diagnosis.name


def released_attempts(user: User, project: Project) -> QuerySet[Attempt]:
    attempts = project.attempts.filter(user=user, preview=False, answered_at__isnull=False)
    earlier = {"case": OuterRef("exercise__case"), "created_at__lt": OuterRef("answered_at")}
    shown = Exists(user.showings.filter(**earlier)) | Exists(user.attendances.filter(**earlier))
    return (
        attempts.annotate(shown_before=shown)
        .exclude(exercise__course__mode=Course.Mode.EXAM, exercise__course__released_at=None)
        .exclude(exercise__case__in=cases_under_exam(user))
        .exclude(exercise__case__in=blinded_cases(user))
        .select_related("answer", "reference", "exercise__course")
        .prefetch_related("findings_seen", "findings_missed")
        .order_by("answered_at")
    )


def results_of(attempts: QuerySet[Attempt]) -> Iterator[tuple[Attempt, Result]]:
    """Of `released_attempts`."""
    seen = set()
    for attempt in attempts:
        assert attempt.answered_at
        exercise = attempt.exercise
        result = Result(
            at=attempt.answered_at,
            reference=class_of(attempt.reference),
            answer=class_of(attempt.answer),
            right=bool(attempt.correct),
            confidence=attempt.confidence,
            aided=bool(attempt.hints)
            or exercise.course.mode == Course.Mode.STUDY
            or exercise.case_id in seen
            or attempt.shown_before,  # type: ignore[attr-defined]
            findings_seen=frozenset(finding.pk for finding in attempt.findings_seen.all()),
            findings_missed=frozenset(finding.pk for finding in attempt.findings_missed.all()),
        )
        seen.add(exercise.case_id)
        yield attempt, result
