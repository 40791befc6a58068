from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from studies.analysis.api import results_of
from studies.analysis.loading import load
from studies.analysis.model_reader import have_model_read
from studies.models import Study
from workspace.access import Action
from workspace.guards import PageRequest, page

PAGE_SIZE = 50


@page(Study, GET=Action.VIEW_FINDINGS)
def study_results(request: PageRequest, study: Study) -> HttpResponse:
    found = results_of(study, request.GET)
    # A note that holds for several models is said once.
    notes: dict[str, list[str]] = {}
    for model in found["models"]:
        for note in model["notes"]:
            notes.setdefault(note, []).append(model["label"])
    return render(request, "studies/results.html", {"study": study, "results": found, "notes": notes.items()})


@page(Study, GET=Action.VIEW_FINDINGS)
def study_measures(request: PageRequest, study: Study) -> HttpResponse:
    records = load(study).records
    filters = {name: [*dict.fromkeys(each[name] for each in records)] for name in ("reader", "case")}
    filters["case"].sort(key=lambda case: (len(case), case))
    for name in filters:
        if wanted := request.GET.get(name):
            records = [each for each in records if each[name] == wanted]
    shown = Paginator(records, PAGE_SIZE).get_page(request.GET.get("page"))
    with_slides = {
        str(case): case.pk for case in study.cases.only("study", "number", "slides") if case.slides
    }
    for record in shown:
        record["heatmaps"] = with_slides.get(record["case"])
    return render(request, "studies/measures.html", {"study": study, "page": shown, "filters": filters})


@page(Study, POST=Action.TEACH)
def study_model_read(request: PageRequest, study: Study) -> HttpResponse:
    have_model_read(study, request.user)
    messages.success(request, "The model is reading the slides. It leaves out any that it cannot predict.")
    return redirect("study-results", study.pk)
