"""The printable report of a case."""

from dataclasses import dataclass
from typing import Any

import shapely
from django.http import HttpResponse
from django.shortcuts import render
from shapely.geometry.base import BaseGeometry

from annotations.blinding import is_blinded
from annotations.measuring import Measured, Measurements, measure_case, visible_shapes
from annotations.models import Shape
from annotations.opinions import opinion_of
from annotations.skin.margins import DISEASES, MARGINS, margin_title
from annotations.skin.snapshots import HEIGHT, WIDTH, Snapshot, take_snapshot
from slides.models import Case, Slide
from slides.reading import open_slide
from workspace.access import Action
from workspace.errors import UserError
from workspace.guards import PageRequest, page
from workspace.models import User

# Of overviews, and of ROIs. Each is read and sent with the page.
MAX_FIGURES = 24


@dataclass
class Figure:
    title: str
    slide: Slide
    around: BaseGeometry
    drawings: list[tuple[str, BaseGeometry]]
    note: str = ""
    room: float = 1.3
    snapshot: Snapshot | None = None
    problem: str = "The slide is still being prepared."


@page(Case, GET=Action.VIEW_FINDINGS)
def report(request: PageRequest, case: Case) -> HttpResponse:
    found = measure_case(request.user, case)
    slides = list(case.slides.order_by("name", "id"))
    measured = _measured_figures(found)
    rois = _roi_figures(request.user, slides)
    overviews = [_overview(slide, [*measured, *rois]) for slide in slides]
    figures = [*overviews[:MAX_FIGURES], *measured, *rois[:MAX_FIGURES]]
    for slide in slides:
        _take_snapshots(slide, [figure for figure in figures if figure.slide == slide])
    closest = {one.value.title: one for one in found.margins}
    titles = [margin_title(margin, disease) for margin in MARGINS for disease in DISEASES]
    blinded = is_blinded(request.user, case.pk)
    context = {
        "case": case,
        "slides": slides,
        "synthetic": any(slide.synthetic for slide in slides),
        "blinded": blinded,
        "diagnosis": None if blinded else case.diagnosis,
        "opinion": opinion_of(request.user, case),
        "found": found,
        "margins": [(title, closest.get(title)) for title in titles],
        "figures": figures,
        "figures_left_out": len(overviews) + len(measured) + len(rois) - len(figures),
        "picture": {"width": WIDTH, "height": HEIGHT},
    }
    return render(request, "annotations/report.html", context)


def _measured_figures(found: Measurements) -> list[Figure]:
    def figure(title: str, style: str, one: Measured[Any]) -> Figure:
        drawing = one.value.drawing
        return Figure(f"{title}: {one.value.text}", one.slide, drawing, [(style, drawing)], one.note)

    figures = [figure("Breslow thickness", "breslow", found.breslow)] if found.breslow else []
    figures += [figure(one.value.title, "margin", one) for one in found.margins]
    if (mitoses := found.mitoses) and mitoses.value.count:
        figures.append(figure("Mitoses", "hot-spot", mitoses))
        figures[-1].drawings.append(("mitosis", shapely.MultiPoint(mitoses.value.counted)))
    return figures


def _roi_figures(user: User, slides: list[Slide]) -> list[Figure]:
    rois = [
        (slide, roi) for slide in slides for roi in visible_shapes(user, slide).filter(kind=Shape.Kind.ROI)
    ]
    return [
        Figure(f"Region of interest {number}", slide, roi.outline, [("roi", roi.outline)], roi.note)
        for number, (slide, roi) in enumerate(rois, 1)
    ]


def _overview(slide: Slide, details: list[Figure]) -> Figure:
    x, y, width, height = slide.bounds
    drawings = [figure.drawings[0] for figure in details if figure.slide == slide]
    return Figure("Overview", slide, shapely.box(x, y, x + width, y + height), drawings, room=1)


def _take_snapshots(slide: Slide, figures: list[Figure]) -> None:
    """A file that cannot be read costs its pictures, and not the report."""
    for figure in figures if slide.ready else []:
        try:
            with open_slide(slide.image_path) as reader:
                figure.snapshot = take_snapshot(
                    reader, slide.mpp, figure.around, figure.drawings, figure.room
                )
        except UserError as error:
            figure.problem = str(error)
