"""Training any kind of model: settings, frozen data, the job, and the version that it leaves."""

import os
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.db import transaction

from inference.catalogue import KINDS, kind_named
from inference.judging import judge, score_held_out
from inference.kinds.base import Example, Kind, Lesson, Settings, Trained
from inference.models import Length, ModelVersion
from inference.predicting import predict, predict_every_slide, require_predictable
from inference.sources import Progress, part_of
from inference.storage import move_into_place, scratch_folder
from inference.survey import Survey, count_splits
from inference.versions import describe_version, make_current, versions_of
from slides.models import Slide, Split
from workspace.errors import UserError
from workspace.jobs import Queue, Run, active, job, submit
from workspace.models import Job, Project, User

MAX_STEPS = 1_000_000
MAX_SEED = 2**32 - 1


def choose_settings(project: Project, kind: Kind[Any], **given: Any) -> Settings:
    """What is given, then the operator's encoder, then the last version's settings, then the defaults.

    The stain is empty unless it was given or used before, which leaves it to the survey.
    """
    chosen = Settings(
        length=Length.STANDARD, steps=kind.steps[Length.STANDARD], seed=0, encoder=kind.encoder, stain=""
    )
    if last := versions_of(project).filter(kind=kind.name).first():
        chosen.update(last.settings)
    chosen["encoder"] = os.environ.get("SKINAPP_ENCODER") or chosen["encoder"]
    given = {name: value for name, value in given.items() if value is not None}
    if unknown := given.keys() - chosen.keys():
        raise TypeError(f"Unknown settings: {unknown}")
    if "steps" in given:
        given["length"] = ""
    elif "length" in given:
        if given["length"] not in Length.values:
            raise UserError(f"The training length must be one of: {', '.join(Length.values)}.")
        given["steps"] = kind.steps[given["length"]]
    chosen.update(given)  # type: ignore[typeddict-item]
    if not 1 <= chosen["steps"] <= MAX_STEPS:
        raise UserError(f"The number of steps must be from 1 to {MAX_STEPS:,}.")
    if not 0 <= chosen["seed"] <= MAX_SEED:
        raise UserError(f"The seed must be from 0 to {MAX_SEED:,}.")
    return chosen


def survey_for(project: Project, kind: Kind[Any], stain: str, *, place: bool) -> Survey:
    """A remembered stain gives way once no marked slide has it, as after a correction."""
    survey = Survey(project, kind, stain, place=place)
    known = stain.casefold() in map(str.casefold, survey.stains)
    return survey if known or not stain else Survey(project, kind, place=place)


@transaction.atomic
def start_training(
    project: Project,
    kind: str,
    user: User | None = None,
    slide: Slide | None = None,
    *,
    predict_all: bool = False,
    **settings: Any,
) -> Job:
    """Queue a training, or join one that will give the same model. Settings are those of `Settings`.

    The same job then predicts `slide`. With `predict_all`, a job follows for every other slide.
    """
    model = kind_named(kind)
    chosen = choose_settings(project, model, **settings)
    find = Survey if settings.get("stain") else survey_for
    survey = find(project, model, chosen["stain"], place=True)
    survey.check()
    chosen["stain"] = survey.stain
    if slide:
        require_predictable(slide, survey.stain)
    title = f"Train the {model.title.lower()} model"
    asked = {name: value for name, value in chosen.items() if settings.get(name) is not None}
    revision = model.revision(project)
    training = _joinable(project, kind, asked, revision) or submit(
        train_job, project, title, user=user, kind=kind, settings=chosen
    )
    # Added afterwards, so that a second press from another slide gets its overlay too.
    wishes = Job.objects.select_for_update().get(pk=training.pk).params | {"revision": revision}
    if slide:
        wishes["slides"] = sorted({*wishes.get("slides", []), str(slide.pk)})
    if predict_all:
        wishes["predict_all"] = True
    training.params = wishes
    training.save(update_fields=["params"])
    return training


