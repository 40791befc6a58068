from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from slides.blinding import REMOVAL_WOULD_TELL, blinded_cases, require_sight
from slides.diagnoses.classes import class_choices, read_class_choice
from slides.diagnoses.editing import entry_of, remove_diagnosis, save_diagnosis
from slides.models import Diagnosis
from workspace.access import Action
from workspace.errors import UserError
from workspace.guards import PageRequest, page
from workspace.models import Project


@page(Project, GET=Action.VIEW_FINDINGS)
def diagnoses(request: PageRequest, project: Project) -> HttpResponse:
    count = Count("cases", filter=~Q(cases__in=blinded_cases(request.user)))
    listed = project.diagnoses.annotate(case_count=count).order_by("-melanocytic", "mpath_1", "name")
    return render(request, "slides/diagnoses.html", {"diagnoses": listed})


@page(Project, GET=Action.CURATE, POST=Action.CURATE)
def add_diagnosis(request: PageRequest, project: Project) -> HttpResponse:
    return _edit(request, Diagnosis(project=project))


@page(Diagnosis, GET=Action.CURATE, POST=Action.CURATE)
def diagnosis(request: PageRequest, diagnosis: Diagnosis) -> HttpResponse:
    return _edit(request, diagnosis)


def _edit(request: PageRequest, diagnosis: Diagnosis) -> HttpResponse:
    entry = entry_of(diagnosis)
    problem = ""
    if request.method == "POST":
        form = request.POST
        # A refusal shows the form again with what was typed.
        try:
            if "remove" in form and not diagnosis._state.adding:
                require_sight(request.user, REMOVAL_WOULD_TELL, project=diagnosis.project_id)
                remove_diagnosis(diagnosis)
                messages.success(request, f"Removed “{diagnosis.name}”.")
            else:
                synonyms = tuple(form.get("synonyms", "").splitlines())
                entry = read_class_choice(form.get("name", ""), form.get("kind", ""), synonyms)
                messages.success(request, f"Saved “{save_diagnosis(diagnosis, entry).name}”.")
            return redirect("diagnoses", diagnosis.project_id)
        except UserError as error:
            problem = str(error)
    context = {
        "diagnosis": diagnosis,
        "entry": entry,
        "synonyms": "\n".join(entry.synonyms),
        "kind": f"{entry.mpath_1}/{entry.mpath_2}" if entry.melanocytic else "other",
        "kinds": class_choices(),
        "problem": problem,
    }
    return render(request, "slides/diagnosis.html", context, status=400 if problem else 200)
