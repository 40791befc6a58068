"""Deleting versions on which nothing depends, with their predictions."""

from django.db import transaction

from inference.models import ExperimentRun, ModelVersion, Prediction
from inference.versions import title_of, versions_of
from slides.aids import objections_to_deleting
from workspace.errors import UserError
from workspace.models import Job, Project

AUTOMATIC_KEPT = 5
TRAINING = "inference.train"


@transaction.atomic
def delete_version(version: ModelVersion) -> None:
    # Nobody makes it current between the check and the deletion.
    Project.objects.select_for_update().get(pk=version.project_id)
    if reason := _reason_to_keep(version):
        raise UserError(f"{title_of(version)} cannot be deleted: {reason}.")
    version.delete()


@transaction.atomic
def prune_automatic(newest: ModelVersion) -> None:
    """Delete all but the latest automatic versions. Its own training calls this, as the last thing."""
    Project.objects.select_for_update().get(pk=newest.project_id)
    jobs = Job.objects.filter(project=newest.project_id, kind=TRAINING, params__automatic=True)
    automatic = versions_of(newest.project_id).filter(kind=newest.kind, pk__in=jobs.values("pk"))
    for version in automatic[AUTOMATIC_KEPT:]:
        later = Prediction.objects.filter(
            version__project=version.project_id,
            version__kind=version.kind,
            version__number__gt=version.number,
        )
        # No slide is left without its overlay.
        needed = version.predictions.exclude(slide__in=later.values("slide")).exists()
        if not needed and not _reason_to_keep(version, asking=newest):
            version.delete()


def _reason_to_keep(version: ModelVersion, asking: ModelVersion | None = None) -> str | None:
    pk, ours = str(version.pk), versions_of(version.project_id)
    if ours.filter(pk=pk, current=True).exists():
        return "it is the current version. Make another one current first"
    if not ours.filter(kind=version.kind, number__gt=version.number).exists():
        return "it is the newest version, whose number and settings the next one follows"
    if later := ours.filter(upstream__icontains=pk).first():
        return f"“{title_of(later)}” builds on it"
    if ModelVersion.objects.filter(upstream__icontains=pk).exists():
        return "another project has imported it, and only this version knows which patients it learned from"
    if ExperimentRun.objects.filter(experiment__project=version.project_id, upstream__icontains=pk).exists():
        return "an experiment builds on it"
    jobs = Job.objects.filter(project=version.project_id, state__in=Job.ACTIVE)
    if jobs.filter(params__version=pk).exists():
        return "it is predicting. Wait for that, or cancel it"
    # What a training builds on, or is compared with, is only recorded at its end.
    trainings = jobs.filter(kind=TRAINING, state=Job.State.RUNNING)
    if trainings.exclude(pk__in=[asking.pk] if asking else []).exists():
        return "a training that is under way may need it. Try again afterwards"
    return next(filter(None, (objection(version.pk) for objection in objections_to_deleting)), None)
