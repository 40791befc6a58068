"""The Review page and the adjudication view."""

from collections import defaultdict
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Prefetch, Q
from django.http import HttpResponse
from django.shortcuts import render

from annotations.adjudication import describe_readings
from annotations.consensus import REACH_UM, UNCALIBRATED_REACH_PIXELS, Readings, review_to_adjudicate
from annotations.models import Assignment
from annotations.reviewing import STAGE_TITLES, State, stages
from slides.api.catalogue import ImageSerializer
from slides.models import Slide
from slides.ordering import WITHIN_CASE
from slides.preparation import require_ready
from workspace.access import Action
from workspace.guards import PageRequest, page
from workspace.models import Project

PAGE_SIZE = 50


@page(Project, GET=Action.VIEW_FINDINGS)
def review(request: PageRequest, project: Project) -> HttpResponse:
    slides = Slide.objects.filter(ready=True).order_by(*WITHIN_CASE)
    active = project.assignments.exclude(state=State.WITHDRAWN)
    mine = active.filter(user=request.user, state__in=Assignment.TO_DO).select_related(
        "review__case", "reviewer"
    )
    mine = mine.prefetch_related(Prefetch("review__case__slides", slides))
    at_stage = {key: reviews.filter(project=project) for key, reviews in stages().items()}
    counts = {key: reviews.count() for key, reviews in at_stage.items()}
    # By default, what waits for a reviewer comes first.
    first = next((key for key in ("read", "submitted", *counts) if counts[key]), "assigned")
    stage = request.GET["stage"] if request.GET.get("stage") in counts else first
    listed = at_stage[stage].select_related("case").order_by("case__name")
    listed = listed.prefetch_related(
        Prefetch("case__slides", slides), Prefetch("assignments", active.select_related("user"))
    )
    context = {
        "mine": mine.order_by("-state", "review__case__name")[:PAGE_SIZE],
        "more": max(0, mine.count() - PAGE_SIZE),
        "stage": stage,
        "stages": [(key, STAGE_TITLES[key], count) for key, count in counts.items() if count],
        "page": Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page")),
        "experts": active.values("user__username")
        .annotate(given=Count("pk"), done=Count("pk", filter=~Q(state__in=Assignment.TO_DO)))
        .order_by("user__username"),
    }
    return render(request, "annotations/review.html", context)


@page(Slide, GET=Action.VIEW_FINDINGS)
def adjudicate(request: PageRequest, slide: Slide) -> HttpResponse:
    readings = Readings(review_to_adjudicate(request.user, slide.case))
    require_ready(slide)
    described = describe_readings(readings, request.user)
    [here] = [each for each in described["slides"] if each["id"] == slide.pk]
    labels = {str(label.pk): label.name for label in slide.project.labels.all()}
    given = {reading.last.diagnosis_id for reading in readings.readings}
    agreed = given.pop() if len(given) == 1 and not readings.review.adjudicated_at else None
    context = {
        "slide": slide,
        "image": ImageSerializer(slide).data,
        "review": readings.review,
        "readings": readings.readings,
        "described": described,
        "labels": labels,
        "pairs": _pairs(here["agreement"], described["readers"], labels),
        "reach": f"{REACH_UM} µm" if slide.mpp else f"{UNCALIBRATED_REACH_PIXELS} pixels",
        "diagnoses": slide.project.diagnoses.all(),
        "proposed": agreed or slide.case.diagnosis_id,
        "unsubmitted": sum(each["unsubmitted_shapes"] for each in described["slides"]),
    }
    return render(request, "annotations/adjudicate.html", context)


def _pairs(agreement: list[Any], readers: list[Any], labels: dict[str, str]) -> list[dict[str, Any]]:
    """Scores in the order of the project's labels, with names in place of ids."""
    pairs = []
    for pair in agreement:
        scores = defaultdict(list)
        for score in pair["scores"]:
            scores[score["label"]].append(score | {"name": labels[score["label"]]})
        names = [readers[number]["name"] for number in pair["readers"]]
        pairs.append({"names": names, "scores": [score for label in labels for score in scores[label]]})
    return pairs