def _joinable(project: Project, kind: str, asked: dict[str, Any], revision: str) -> Job | None:
    """One that runs has frozen its examples, and one that has its version takes no more slides to predict."""
    trainings = active(train_job, project).filter(params__kind=kind).order_by("created_at")
    for training in trainings.exclude(pk__in=project.model_versions.values("pk")):
        sees_the_examples = training.state == Job.State.QUEUED or training.params["revision"] == revision
        if sees_the_examples and asked.items() <= training.params["settings"].items():
            return training
    return None


@job("inference.train", Queue.LONG)
def train_job(run: Run, kind: str, settings: Settings, **wishes: Any) -> dict[str, Any]:
    end = 0.9 if "slides" in wishes else 1
    # A version has its job's id, so a job that runs again after a crash never makes a second one.
    version = ModelVersion.objects.filter(pk=run.job.pk).first() or _train(run, KINDS[kind], settings, end)
    wishes = Job.objects.get(pk=run.job.pk).params
    for slide in Slide.objects.filter(pk__in=wishes.get("slides", [])):
        predict(run, version, slide, _stage(run, "Predicting the slide", end, 1))
    if wishes.get("predict_all"):
        with run.publishing():
            predict_every_slide(version, run.job.user)
    return describe_version(version)


def _train(run: Run, kind: Kind[Any], settings: Settings, end: float) -> ModelVersion:
    project = run.job.project
    run.progress(0, f"Collecting the {kind.examples_are}")
    survey = Survey(project, kind, settings["stain"], place=True)
    survey.check()
    examples: defaultdict[str, list[Example[Any]]] = defaultdict(list)
    for slide in survey.slides:
        examples[slide.case.patient.split].append(kind.freeze(slide))
        run.progress(0)
    training = examples[Split.TRAIN]
    classes = survey.among_classes(name for each in training for name in each.classes)
    kind.check(classes)
    classes = kind.outputs(project, classes)

    with scratch_folder(run) as folder:
        fitted = end * (0.9 if len(examples) > 1 else 1)
        started = time.monotonic()
        model, notes = Trained(folder, classes, settings), survey.notes
        with TemporaryDirectory() as checkpoints:
            learning = _stage(run, "Learning", 0, fitted)
            validation = examples[Split.VALIDATION]
            kind.fit(
                Lesson(
                    model,
                    training,
                    validation,
                    Path(checkpoints),
                    learning,
                    lambda *point: None,
                    notes.append,
                )
            )
        seconds = time.monotonic() - started

        siblings = versions_of(project).filter(kind=kind.name)
        rival = siblings.filter(current=True, settings__stain__iexact=survey.stain).first()
        checking = _stage(run, "Checking on held-out patients", fitted, end)
        scores = score_held_out(survey, examples, model, rival, checking)
        promote, verdict = judge(scores, rival)
        with run.publishing():
            latest = siblings.first()
            version = project.model_versions.create(
                pk=run.job.pk,
                kind=kind.name,
                number=latest.number + 1 if latest else 1,
                trained_by=run.job.user,
                settings=settings,
                classes=classes,
                training_set=[_record(each) for split in examples.values() for each in split],
                splits=count_splits(survey.slides),
                scores=scores,
                verdict=verdict,
                notes=notes,
                synthetic=any(each.slide.synthetic for each in training),
                training_seconds=seconds,
            )
            move_into_place(folder, version)
            if promote:
                make_current(version)
    return version


def _record(example: Example[Any]) -> dict[str, Any]:
    slide, patient = example.slide, example.slide.case.patient
    origin = {"slide": str(slide.pk), "patient": str(patient.pk), "split": patient.split, "mpp": slide.mpp}
    return origin | example.record


def _stage(run: Run, message: str, start: float, end: float) -> Progress:
    return part_of(lambda done: run.progress(done, message), start, end)
