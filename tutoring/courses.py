from django.db import transaction
from django.db.models import QuerySet

from slides.blinding import blinded_cases
from slides.models import Case
from tutoring.models import Exercise
from workspace.errors import UserError
from workspace.models import Project, User

FIRST_COURSE = "Practice cases"


@transaction.atomic
def offer_case(case: Case, teacher: User | None) -> Exercise:
    """Open a case to the project's trainees, in its first course."""
    if case.diagnosis_id is None:
        raise UserError("Set the reference diagnosis first: trainees' answers are compared with it.")
    if not case.slides.filter(ready=True).exists():
        raise UserError("This case has no slide that can be viewed yet. Add one first.")
    project = Project.objects.select_for_update().get(pk=case.project_id)
    course = project.courses.first() or project.courses.create(title=FIRST_COURSE, owner=teacher)
    exercise, _ = course.exercises.update_or_create(
        case=case,
        defaults={"withdrawn": False},
        create_defaults={"project": project, "number": course.exercises.count() + 1},
    )
    return exercise


def open_exercises(project: Project) -> QuerySet[Exercise]:
    return project.exercises.filter(withdrawn=False, case__diagnosis__isnull=False)


def exercises_open_to(user: User, project: Project) -> QuerySet[Exercise]:
    return open_exercises(project).exclude(case__in=blinded_cases(user))
