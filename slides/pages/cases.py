"""The case list and the case page."""

from dataclasses import replace
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from slides import calibration, preparation
from slides.api.case_list import CaseQuerySerializer
from slides.models import Case, Slide, Split
from slides.ordering import BY_NAME
from slides.reading.errors import SlideError, require_file
from slides.searching import CaseQuery, add_calls, described
from slides.sheets.values import MAX_AGE
from slides.statuses import statuses
from workspace.access import Action
from workspace.errors import UserError
from workspace.guards import PageRequest, page
from workspace.models import Project

PAGE_SIZE = 50


@page(Project, GET=Action.VIEW_FINDINGS)
def cases(request: PageRequest, project: Project) -> HttpResponse:
    asked = CaseQuerySerializer(data=request.GET)
    if not asked.is_valid():
        raise UserError(f"The case list cannot use this value for “{next(iter(asked.errors))}”.")
    query = CaseQuery(**asked.validated_data)
    ids: Any = query.ids(project, request.user)
    shown = Paginator(ids, PAGE_SIZE).get_page(request.GET.get("page"))
    listed = described(shown.object_list, request.user)
    context = _with_slides(project, listed) | {
        "model": add_calls(project, listed),
        "page": shown,
        "query": query,
        "filters": asked.data,
        "filtered": replace(query, sort="") != CaseQuery(),
        "splits": Split.choices,
        "statuses": statuses().values(),
        "objectives": calibration.OBJECTIVE_MPP,
        "any_uncalibrated": CaseQuery(scale="uncalibrated").slides(project).exists(),
    }
    return render(request, "slides/cases.html", context)


@page(Case, GET=Action.VIEW_FINDINGS)
def case(request: PageRequest, case: Case) -> HttpResponse:
    [case] = described([case.pk], request.user)
    context = _with_slides(case.project, [case]) | {
        "case": case,
        "sexes": Case.Sex.choices,
        "max_age": MAX_AGE,
        "slides": [(slide, _file_problem(slide)) for slide in case.slides.all()],
        "other_cases": case.patient.cases.exclude(pk=case.pk).order_by(*BY_NAME)[:PAGE_SIZE],
    }
    return render(request, "slides/case.html", context)


def _with_slides(project: Project, cases: list[Case]) -> dict[str, Any]:
    slides = [slide for case in cases for slide in case.slides.all()]
    preparation.note_failures(project, slides)
    return {
        "cases": cases,
        "preparing": any(not slide.ready and not slide.failure for slide in slides),
        "diagnoses": project.diagnoses.all(),
        "stains": project.slides.order_by("stain").values_list("stain", flat=True).distinct(),
    }


def _file_problem(slide: Slide) -> str:
    try:
        require_file(slide.image_path if slide.ready else slide.source_path)
    except SlideError as error:
        return str(error)
    if not slide.source_path.exists():
        return "The original file has gone. The slide can still be viewed, from the server's own copy."
    return ""
