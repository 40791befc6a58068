from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header

from inference.catalogue import KINDS
from inference.evidence.cases import KIND
from inference.experiments import grid, reporting, running
from inference.kinds.diagnosis.classes import CLASS_NAMES
from inference.kinds.diagnosis.options import offered_masks
from inference.models import Experiment
from inference.planning import WOULD_TELL, plan_training
from inference.versions import SCORES_WOULD_TELL, title_of, versions_of
from slides.blinding import require_sight
from workspace.access import Action
from workspace.errors import UserError
from workspace.guards import PageRequest, page
from workspace.models import Project

PER_PAGE = 10
FEW_PATIENTS = 20


@page(Project, GET=Action.VIEW_FINDINGS, POST=Action.TRAIN)
def experiments(request: PageRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        require_sight(request.user, WOULD_TELL, project=project)
        form = request.POST
        masks, scales = ([each.split() for each in form.getlist(name)] for name in ("masks", "scales"))
        seeds = {str(each): each for each in range(grid.MAX_SEEDS + 1)}.get(form.get("seeds", ""), 0)
        started = running.start_experiment(
            project,
            request.user,
            [*masks, form.getlist("own-masks")],
            scales,
            seeds,
            baseline="baseline" in form,
            length=form.get("length") or None,
        )
        return redirect("experiment", started.pk)
    offered = offered_masks(project)
    shown = Paginator(project.experiments.defer("slides"), PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "plan": plan_training(project, KINDS[KIND], request.user),
        "offered": offered,
        "mask_sets": [each for each in grid.USUAL_MASKS if set(each) <= offered.keys()],
        "scale_sets": [(each, grid.magnifications(each)) for each in grid.SCALE_SETS],
        "max_seeds": grid.MAX_SEEDS,
        "page": shown,
        "earlier": [
            (each, reporting.progress_of(each, runs := reporting.runs_of(each)), reporting.results_of(runs))
            for each in shown
        ],
    }
    return render(request, "inference/experiments.html", context)


@page(Experiment, GET=Action.VIEW_FINDINGS, POST=Action.TRAIN)
def experiment(request: PageRequest, experiment: Experiment) -> HttpResponse:
    if request.method == "POST":
        return _act(request, experiment)
    require_sight(request.user, SCORES_WOULD_TELL, project=experiment.project_id)
    runs = reporting.runs_of(experiment)
    results = reporting.results_of(runs)
    upstream = versions_of(experiment.project_id).filter(pk__in={pk for each in runs for pk in each.upstream})
    context = {
        "experiment": experiment,
        "progress": reporting.progress_of(experiment, runs),
        "results": results,
        "few": min(experiment.splits[name]["patients"] for name in ("validation", "test")) < FEW_PATIENTS,
        "upstream": [(each.pk, title_of(each)) for each in upstream],
        "plots": results and results | {"classes": list(CLASS_NAMES), "synthetic": experiment.synthetic},
    }
    return render(request, "inference/experiment.html", context)


@page(Experiment, GET=Action.VIEW_FINDINGS)
def experiment_csv(request: PageRequest, experiment: Experiment) -> HttpResponse:
    require_sight(request.user, SCORES_WOULD_TELL, project=experiment.project_id)
    table = request.GET.get("table", "runs")
    text = reporting.as_csv(experiment, table)
    name = f"{'synthetic-' if experiment.synthetic else ''}experiment-{table}.csv"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(text, content_type="text/csv", headers=headers)


def _act(request: PageRequest, experiment: Experiment) -> HttpResponse:
    match request.POST.get("do"):
        case "train":
            reporting.train_chosen(experiment, request.user)
            return redirect(reverse("models", args=[experiment.project_id], query={"kind": KIND}))
        case "cancel":
            running.stop_experiment(experiment)
        case "resume":
            running.resume_experiment(experiment)
        case _:
            raise UserError("Choose whether to cancel, resume or train.")
    return redirect("experiment", experiment.pk)
