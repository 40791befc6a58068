from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from inference.batches import batch_progress, predict_project, versions_with_batches
from inference.catalogue import KINDS, kind_named
from inference.deleting import AUTOMATIC_KEPT, delete_version
from inference.encoder_choice import require_offered
from inference.exchanging import import_version
from inference.kinds.base import Kind
from inference.models import ModelVersion
from inference.planning import plan_training
from inference.predicting import unpredicted_slides
from inference.reports import own_part, score_sections, thumbnail_of, worst_examples
from inference.retraining import QUIET, set_automatic
from inference.training import start_training, train_job
from inference.versions import make_current, require_report_sight, title_of, versions_of
from slides.models import Slide
from workspace.access import Action
from workspace.errors import UserError
from workspace.guards import PageRequest, page
from workspace.models import Job, Project

VERSIONS_PER_PAGE = 10


@page(Project, GET=Action.VIEW_FINDINGS, POST=Action.TRAIN)
def models_page(request: PageRequest, project: Project) -> HttpResponse:
    """One kind at a time, beside a line on each of the others."""
    if request.method == "POST":
        form = request.POST
        kind = kind_named(form.get("kind", ""))
        given: dict[str, Any] = {name: form.get(name) or None for name in ("length", "stain", "encoder")}
        require_offered(project, kind, given["encoder"])
        choices = {each.name: form.getlist(f"choice-{each.name}") for each in kind.choices(project)}
        start_training(project, kind.name, request.user, choices=choices or None, **given)
        return _back_to(project.pk, kind.name)
    kind = kind_named(request.GET.get("kind") or next(iter(KINDS)))
    serving = {each.kind: each for each in versions_of(project).filter(current=True)}
    trainings = project.jobs.filter(kind=train_job.name, state__in=Job.ACTIVE)
    busy = set(trainings.values_list("params__kind", flat=True))
    current = serving.get(kind.name)
    batches = [
        {"version": each, "title": title_of(each), **batch_progress(each)}
        for each in versions_with_batches(project)
    ]
    context = {
        "kinds": [
            {"kind": each, "current": serving.get(name), "busy": name in busy} for name, each in KINDS.items()
        ],
        "kind": kind,
        "plan": plan_training(project, kind, request.user),
        "current": current,
        "unpredicted": len(unpredicted_slides(current)) if current else 0,
        "predicting": any(each["left"] and each["version"] == current for each in batches),
        "batches": [each for each in batches if each["left"] or each["version"] == current],
        "automatic": project.auto_trainings.filter(kind=kind.name).first(),
        "automatic_kept": AUTOMATIC_KEPT,
        "quiet_minutes": QUIET.seconds // 60,
        "page": Paginator(versions_of(project).filter(kind=kind.name), VERSIONS_PER_PAGE).get_page(
            request.GET.get("page")
        ),
    }
    return render(request, "inference/models.html", context)


@page(ModelVersion, GET=Action.VIEW_FINDINGS)
def report(request: PageRequest, version: ModelVersion) -> HttpResponse:
    require_report_sight(request.user, version)
    kind, sections = KINDS[version.kind], score_sections(version)
    ours = versions_of(version.project_id)
    context = {
        "version": version,
        "title": title_of(version),
        "kind": kind,
        "current": ours.filter(kind=kind.name, current=True).first(),
        "sections": [each | {"own_part": own_part(version, each["split"])} for each in sections],
        "plots": {"scores": sections, "curves": version.curves},
        "worst": worst_examples(version, request.user),
        "choices": _described_choices(version, kind),
        "upstream": [(each.pk, title_of(each)) for each in ours.filter(pk__in=version.upstream)],
    }
    return render(request, "inference/report.html", context)


@page(Slide, GET=Action.VIEW_FINDINGS)
def place_thumbnail(request: PageRequest, slide: Slide) -> HttpResponse:
    try:
        left, top, right, bottom = map(int, request.GET.get("box", "").split(","))
    except ValueError:
        raise UserError("Give the box as four whole numbers: left, top, right and bottom.") from None
    if not slide.ready:
        raise UserError("This slide is still being prepared.")
    return HttpResponse(thumbnail_of(slide, [left, top, right, bottom]), content_type="image/jpeg")


@page(ModelVersion, POST=Action.TRAIN)
def make_version_current(request: PageRequest, version: ModelVersion) -> HttpResponse:
    make_current(version)
    messages.success(request, f"{title_of(version)} now {KINDS[version.kind].duty}.")
    return _back_to(version.project_id, version.kind)


@page(ModelVersion, POST=Action.TRAIN)
def delete(request: PageRequest, version: ModelVersion) -> HttpResponse:
    delete_version(version)
    messages.success(request, f"{title_of(version)} was deleted.")
    return _back_to(version.project_id, version.kind)


@page(ModelVersion, POST=Action.TRAIN)
def predict_all(request: PageRequest, version: ModelVersion) -> HttpResponse:
    predict_project(version, request.user)
    return _back_to(version.project_id, version.kind)


@page(Project, POST=Action.TRAIN)
def switch_automatic(request: PageRequest, project: Project) -> HttpResponse:
    kind = kind_named(request.POST.get("kind", ""))
    set_automatic(project, kind, "automatic" in request.POST)
    return _back_to(project.pk, kind.name)


@page(Project, POST=Action.TRAIN)
def import_model(request: PageRequest, project: Project) -> HttpResponse:
    upload = request.FILES.get("file")
    if not upload or not upload.file:
        raise UserError("Choose the file of an exported model.")
    return redirect("model-report", import_version(project, upload.file, request.user).pk)


def _back_to(project: Any, kind: str) -> HttpResponse:
    return redirect(reverse("models", args=[project], query={"kind": kind}))


def _described_choices(version: ModelVersion, kind: Kind[Any]) -> list[tuple[str, str]]:
    """In today's words, where a setting and its options are still on offer."""
    offered = {each.name: each for each in kind.choices(version.project)}
    described = []
    for name, value in version.settings.get("choices", {}).items():
        label, options = (offered[name].label, offered[name].options) if name in offered else (name, {})
        values = value if isinstance(value, list) else [value]
        described.append((label, ", ".join(options.get(each, each) for each in values) or "None"))
    return described
