from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from annotations.api.labels import LabelSerializer
from workspace.access import Action
from workspace.guards import PageRequest, page
from workspace.models import Project


class WayBack(forms.Form):
    slide = forms.UUIDField(required=False)


@page(Project, GET=Action.CURATE)
def labels(request: PageRequest, project: Project) -> HttpResponse:
    way_back = WayBack(request.GET)
    context: dict[str, Any] = {
        "labels": LabelSerializer(project.labels.all(), many=True).data,
        "slide": way_back.is_valid() and way_back.cleaned_data["slide"],
    }
    return render(request, "annotations/labels.html", context)
