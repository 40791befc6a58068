from django.http import HttpResponse
from django.shortcuts import render

from annotations.api.labels import LabelSerializer
from annotations.formats.reading import MAX_BYTES, TOO_BIG
from slides.models import Slide
from slides.preparation import require_ready
from workspace.access import Action
from workspace.guards import PageRequest, page
from workspace.models import Project


@page(Slide, GET=Action.ANNOTATE)
def exchange(request: PageRequest, slide: Slide) -> HttpResponse:
    require_ready(slide)
    setting = {
        "bounds": slide.bounds,
        "labels": LabelSerializer(slide.project.labels.all(), many=True).data,
        "maxBytes": MAX_BYTES,
        "tooBig": TOO_BIG,
    }
    return render(request, "annotations/exchange.html", {"slide": slide, "setting": setting})


@page(Project, GET=Action.VIEW_FINDINGS)
def export_project(request: PageRequest, project: Project) -> HttpResponse:
    return render(request, "annotations/export_project.html")
