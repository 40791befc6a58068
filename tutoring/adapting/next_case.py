from collections import defaultdict
from datetime import datetime
from random import SystemRandom
from uuid import UUID

from django.db.models import Max, QuerySet
from django.utils import timezone

from tutoring import attempts
from tutoring.adapting.history import class_of, released_attempts, results_of
from tutoring.adapting.schedule import Candidate, draw
from tutoring.courses import exercises_open_to
from tutoring.models import Attempt, Course, Exercise
from workspace.errors import UserError
from workspace.models import Project, User


def exercises_to_draw(user: User, project: Project) -> QuerySet[Exercise]:
    return exercises_open_to(user, project).exclude(course__mode=Course.Mode.EXAM)


def _last_seen(user: User, project: Project) -> dict[UUID, datetime]:
    """By case id. A case from a class or a look-alike was shown with its diagnosis too."""
    seen = dict(user.attendances.values_list("case", "created_at"))
    seen |= dict(user.showings.values_list("case", "created_at"))
    tried = project.attempts.filter(user=user).order_by().values_list("exercise__case")
    for case_id, at in tried.annotate(Max("created_at")):
        seen[case_id] = max(at, seen.get(case_id, at))
    return seen


def candidates(user: User, project: Project) -> list[Candidate]:
    """One for each case: from a practice course, if it is in a study course as well."""
    exercises = exercises_to_draw(user, project)
    findings = defaultdict(set)
    for exercise_id, finding_id in exercises.filter(findings__retired=False).values_list("pk", "findings"):
        findings[exercise_id].add(finding_id)
    diagnoses, seen = project.diagnoses.in_bulk(), _last_seen(user, project)
    rows = exercises.values_list("pk", "case", "case__diagnosis", "course__mode")
    by_case = {
        case: Candidate(pk, class_of(diagnoses[diagnosis]), frozenset(findings[pk]), seen.get(case))
        for pk, case, diagnosis, _ in sorted(rows, key=lambda row: row[3] == Course.Mode.PRACTICE)
    }
    return list(by_case.values())


def start_next(user: User, project: Project) -> Attempt:
    """An unanswered case comes first, so that pressing again tells nothing about the draw."""
    exercises = exercises_to_draw(user, project)
    if unanswered := project.attempts.filter(user=user, answered_at=None, exercise__in=exercises).last():
        return unanswered
    cases = candidates(user, project)
    if not cases:
        raise UserError("No case is open for practice. Your teacher will add some.")
    results = [result for _, result in results_of(released_attempts(user, project))]
    chosen = draw(cases, results, timezone.now(), SystemRandom())
    return attempts.start(Exercise.named(chosen), user)
