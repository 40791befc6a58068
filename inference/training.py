"""Training any kind of model: frozen data, the job, and the version that it leaves."""

from collections import defaultdict
from typing import Any

from django.db import transaction

from inference.batches import predict_project
from inference.catalogue import KINDS, kind_named
from inference.choosing import choose_settings
from inference.curves import CurveLog
from inference.deleting import TRAINING, prune_automatic
from inference.encoder_choice import build_on
from inference.judging import judge, score_held_out
from inference.kinds.base import Example, Kind, Lesson, Settings, Trained, trained
from inference.lineage import require_unseen
from inference.models import ModelVersion
from inference.predicting import predict, require_predictable
from inference.resuming import lasting_folder
from inference.sources import Progress, part_of
from inference.storage import move_into_place, scratch_folder
from inference.survey import Survey, count_splits, survey_for
from inference.versions import describe_version, make_current, next_number, versions_of
from slides.models import Slide, Split
from workspace.jobs import Queue, Run, active, job, submit
from workspace.models import Job, Project, User


@transaction.atomic
def start_training(
    project: Project,
    kind: str,
    user: User | None = None,
    slide: Slide | None = None,
    *,
    predict_all: bool = False,
    automatic: bool = False,
    **settings: Any,
) -> Job:
    """Queue a training, or join one that will give the same model. Settings are those of `Settings`.

    The same job then predicts `slide`. With `predict_all`, a job follows for every other slide.
    An `automatic` one replaces a current version only after a comparison.
    """
    model = kind_named(kind)
    chosen = choose_settings(project, model, **settings)
    find = Survey if settings.get("stain") else survey_for
    survey = find(project, model, chosen["stain"], place=True)
    survey.check()
    chosen["stain"] = survey.stain
    if slide:
        require_predictable(slide, survey.stain)
    title = f"Train the {model.title.lower()} model" + (" (automatic)" if automatic else "")
    asked = {name: value for name, value in chosen.items() if settings.get(name) is not None}
    revision = model.revision(project)
    training = _joinable(project, kind, asked, revision) or submit(
        train_job, project, title, user=user, kind=kind, settings=chosen, automatic=automatic
    )
    # Added afterwards, so that a second press from another slide gets its overlay too.
    wishes = Job.objects.select_for_update().get(pk=training.pk).params | {"revision": revision}
    if not automatic:
        wishes["automatic"] = False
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


@job(TRAINING, Queue.LONG)
def train_job(run: Run, kind: str, settings: Settings, **wishes: Any) -> dict[str, Any]:
    end = 0.9 if "slides" in wishes else 1
    # A version has its job's id, so a job that runs again after a crash never makes a second one.
    version = ModelVersion.objects.filter(pk=run.job.pk).first() or _train(run, KINDS[kind], settings, end)
    wishes = Job.objects.get(pk=run.job.pk).params
    for slide in Slide.objects.filter(pk__in=wishes.get("slides", [])):
        predict(run, version, slide, _stage(run, "Predicting the slide", end, 1))
    if wishes.get("predict_all"):
        with run.publishing():
            predict_project(version, run.job.user)
    if wishes.get("automatic"):
        with run.publishing():
            prune_automatic(version)
    # All of the project's staff see a job's result.
    return describe_version(version, for_blinded=True)


def _train(run: Run, kind: Kind[Any], settings: Settings, end: float) -> ModelVersion:
    project = run.job.project
    run.progress(0, f"Collecting the {kind.examples_are}")
    survey = Survey(project, kind, settings["stain"], place=True)
    survey.check()
    examples: defaultdict[str, list[Example[Any]]] = defaultdict(list)
    for slide in survey.slides:
        examples[slide.case.patient.split].append(kind.freeze(slide))
        run.progress(0)
    fitted = end * (0.9 if len(examples) > 1 else 1)
    training, validation = examples[Split.TRAIN], examples[Split.VALIDATION]
    classes = survey.among_classes(name for each in training for name in each.classes)
    kind.check(classes)
    classes = kind.outputs(project, classes)
    upstream, fit_settings = build_on(project, kind, settings)
    require_unseen(upstream, examples[Split.TEST])
    upstream_ids = [str(each.pk) for each in upstream]
    learned = [(_record(each), each.slide.slices_version) for each in [*training, *validation]]
    identity = [settings, [each["id"] for each in classes], learned, upstream_ids]

    with scratch_folder(run) as folder, lasting_folder(run, kind.name, identity) as lasting:
        model, notes, log = Trained(folder, classes, fit_settings), survey.notes, CurveLog(lasting)
        if log.resumed:
            notes.append("The training was interrupted, and took up its work again.")
        checkpoints = lasting / "checkpoints"
        checkpoints.mkdir(exist_ok=True)
        learning, basis = _stage(run, "Learning", 0, fitted), [trained(each) for each in upstream]
        kind.fit(Lesson(model, training, validation, checkpoints, learning, log.plot, notes.append, basis))
        seconds = log.seconds

        serving = versions_of(project).filter(kind=kind.name, current=True)
        rival = serving.filter(settings__stain__iexact=survey.stain).first()
        checking = _stage(run, "Checking on held-out patients", fitted, end)
        scores = score_held_out(survey, examples, model, rival, checking)
        with run.publishing():
            number = next_number(project, kind.name)
            # Both are read only now: someone may have rolled back, or asked for this training, meanwhile.
            automatic = Job.objects.get(pk=run.job.pk).params.get("automatic", False)
            promote, verdict = judge(scores, serving.first(), automatic=automatic)
            version = project.model_versions.create(
                pk=run.job.pk,
                kind=kind.name,
                number=number,
                trained_by=run.job.user,
                settings=settings,
                classes=classes,
                training_set=[_record(each) for split in examples.values() for each in split],
                splits=count_splits(survey.slides),
                scores=scores,
                verdict=verdict,
                notes=notes,
                synthetic=any(each.slide.synthetic for each in training)
                or any(each.synthetic for each in upstream),
                training_seconds=seconds,
                curves=log.curves,
                upstream=upstream_ids,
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
