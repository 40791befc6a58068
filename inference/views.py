from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from inference.catalogue import KINDS
from inference.kinds.base import Kind
from inference.models import ModelVersion
from inference.predicting import predict_every_slide, unpredicted_slides
from inference.survey import count_splits
from inference.training import choose_settings, start_training, survey_for
from inference.versions import make_current, title_of, versions_of
from workspace.access import Action
from workspace.errors import UserError
from workspace.guards import PageRequest, page
from workspace.models import Project


@page(Project, GET=Action.VIEW_FINDINGS, POST=Action.TRAIN)
def models_page(request: PageRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        form = request.POST
        length, stain = form.get("length") or None, form.get("stain") or None
        start_training(project, form.get("kind", ""), request.user, length=length, stain=stain)
        return redirect("models", project.pk)
    sections = [_section(project, kind) for kind in KINDS.values()]
    return render(request, "inference/models.html", {"sections": sections})


@page(ModelVersion, POST=Action.TRAIN)
def make_version_current(request: PageRequest, version: ModelVersion) -> HttpResponse:
    make_current(version)
    messages.success(request, f"{title_of(version)} now makes the predictions.")
    return redirect("models", version.project_id)


@page(ModelVersion, POST=Action.TRAIN)
def predict_all(request: PageRequest, version: ModelVersion) -> HttpResponse:
    count = len(predict_every_slide(version, request.user))
    messages.success(
        request, f"Predicting {count} slide{pluralize(count)}. Each overlay appears in the viewer."
    )
    return redirect("models", version.project_id)


def _section(project: Project, kind: Kind[Any]) -> dict[str, Any]:
    settings = choose_settings(project, kind)
    survey = survey_for(project, kind, settings["stain"], place=False)
    try:
        survey.check()
        problem = ""
    except UserError as error:
        problem = str(error)
    training, held_out = survey.counts(held_out=False), survey.counts(held_out=True)
    versions = list(versions_of(project).filter(kind=kind.name))
    current = next((version for version in versions if version.current), None)
    return {
        "kind": kind,
        "settings": settings,
        "survey": survey,
        "problem": problem,
        "splits": count_splits(survey.slides),
        "synthetic": any(slide.synthetic for slide in survey.slides),
        "classes": [
            each | {"training": training[each["id"]], "held_out": held_out[each["id"]]}
            for each in survey.among_classes(training + held_out)
        ],
        "missing": [each["name"] for each in survey.classes if not training[each["id"]]],
        "lengths": [_length(length, steps, versions) for length, steps in kind.steps.items()],
        "versions": versions,
        "unpredicted": len(unpredicted_slides(current)) if current else 0,
    }


def _length(length: str, steps: int, versions: list[ModelVersion]) -> dict[str, Any]:
    """The time is estimated from the last training, as it depends on the machine."""
    minutes = None
    if versions:
        minutes = max(1, round(steps * versions[0].training_seconds / versions[0].settings["steps"] / 60))
    return {"value": length, "steps": steps, "minutes": minutes}
