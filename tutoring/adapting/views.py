from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from slides.blinding import blinded_cases
from tutoring.adapting.history import released_attempts
from tutoring.adapting.next_case import exercises_to_draw, start_next
from tutoring.adapting.progress import progress
from workspace.access import Action
from workspace.guards import GuardedApi, PageRequest, page
from workspace.models import Membership, Project


@page(Project, POST=Action.PRACTISE)
def next_case(request: PageRequest, project: Project) -> HttpResponse:
    return redirect("attempt", start_next(request.user, project).pk)


@page(Project, GET=Action.PRACTISE)
def own_progress(request: PageRequest, project: Project) -> HttpResponse:
    context = progress(released_attempts(request.user, project))
    context["has_cases"] = exercises_to_draw(request.user, project).exists()
    return render(request, "tutoring/progress.html", context)


@page(Membership, GET=Action.TEACH)
def trainee_progress(request: PageRequest, membership: Membership) -> HttpResponse:
    """The trainee's own page, so that the two can look at it together."""
    attempts = released_attempts(membership.user, membership.project)
    context = progress(attempts.exclude(exercise__case__in=blinded_cases(request.user)))
    return render(request, "tutoring/progress.html", context | {"trainee": membership.user})


class NextCaseSerializer(serializers.Serializer[Any]):
    attempt = serializers.UUIDField(source="pk")
    exercise = serializers.UUIDField(source="exercise_id")


class NextCaseApi(GuardedApi):
    model = Project
    actions = {"POST": Action.PRACTISE}

    @extend_schema(request=None, responses=NextCaseSerializer)
    def post(self, request: Request, project: Project) -> Response:
        """Return your unanswered attempt, or begin one on a case that is drawn for you."""
        return Response(NextCaseSerializer(start_next(self.user, project)).data)
