"""Starting, stopping and running an experiment.

As with a batch of predictions, only one of its jobs waits at a time, and each queues the next as it starts.
So every free worker finds one, and a training never waits behind the whole experiment.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from inference.catalogue import KINDS
from inference.choosing import choose_settings
from inference.encoder_choice import build_on, encoder_version
from inference.evidence.cases import KIND, reference_class
from inference.experiments.grid import Setting, grid
from inference.experiments.tables import Outcome, outcome_of
from inference.kinds.base import Example, Lesson, Settings, Trained, trained
from inference.kinds.diagnosis.options import offered_masks
from inference.lineage import require_unseen
from inference.models import Experiment, ExperimentRun, ModelVersion
from inference.sources import part_of
from inference.storage import scratch_folder
from inference.survey import count_splits, obstacle, survey_for
from slides.models import Split
from workspace.errors import UserError
from workspace.jobs import Queue, Run, cancel, job, submit
from workspace.models import Job, Project, User

CANCELLED = "It was cancelled."
CHANGED = (
    "Its cases, their diagnoses or their ROIs changed, so further runs could not be compared with the "
    "earlier ones. Start a new experiment."
)


def setting_of(run: ExperimentRun) -> Setting:
    return Setting(run.architecture, tuple(run.masks), tuple(run.scales))


def choices_for(setting: Setting) -> dict[str, str | list[str]]:
    lists = {"masks": list(setting.masks), "scales": list(setting.scales)}
    return {**lists, "architecture": setting.architecture, "selection": "given"}


@transaction.atomic
def start_experiment(
    project: Project,
    user: User | None,
    masks: Iterable[Collection[str]],
    scales: Iterable[Collection[str]],
    seeds: int,
    *,
    baseline: bool = True,
    **given: Any,
) -> Experiment:
    """Other settings, such as `length`, are those of a training."""
    kind = KINDS[KIND]
    planned = grid(masks, scales, seeds, offered=offered_masks(project), baseline=baseline)
    settings = choose_settings(project, kind, **given)
    survey = survey_for(project, kind, settings["stain"], place=True)
    survey.check()
    settings["stain"], splits = survey.stain, count_splits(survey.slides)
    if not {Split.VALIDATION, Split.TEST} <= splits.keys():
        raise UserError(
            "An experiment needs patients held out for validation and for the test, and there are too few "
            "for that. Diagnose more cases."
        )
    upstream = {
        setting: build_on(project, kind, settings | {"choices": choices_for(setting)})[0]
        for setting, seed in planned
        if seed == 0
    }
    built_on = [version for versions in upstream.values() for version in versions]
    experiment = project.experiments.create(
        user=user,
        settings=settings,
        slides=[str(slide.pk) for slide in survey.slides],
        splits=splits,
        synthetic=any(each.synthetic for each in survey.slides) or any(each.synthetic for each in built_on),
    )
    ExperimentRun.objects.bulk_create(
        ExperimentRun(
            experiment=experiment,
            seed=seed,
            upstream=[str(each.pk) for each in upstream[setting]],
            **setting._asdict(),
        )
        for setting, seed in planned
    )
    _queue_next(experiment)
    return experiment


@transaction.atomic
def stop_experiment(experiment: Experiment, reason: str = CANCELLED) -> None:
    """The scores of finished runs stay."""
    if _locked(experiment).filter(runs__scores__isnull=True).update(stopped=reason):
        for each in Job.objects.filter(experimentrun__experiment=experiment, state__in=Job.ACTIVE):
            cancel(each)


@transaction.atomic
def resume_experiment(experiment: Experiment) -> None:
    """Does the runs that were cancelled or failed."""
    _locked(experiment).update(stopped="")
    going = Job.objects.filter(state__in=Job.ACTIVE, cancel_requested=False)
    experiment.runs.filter(scores__isnull=True).exclude(job__in=going).update(job=None, started=False)
    _queue_next(experiment)


def revive_experiments() -> None:
    """One stands still once its waiting job has been cancelled by itself."""
    waiting = ExperimentRun.objects.filter(started=False).values("experiment")
    queued = ExperimentRun.objects.filter(job__state=Job.State.QUEUED).values("experiment")
    for experiment in Experiment.objects.filter(pk__in=waiting, stopped="").exclude(pk__in=queued):
        _queue_next(experiment)


@job("inference.experiment", Queue.LONG)
def experiment_job(run: Run, entry: int) -> None:
    """It has no result, which blinded readers would see."""
    row = ExperimentRun.objects.select_related("experiment").get(pk=entry)
    _queue_next(row.experiment)
    scores = row.scores or _fit_and_score(run, row)
    with run.publishing():
        ExperimentRun.objects.filter(pk=entry).update(scores=scores)


def _fit_and_score(run: Run, row: ExperimentRun) -> dict[str, Outcome]:
    kind, experiment = KINDS[KIND], row.experiment
    run.progress(0, "Collecting the diagnoses")
    examples = _same_examples(experiment)
    upstream = [ModelVersion.named(pk) for pk in row.upstream]
    require_unseen(upstream, examples[Split.TEST])
    settings: Settings = experiment.settings | {"seed": row.seed, "choices": choices_for(setting_of(row))}
    if encoder := encoder_version(experiment.project, settings["encoder"]):
        settings["encoder"] = str(encoder.folder)
    taught = {name for each in examples[Split.TRAIN] for name in each.classes}
    classes = [each for each in kind.classes(experiment.project) if each["id"] in taught]
    kind.check(classes)
    with scratch_folder(run) as scratch:
        model, checkpoints = Trained(scratch / "model", classes, settings), scratch / "checkpoints"
        model.folder.mkdir()
        checkpoints.mkdir()
        run.progress(0, "Learning")
        lesson = Lesson(
            model,
            examples[Split.TRAIN],
            examples[Split.VALIDATION],
            checkpoints,
            part_of(run.progress, 0, 0.8),
            plot=lambda *point: None,
            note=lambda sentence: None,
            upstream=[trained(each) for each in upstream],
        )
        kind.fit(lesson)
        run.progress(0.8, "Checking on held-out patients")
        shares = {
            Split.VALIDATION: part_of(run.progress, 0.8, 0.9),
            Split.TEST: part_of(run.progress, 0.9, 1),
        }
        return {
            split.value: outcome_of(kind.evaluate(model, examples[split], progress).details)
            for split, progress in shares.items()
        }


def _same_examples(experiment: Experiment) -> dict[str, list[Example[Any]]]:
    """By split. Slides that were added since the start are left out, and any other change ends it."""
    slides = experiment.project.slides.filter(pk__in=experiment.slides).order_by("pk")
    examples, taught = defaultdict(list), []
    for slide in slides.select_related("case__patient", "case__diagnosis"):
        if reference_class(slide.case.diagnosis) and not obstacle(slide, experiment.settings["stain"]):
            example, split = KINDS[KIND].freeze(slide), slide.case.patient.split
            examples[split].append(example)
            taught.append([str(slide.pk), split, slide.mpp, slide.slices_version, example.record])
    digest = hashlib.sha256(json.dumps(taught).encode()).hexdigest()
    fresh_or_same = Experiment.objects.filter(pk=experiment.pk, basis__in=["", digest])
    if len(taught) < len(experiment.slides) or not fresh_or_same.update(basis=digest):
        stop_experiment(experiment, CHANGED)
        raise UserError(CHANGED)
    return examples


@transaction.atomic
def _queue_next(experiment: Experiment) -> None:
    going = _locked(experiment).filter(stopped="").exists()
    if not going or experiment.runs.filter(job__state=Job.State.QUEUED).exists():
        return
    if row := experiment.runs.filter(started=False).order_by("pk").first():
        title = f"Experiment: {setting_of(row)}, seed {row.seed}"
        row.job = submit(experiment_job, experiment.project, title, user=experiment.user, entry=row.pk)
        row.started = True
        row.save(update_fields=["job", "started"])


def _locked(experiment: Experiment) -> QuerySet[Experiment]:
    Experiment.objects.select_for_update().only("pk").get(pk=experiment.pk)
    return Experiment.objects.filter(pk=experiment.pk)
