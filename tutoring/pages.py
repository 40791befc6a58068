from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, F, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from slides.blinding import blinded_cases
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


@page(Project, GET=Action.TEACH)
def teaching(request: PageRequest, project: Project) -> HttpResponse:
    exercises = project.exercises.select_related("case__diagnosis").annotate(
        answered=Count("attempts", filter=Q(attempts__answered_at__isnull=False)),
        right=Count("attempts", filter=Q(attempts__answer=F("attempts__reference"))),
    )
    answered = project.attempts.exclude(answered_at=None).select_related("user", "exercise", "answer")
    blinded = blinded_cases(request.user)
    answered = answered.exclude(exercise__case__in=blinded)
    context = {
        "exercises": exercises.exclude(case__in=blinded).order_by("number"),
        "page": Paginator(answered.order_by("-answered_at"), 50).get_page(request.GET.get("page")),
    }
    return render(request, "tutoring/teaching.html", context)


@page(Exercise, POST=Action.TEACH)
def withdraw(request: PageRequest, exercise: Exercise) -> HttpResponse:
    exercise.withdrawn = "reopen" not in request.POST
    exercise.save(update_fields=["withdrawn"])
    return redirect("teaching", exercise.project_id)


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
