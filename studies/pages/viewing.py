"""Replays, heatmaps, and the switch for ordinary viewing."""

from collections.abc import Sequence
from typing import Any

import shapely
from django.core.paginator import Paginator
from django.db.models import Count, Max, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from annotations.blinding import shapes_seen_by
from annotations.geometry import write_geometry
from annotations.models import Shape
from slides.api.catalogue import ImageSerializer
from slides.blinding import blinded_cases
from slides.models import Slide
from slides.ordering import WITHIN_CASE
from slides.preparation import require_ready
from studies import gathering, ordinary, tracks
from studies.dwell import describe_heatmaps
from studies.gathering import GROUPS, Viewing, require_unblinded
from studies.models import Reading, StudyCase, Track
from studies.sources import Sitting, of_readings, sittings_of
from workspace.access import Action
from workspace.errors import UserError
from workspace.guards import PageRequest, page
from workspace.models import Project

LEAST_ZOOMS = ("5", "10", "20")
# A suggestion and an ROI are the same region when they share this much of their union.
SAME_REGION = 0.7


@page(Project, GET=Action.VIEW_FINDINGS, POST=Action.MANAGE)
def overview(request: PageRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        ordinary.set_tracking(project, "record" in request.POST)
        return redirect("viewing", project.pk)
    shown = (
        Q(ordinary=True)
        | Q(closed_at__isnull=False, reading=None)
        | Q(reading__study__closed_at__isnull=False)
    )
    seen = project.tracks.filter(shown, case__isnull=False, event_count__gt=0)
    cases = seen.exclude(case__in=blinded_cases(request.user)).values("case", "case__name")
    rows = cases.annotate(count=Count("pk"), latest=Max("created_at")).order_by("-latest")
    listed = Paginator(rows, 50).get_page(request.GET.get("page"))
    slides = project.slides.filter(case__in=[row["case"] for row in listed], ready=True).order_by(
        *WITHIN_CASE
    )
    context = {
        "page": listed,
        "rows": [(row, [slide for slide in slides if slide.case_id == row["case"]]) for row in listed],
        "on": ordinary.is_tracking(project.pk),
    }
    return render(request, "viewing/overview.html", context)


@page(Track, GET=Action.VIEW_FINDINGS)
def replay(request: PageRequest, track: Track) -> HttpResponse:
    require_unblinded(request.user, [track.case_id])
    sittings = [each for each in sittings_of(Track.objects.filter(pk=track.pk)) if not each.reading]
    return _replay(request, sittings)


@page(Reading, GET=Action.VIEW_FINDINGS)
def replay_reading(request: PageRequest, reading: Reading) -> HttpResponse:
    require_unblinded(request.user, [reading.study_case.case_id])
    return _replay(request, list(of_readings(Reading.objects.filter(pk=reading.pk))), reading)


def _replay(request: PageRequest, sittings: list[Sitting], reading: Reading | None = None) -> HttpResponse:
    if not sittings:
        raise UserError("There is no finished viewing here to replay.")
    own = Track.objects.filter(pk=sittings[0].track)
    tracks.bring_up_to_date(own)
    track = own.get()
    views = tracks.views_of(track)
    order = list(dict.fromkeys(view["slide"] for view in views))
    slides = sorted(Slide.objects.filter(pk__in=order, ready=True), key=lambda slide: order.index(slide.pk))
    if not slides:
        why = "Its slides are not in this project." if views else "No viewing was recorded."
        raise UserError(f"This reading cannot be replayed. {why}")
    require_unblinded(request.user, [slide.case_id for slide in slides])
    place = ("study-case-viewing", reading.study_case_id) if reading else ("slide-viewing", slides[0].pk)
    context = {
        "sitting": sittings[0],
        "title": reading.study_case if reading else slides[0].case,
        "reading": reading,
        "track": track,
        "back": reverse(place[0], args=place[1:]),
        "slides": slides,
        "data": {"slides": ImageSerializer(slides, many=True).data, "views": views, "rois": track.rois},
    }
    return render(request, "viewing/replay.html", context)


@page(Slide, GET=Action.VIEW_FINDINGS)
def slide_viewing(request: PageRequest, slide: Slide) -> HttpResponse:
    require_unblinded(request.user, [slide.case_id])
    require_ready(slide)
    siblings = slide.case.slides.filter(ready=True).order_by(*WITHIN_CASE)
    context = {
        "title": slide.case,
        "back": reverse("slide", args=[slide.pk]),
        "tabs": [(each, reverse("slide-viewing", args=[each.pk])) for each in siblings],
    }
    return _heatmaps(request, slide, gathering.viewings_of(slide), None, context)


@page(StudyCase, GET=Action.VIEW_FINDINGS)
def study_case_viewing(request: PageRequest, study_case: StudyCase) -> HttpResponse:
    found = Slide.objects.filter(pk__in=study_case.slides, ready=True)
    slides = sorted(found, key=lambda slide: study_case.slides.index(str(slide.pk)))
    require_unblinded(request.user, [study_case.case_id, *(slide.case_id for slide in slides)])
    if not slides:
        raise UserError(
            "This case's slides are not in the project, so there is nothing to draw a heatmap on."
        )
    slide = next((each for each in slides if str(each.pk) == request.GET.get("slide")), slides[0])
    context = {
        "title": study_case,
        "back": reverse("study", args=[study_case.study_id]),
        "tabs": [(each, f"?slide={each.pk}") for each in slides],
        "in_study": True,
    }
    viewings = gathering.viewings_of(slide, of_readings(study_case.readings.all()))
    return _heatmaps(request, slide, viewings, study_case.rois.get(str(slide.pk), []), context)


def _choices(viewings: Sequence[Viewing]) -> dict[str, tuple[str, list[Viewing]]]:
    """The groups that have anyone in them and tell something apart, and then each viewing by itself."""
    choices = {}
    for key, (name, belongs) in GROUPS.items():
        members = [each for each in viewings if belongs(each.sitting)]
        if key == "all" or 0 < len(members) < len(viewings):
            choices[key] = (f"{name} ({len(members)})", members)
    return choices | {
        str(v.sitting.track): (f"{v.sitting.name}: {v.sitting.occasion}", [v]) for v in viewings
    }


def _heatmaps(
    request: PageRequest,
    slide: Slide,
    viewings: list[Viewing],
    frozen: list[Any] | None,
    context: dict[str, Any],
) -> HttpResponse:
    choices = _choices(viewings)
    pairs = (pair for pair in [("right", "wrong"), ("experts", "trainees")] if set(pair) <= choices.keys())
    asked = [key for key in request.GET.getlist("show")[:2] if key in choices]
    shown = asked or list(next(pairs, ["all"]))
    zoom = request.GET.get("zoom") if request.GET.get("zoom") in LEAST_ZOOMS else ""
    groups = [[each.views for each in choices[key][1]] for key in shown]

    standing = shapes_seen_by(request.user, slide).filter(kind=Shape.Kind.ROI, latest=True, deleted=False)
    rois = list(standing.values_list("geometry", flat=True))
    outlines = [shapely.geometry.shape(roi) for roi in rois]
    experts = gathering.by_experts(viewings)
    suggestions = gathering.suggested_rois(slide, experts)
    whose = "simulated readers" if any(each.sitting.simulated for each in experts) else "experts"
    context |= {
        "slide": slide,
        "viewings": viewings,
        "simulated": any(each.sitting.simulated for each in viewings),
        "choices": [(key, name) for key, (name, _) in choices.items()],
        "shown": [(key, choices[key][0]) for key in shown],
        "zoom": zoom,
        "zooms": LEAST_ZOOMS,
        "expert_count": len({each.sitting.person for each in experts}),
        "suggestions": [
            {
                **each._asdict(),
                "kinds": [kind.replace("_", " ") for kind in each.kinds],
                "accepted": any(
                    (each.outline & o).area > SAME_REGION * (each.outline | o).area for o in outlines
                ),
            }
            for each in suggestions
        ],
        "data": {
            "image": ImageSerializer(slide).data,
            "heatmaps": describe_heatmaps(groups, slide.bounds, slide.mpp_x, float(zoom or 0)),
            "rois": rois if frozen is None else frozen,
            "suggestions": [write_geometry(each.outline) for each in suggestions],
            "note": f"Suggested from where {whose} lingered",
        },
    }
    return render(request, "viewing/dwell.html", context)
