from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from workspace.access import Action
from workspace.guards import PageRequest, page
from workspace.models import Project


@page(Project, GET=Action.VIEW_FINDINGS)
def cases(request: PageRequest, project: Project) -> HttpResponse:
    rows = (
        project.cases.select_related("diagnosis", "patient")
        .prefetch_related("slides")
        .order_by("-created_at")
    )
    return render(
        request, "slides/cases.html", {"page": Paginator(rows, 50).get_page(request.GET.get("page"))}
    )
