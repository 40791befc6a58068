from django.core.paginator import Paginator
from django.db.models import Count, F, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from slides.blinding import blinded_cases
from tutoring.models import Exercise
from workspace.access import Action
from workspace.guards import PageRequest, page
from workspace.models import Project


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
