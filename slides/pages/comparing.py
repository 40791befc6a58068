from django.db.models import Q
from django.http import Http404, HttpResponse
from django.shortcuts import render

from slides.api.catalogue import ImageSerializer
from slides.blinding import blinded_cases, withhold_findings
from slides.models import Slide
from slides.ordering import WITHIN_CASE
from workspace import access
from workspace.access import Action
from workspace.errors import UserError
from workspace.guards import PageRequest, page

CHOICES = 24


@page(Slide, GET=Action.VIEW_FINDINGS)
def compare(request: PageRequest, slide: Slide) -> HttpResponse:
    """Two slides side by side. Without `with`, the page offers slides to put beside this one."""
    if "with" not in request.GET:
        return _choose(request, slide)
    try:
        other = Slide.named(request.GET["with"])
    except UserError:
        raise Http404 from None
    access.require(request.user, Action.VIEW_FINDINGS, other)
    context = {"slide": slide, "other": other, "images": ImageSerializer([slide, other], many=True).data}
    return render(request, "slides/compare.html", context)


def _choose(request: PageRequest, slide: Slide) -> HttpResponse:
    search = request.GET.get("q", "").replace("\0", "").strip()[:200]
    slides = slide.project.slides.filter(ready=True).exclude(pk=slide.pk).select_related("case__diagnosis")
    if search:
        found = Q(name__icontains=search) | Q(case__name__icontains=search)
        in_sight = ~Q(case__in=blinded_cases(request.user))
        slides = slides.filter(found | Q(in_sight, case__diagnosis__name__icontains=search))
    # Levels and stains of the same case are what is compared most.
    siblings = list(slides.filter(case=slide.case_id).order_by(*WITHIN_CASE))
    others = slides.exclude(case=slide.case_id).order_by("name")[:CHOICES]
    choices = [*siblings, *others]
    withhold_findings(request.user, [choice.case for choice in choices])
    context = {"slide": slide, "search": search, "choices": choices}
    return render(request, "slides/choose_comparison.html", context)
