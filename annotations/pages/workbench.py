from django.http import HttpResponse
from django.shortcuts import render

from annotations.additions import workbench_additions
from annotations.api.labels import LabelSerializer
from slides.api.catalogue import ImageSerializer
from slides.models import Slide
from slides.ordering import neighbours
from slides.preparation import require_ready
from workspace.access import Action
from workspace.guards import PageRequest, page


@page(Slide, GET=Action.VIEW_FINDINGS)
def workbench(request: PageRequest, slide: Slide) -> HttpResponse:
    require_ready(slide)
    previous, following = neighbours(slide)
    context = {
        "previous": previous,
        "next": following,
        "slide": slide,
        "additions": [addition(slide) for addition in workbench_additions],
        "image": ImageSerializer(slide).data,
        "labels": LabelSerializer(slide.project.labels.all(), many=True).data,
    }
    return render(request, "annotations/workbench.html", context)
