from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render

from tutoring import attempts, courses
from tutoring.models import Attempt, Exercise
from workspace.access import Action
from workspace.errors import UserError
from workspace.guards import PageRequest, page
from workspace.models import Project


@page(Project, GET=Action.PRACTISE)
def practice(request: PageRequest, project: Project) -> HttpResponse:
    latest = {attempt.exercise_id: attempt for attempt in project.attempts.filter(user=request.user)}
    exercises = courses.exercises_open_to(request.user, project)
    rows = [(exercise, latest.get(exercise.pk)) for exercise in exercises]
    return render(request, "tutoring/practice.html", {"rows": rows})


@page(Exercise, POST=Action.PRACTISE)
def start(request: PageRequest, exercise: Exercise) -> HttpResponse:
    return redirect("attempt", attempts.start(exercise, request.user).pk)


@page(Attempt, GET=Action.OWN)
def attempt(request: PageRequest, attempt: Attempt) -> HttpResponse:
    if attempt.exercise.withdrawn:
        raise UserError("The teacher has withdrawn this case.")
    tried = attempt.project.attempts.filter(user=request.user).exclude(answered_at=None).values("exercise")
    following = courses.exercises_open_to(request.user, attempt.project).exclude(pk__in=tried).first()
    return _show(request, attempt, own=True, following=following)


@page(Attempt, GET=Action.TEACH)
def review(request: PageRequest, attempt: Attempt) -> HttpResponse:
    if attempt.answered_at is None:
        raise UserError("This attempt has not been answered yet.")
    return _show(request, attempt, own=False)


def _show(request: PageRequest, attempt: Attempt, **context: Any) -> HttpResponse:
    context |= {
        "attempt": attempt,
        "described": attempts.describe(attempt),
        "diagnoses": attempt.project.diagnoses.all(),
        "confidences": Attempt.Confidence.choices,
    }
    return render(request, "tutoring/attempt.html", context)
