from django.db import transaction
from django.db.models import Max, Q, QuerySet

from slides.blinding import blinded_cases
from slides.models import Case
from tutoring.models import Course, Enrolment, Exercise
from tutoring.sight import cases_under_exam
from workspace.access import Action, allowed
from workspace.errors import UserError
from workspace.models import Project, User

FIRST_COURSE = "Practice cases"


@transaction.atomic
def offer_case(case: Case, teacher: User | None) -> Exercise:
    """Open a case to the project's trainees, in the first practice course that is for all of them."""
    if case.diagnosis_id is None:
        raise UserError("Set the reference diagnosis first: trainees' answers are compared with it.")
    if not case.slides.filter(ready=True).exists():
        raise UserError("This case has no slide that can be viewed yet. Add one first.")
    project = Project.objects.select_for_update().get(pk=case.project_id)
    course = project.courses.filter(for_everyone=True, is_open=True, mode=Course.Mode.PRACTICE).first()
    course = course or project.courses.create(title=FIRST_COURSE, owner=teacher, for_everyone=True)
    last = course.exercises.aggregate(last=Max("number"))["last"] or 0
    exercise, _ = course.exercises.update_or_create(
        case=case,
        defaults={"withdrawn": False},
        create_defaults={"project": project, "number": last + 1},
    )
    return exercise


def open_exercises(project: Project) -> QuerySet[Exercise]:
    return project.exercises.filter(withdrawn=False, case__diagnosis__isnull=False)


def teaches(user: User, project: Project) -> bool:
    return allowed(user, Action.TEACH, project)


def courses_of(user: User, project: Project) -> QuerySet[Course]:
    """The courses that the user can take. A teacher can preview any."""
    if teaches(user, project):
        return project.courses.all()
    return project.courses.filter(
        Q(for_everyone=True) | Q(pk__in=user.enrolments.values("course")), is_open=True
    )


def takers_of(course: Course, user_ids: set[int]) -> set[int]:
    """Of these trainees, those whose `courses_of` hold this one."""
    if not course.is_open:
        return set()
    if course.for_everyone:
        return user_ids
    return set(course.enrolments.filter(user__in=user_ids).values_list("user", flat=True))


def exercises_open_to(user: User, project: Project) -> QuerySet[Exercise]:
    """In all their courses. A case that is in an exam is left out of the others."""
    exercises = open_exercises(project).filter(course__in=courses_of(user, project))
    if not teaches(user, project):
        in_the_exam = Q(course__mode=Course.Mode.EXAM, course__released_at=None)
        exercises = exercises.filter(in_the_exam | ~Q(case__in=cases_under_exam(user)))
    return exercises.exclude(case__in=blinded_cases(user))


def enrol(course: Course, user: User) -> Enrolment:
    """The user's place in the course, made if need be. A teacher's is a preview."""
    preview = teaches(user, course.project)
    place, _ = course.enrolments.get_or_create(
        user=user, defaults={"project": course.project, "preview": preview}
    )
    # Their role has changed since.
    if place.preview != preview:
        place.preview = preview
        place.save(update_fields=["preview"])
    return place
