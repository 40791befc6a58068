"""Predicting many slides with one version.

Each slide gets a job, but only when its turn is near. Thousands of waiting jobs would flood every open page,
and hold up a training for days.
"""

from collections.abc import Sequence
from typing import Any, TypedDict

from django.db import transaction
from django.db.models import Count, Max, Min, Q, QuerySet, Sum

from inference.models import BatchSlide, ModelVersion
from inference.predicting import predict, unpredicted_slides
from inference.templatetags.durations import roughly
from inference.versions import versions_of
from slides.models import Slide
from workspace.jobs import Queue, Run, cancel, job, submit
from workspace.models import Job, Project, User

UNFINISHED = Q(job=None) | Q(job__state__in=Job.ACTIVE)
FAILURES_SHOWN = 5


class BatchProgress(TypedDict):
    slides: int
    done: int
    failed: int
    left: int
    progress: float
    status: str
    failures: list[str]


def predict_project(version: ModelVersion, user: User | None = None) -> int:
    """Queue each slide that suits the version and has no prediction from it. Returns their number."""
    slides = unpredicted_slides(version)
    queue_predictions(version, slides, user)
    return len(slides)


@transaction.atomic
def queue_predictions(version: ModelVersion, slides: Sequence[Slide], user: User | None = None) -> None:
    """They join the version's batch if one is under way."""
    batch = _locked_batch(version)
    under_way = batch.filter(UNFINISHED).exists()
    (batch.filter(job__state__in=[Job.State.FAILED, Job.State.CANCELLED]) if under_way else batch).delete()
    listed = set(batch.filter(UNFINISHED).values_list("slide", flat=True))
    BatchSlide.objects.bulk_create(
        [BatchSlide(version=version, slide=slide, user=user) for slide in slides if slide.pk not in listed],
        batch_size=500,
    )
    _queue_next(version)


@transaction.atomic
def cancel_batch(version: ModelVersion) -> None:
    """What has been predicted stays."""
    batch = _locked_batch(version)
    for started in Job.objects.filter(pk__in=batch.values("job"), state__in=Job.ACTIVE):
        cancel(started)
    batch.delete()


def batch_progress(version: ModelVersion) -> BatchProgress:
    done, failed = Q(job__state=Job.State.DONE), Q(job__state=Job.State.FAILED)
    counts = version.batch.aggregate(
        slides=Count("pk"),
        done=Count("pk", filter=done),
        first_end=Min("job__finished_at", filter=done),
        last_end=Max("job__finished_at", filter=done),
        failed=Count("pk", filter=failed),
        left=Count("pk", filter=UNFINISHED),
        begun=Sum("job__progress", filter=Q(job__state=Job.State.RUNNING), default=0),
    )
    status = f"{counts['done']:,} of {counts['slides']:,} done"
    if counts["failed"]:
        status += f", {counts['failed']:,} failed"
    if counts["left"] and counts["done"] > 1:
        pace = (counts["last_end"] - counts["first_end"]).total_seconds() / (counts["done"] - 1)
        status += f", {roughly(pace * (counts['left'] - counts['begun']))} left"
    errors = version.batch.filter(failed).order_by("pk").values_list("slide__name", "job__error")
    return BatchProgress(
        slides=counts["slides"],
        done=counts["done"],
        failed=counts["failed"],
        left=counts["left"],
        progress=1 - (counts["left"] - counts["begun"]) / max(1, counts["slides"]),
        status=status,
        failures=[f"{name}: {error}" for name, error in errors[:FAILURES_SHOWN]],
    )


def versions_with_batches(project: Project) -> QuerySet[ModelVersion]:
    """Those whose batch is under way or had failures."""
    notable = BatchSlide.objects.filter(UNFINISHED | Q(job__state=Job.State.FAILED), version__project=project)
    return versions_of(project).filter(pk__in=notable.values("version"))


def revive_batches() -> None:
    """A batch stands still once its waiting job has been cancelled by itself, or its slide removed."""
    waiting = BatchSlide.objects.filter(job=None).values("version")
    for version in ModelVersion.objects.filter(pk__in=waiting).only("project"):
        if not _has_waiting_job(version):
            _queue_next(version)


@job("inference.batch", Queue.LONG)
def batch_job(run: Run, version: str, slide: str) -> dict[str, Any]:
    model = ModelVersion.named(version)
    # First of all, so that the batch outlives a failure here and another worker finds something to do.
    _queue_next(model)
    run.progress(0, "Predicting")
    return {"prediction": predict(run, model, Slide.named(slide), run.progress).pk}


@transaction.atomic
def _queue_next(version: ModelVersion) -> None:
    entry = _locked_batch(version).filter(job=None).order_by("pk").first()
    if entry and not _has_waiting_job(version):
        title = f"Predict {entry.slide.name}"
        entry.job = submit(
            batch_job, version.project, title, user=entry.user, version=version.pk, slide=entry.slide_id
        )
        entry.save()


def _has_waiting_job(version: ModelVersion) -> bool:
    waiting = Job.objects.filter(state=Job.State.QUEUED, kind=batch_job.name)
    return waiting.filter(params__version=str(version.pk)).exists()


def _locked_batch(version: ModelVersion) -> QuerySet[BatchSlide]:
    Project.objects.select_for_update().get(pk=version.project_id)
    return version.batch.all()
