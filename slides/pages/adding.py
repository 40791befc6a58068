from django.http import HttpResponse
from django.shortcuts import render

from workspace.access import Action
from workspace.guards import PageRequest, page
from workspace.models import Project


@page(Project, GET=Action.CURATE)
def add_slides(request: PageRequest, project: Project) -> HttpResponse:
    return render(request, "slides/add_slides.html")
