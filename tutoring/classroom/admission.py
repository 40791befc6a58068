"""Who may be in a class, and what it opens to them. `sight_of` has the last word."""

from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from slides.blinding import blinded_cases, cases_being_read
from tutoring.courses import courses_of
from tutoring.models import Classroom, Exercise, Poll
from tutoring.sight import EVERYTHING, NOTHING, PIXELS, Sight, cases_under_exam, in_unreleased_exams, sight_of
from workspace.access import Action, Target
from workspace.models import Project, Role, User


def running_classes() -> QuerySet[Classroom]:
    return Classroom.objects.filter(ends_at__gt=timezone.now())


def classes_open_to(user: User, project: Project) -> QuerySet[Classroom]:
    return running_classes().filter(course__in=courses_of(user, project)).select_related("course", "user")


def _is_open_to(user: User, classroom: Classroom) -> bool:
    return courses_of(user, classroom.project).filter(pk=classroom.course_id).exists()


def shuts_other_classes(user: User, role: Role, action: Action, target: Target) -> bool:
    return role == Role.TRAINEE and isinstance(target, Classroom) and not _is_open_to(user, target)


def opened_by_class(user: User, case_id: UUID) -> Sight:
    """The case on the screen, and what the question on the screen has revealed."""
    showing = running_classes().filter(
        slide__case=case_id, course__exercises__case=case_id, course__exercises__withdrawn=False
    )
    classes = [each for each in showing.select_related("project", "poll") if _is_open_to(user, each)]
    if not classes:
        return NOTHING
    polls = [each.poll for each in classes if each.poll]
    revealed = {poll.asks for poll in polls if poll.revealed and poll.with_reference}
    return PIXELS._replace(notes=Poll.Asks.POINT in revealed, reference=Poll.Asks.DIAGNOSIS in revealed)


def sight_in_class(user: User, case_id: UUID, teaches: bool) -> Sight:
    if teaches:
        return NOTHING if blinded_cases(user).filter(pk=case_id).exists() else EVERYTHING
    # Someone who is sitting the exam has the pixels, but must not see where the teacher looks.
    if cases_under_exam(user).filter(case=case_id).exists():
        return NOTHING
    return sight_of(user, case_id)


def may_be_held_back(case_id: UUID) -> bool:
    """Whether an exam or a blind reading could keep the case from anyone at all."""
    begun = Q(course__is_open=True) | Q(course__enrolments__started_at__isnull=False)
    in_exam = in_unreleased_exams().filter(begun, case=case_id)
    being_read = (Exercise.objects.filter(case=case_id, case__in=ids()) for ids in cases_being_read)
    return in_exam.exists() or any(exercises.exists() for exercises in being_read)
