from collections import Counter
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotations.models import Shape
from annotations.shapes import standing_shapes
from slides.aids import aids
from slides.api.case_list import CaseQuerySerializer
from slides.ordering import BY_NAME
from slides.searching import CaseQuery
from studies.models import Study
from studies.running import designing, enrolling
from studies.running.progress import balance, standings
from studies.schemes import Scheme
from workspace.access import Action
from workspace.accounts import absolute_url
from workspace.errors import UserError
from workspace.guards import PageRequest, page
from workspace.models import Project

PAGE_SIZE = 50


@page(Project, GET=Action.VIEW_FINDINGS)
def studies(request: PageRequest, project: Project) -> HttpResponse:
    def counts(rows: Any) -> Counter[Any]:
        return Counter(dict(rows.order_by().values_list("study").annotate(Count("pk"))))

    cases, readers = counts(project.study_cases), counts(project.participants.filter(withdrawn_at=None))
    read = counts(project.study_readings.filter(submitted_at__isnull=False, participant__withdrawn_at=None))
    found = project.studies.select_related("owner").defer("diagnoses")
    rows = [(study, cases[study.pk], readers[study.pk], read[study.pk]) for study in found]
    return render(request, "studies/list.html", {"rows": rows})


@page(Study, GET=Action.VIEW_FINDINGS)
def study(request: PageRequest, study: Study) -> HttpResponse:
    context = {"study": study, "may_run": designing.may_run(request.user, study)}
    if study.state == "draft":
        return render(request, "studies/draft.html", context | _draft(request, study))
    return render(request, "studies/progress.html", context | _progress(request, study))


def _draft(request: PageRequest, study: Study) -> dict[str, Any]:
    plan = designing.plan(study)
    rois = standing_shapes().filter(kind=Shape.Kind.ROI, slide__case__study_cases__study=study)
    with_roi = set(rois.values_list("slide__case", flat=True))
    rows = [(case, plan.categories[case.pk], plan.sets[case.pk], case.pk in with_roi) for case in plan.cases]
    return {
        "plan": plan,
        "page": Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page")),
        "without_roi": len(plan.cases) - len(with_roi),
        "unfit": [
            (why, cases, " ".join(str(case.pk) for case in cases)) for why, cases in plan.unfit.items()
        ],
        "balance": balance(study, ((category, number) for _, category, number, _ in rows)),
        "schemes": Scheme.choices(),
        "designs": Study.Design.choices,
        "aids": aids().versions(study.project_id),
    }


def _progress(request: PageRequest, study: Study) -> dict[str, Any]:
    readers = standings(study.participants.all())
    taking_part = [each for each in readers if each.state != "withdrawn"]
    counted = Q(readings__submitted_at__isnull=False, readings__participant__withdrawn_at=None)
    cases = study.cases.select_related("case").annotate(read=Count("readings", filter=counted))
    places = list(study.cases.values_list("category", "set_number"))
    sizes = Counter(number for _, number in places)
    table = balance(study, places)
    in_set = Counter(each.participant.set_number for each in taking_part)

    def kept_off(each: Any) -> int:
        planned = each.rounds[0].total if each.rounds else 0
        ran_here = study.origin == Study.Origin.RUN and each.state != "withdrawn"
        return sizes[each.participant.set_number] - planned if ran_here else 0

    return {
        "readers": [(each, kept_off(each)) for each in readers],
        "taking_part": len(taking_part),
        "finished": sum(each.state == "finished" for each in readers),
        "done": sum(part.done for each in taking_part for part in each.rounds),
        "total": sum(part.total for each in taking_part for part in each.rounds),
        "balance": table | {"readers": [in_set[number] for number in table["sets"]]},
        "page": Paginator(cases.order_by("number"), PAGE_SIZE).get_page(request.GET.get("page")),
        "link": absolute_url(request, enrolling.link_path(study)),
        "disposable": designing.is_disposable(study),
    }


@page(Study, GET=Action.TEACH)
def choose_cases(request: PageRequest, study: Study) -> HttpResponse:
    if study.state != "draft":
        return redirect("study", study.pk)
    asked = {name: value for name in ("q", "diagnosis") if (value := request.GET.get(name))}
    search = CaseQuerySerializer(data=asked)
    if not search.is_valid():
        raise UserError("That search cannot be read. Choose from the filters on the page.")
    found = designing.candidates(study, request.user, CaseQuery(**search.validated_data))
    found = found.select_related("diagnosis", "patient").order_by(*BY_NAME)
    context = {
        "study": study,
        "asked": asked,
        "chosen": search.validated_data.get("diagnosis"),
        "diagnoses": study.project.diagnoses.all(),
        "page": Paginator(found, 2 * PAGE_SIZE).get_page(request.GET.get("page")),
    }
    return render(request, "studies/choose_cases.html", context)
