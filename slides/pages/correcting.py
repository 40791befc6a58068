"""The viewer pages on which a slide's scale and slices are corrected."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from slides import calibration
from slides.api.catalogue import ImageSerializer
from slides.api.slices import SlicesSerializer
from slides.models import Slide
from slides.preparation import require_ready
from workspace.access import Action
from workspace.guards import PageRequest, page


@page(Slide, GET=Action.CURATE)
def calibrate(request: PageRequest, slide: Slide) -> HttpResponse:
    return _viewer(request, slide, "slides/calibrate.html", objectives=calibration.OBJECTIVE_MPP)


@page(Slide, GET=Action.ANNOTATE)
def slices(request: PageRequest, slide: Slide) -> HttpResponse:
    return _viewer(request, slide, "slides/slices.html", slices=SlicesSerializer(slide).data)


def _viewer(request: PageRequest, slide: Slide, template: str, **context: Any) -> HttpResponse:
    require_ready(slide)
    return render(request, template, {"slide": slide, "image": ImageSerializer(slide).data, **context})
