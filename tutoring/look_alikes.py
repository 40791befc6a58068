"""A case of the diagnosis that a trainee chose, to set beside the one that they got wrong."""

from typing import NamedTuple

from django.db.models import Q

from annotations.blinding import open_readings
from inference.evidence.look_alikes import look_alikes
from slides.models import Case
from studies.running.blinding import cases_in_open_studies
from tutoring.content import slides_of
from tutoring.courses import exercises_open_to
from tutoring.models import Attempt
from tutoring.sight import cases_under_exam, in_unreleased_exams, show, sight_of
from workspace.errors import UserError


class Candidates(NamedTuple):
    cases: list[Case]
    # Whether they are cases of the trainee's courses that they have yet to try.
    spoil: bool = False


def candidates(attempt: Attempt) -> Candidates:
    """Of the chosen diagnosis, or else of its class. Only what a teacher has opened to the trainee."""
    chosen, user, project = attempt.answer, attempt.user, attempt.project
    if not chosen or not attempt.reference or attempt.correct:
        return Candidates([])
    alike = Q(diagnosis=chosen)
    if chosen.mpath_1 and chosen.mpath_1 != attempt.reference.mpath_1:
        alike |= Q(diagnosis__mpath_1=chosen.mpath_1)
    # Also a study that the trainee has yet to join.
    kept = Q(pk=attempt.exercise.case_id)
    for cases in (
        cases_under_exam(user),
        cases_in_open_studies(),
        open_readings().values("case"),
        user.attempts.filter(answered_at=None).values("exercise__case"),
    ):
        kept |= Q(pk__in=cases)
    exercises = exercises_open_to(user, project).exclude(pk__in=in_unreleased_exams())
    offered = exercises.filter(case__slides__ready=True).values("case")
    found = list(project.cases.filter(alike, pk__in=offered).exclude(kept).order_by("created_at"))
    known = {
        *user.attempts.values_list("exercise__case", flat=True),
        *user.showings.values_list("case", flat=True),
    }

    def rank(case: Case) -> tuple[bool, bool]:
        return case.pk not in known, case.diagnosis_id != chosen.pk

    best = min(map(rank, found), default=(False, False))
    return Candidates([case for case in found if rank(case) == best], spoil=best[0])


def open_look_alike(attempt: Attempt) -> None:
    cases = candidates(attempt).cases
    if not cases or not sight_of(attempt.user, attempt.exercise.case_id, attempt).reference:
        raise UserError("There is no look-alike case to show.")
    among = Case.objects.filter(pk__in=[case.pk for case in cases])
    found = [each for slide in slides_of(attempt.exercise.case) for each in look_alikes(slide, among=among)]
    # Without a diagnosis model, any case of the class will do.
    attempt.look_alike = max(found, key=lambda each: each.similarity).slide.case if found else cases[0]
    show(attempt.user, attempt.look_alike)
    attempt.save(update_fields=["look_alike"])


def shown_look_alike(attempt: Attempt) -> Case | None:
    """An exam or a study may have taken it since."""
    case = attempt.look_alike
    return case if case and case.diagnosis_id and sight_of(attempt.user, case.pk).reference else None
