"""Retraining by itself, once new examples have stopped coming."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from inference.catalogue import KINDS
from inference.kinds.base import Kind
from inference.models import AutoTraining
from inference.training import start_training, train_job
from workspace.errors import UserError
from workspace.models import Job, Project

QUIET = timedelta(minutes=10)


def set_automatic(project: Project, kind: Kind[Any], on: bool) -> None:
    """Only examples that come after it is switched on set off a training."""
    if on:
        revision = kind.revision(project)
        start = {"handled": revision, "seen": revision, "changed_at": timezone.now()}
        project.auto_trainings.get_or_create(kind=kind.name, defaults=start)
    else:
        project.auto_trainings.filter(kind=kind.name).delete()


def retrain_where_due() -> None:
    for watch in AutoTraining.objects.select_related("project"):
        revision, now = KINDS[watch.kind].revision(watch.project), timezone.now()
        if revision != watch.seen:
            AutoTraining.objects.filter(pk=watch.pk).update(seen=revision, changed_at=now)
        elif revision != watch.handled and now - watch.changed_at >= QUIET:
            _retrain(watch)


@transaction.atomic
def _retrain(watch: AutoTraining) -> None:
    """Each state of the examples gets one attempt, so a training that fails or is cancelled stays so."""
    trainings = watch.project.jobs.filter(kind=train_job.name, params__kind=watch.kind)
    row = AutoTraining.objects.filter(pk=watch.pk)
    if trainings.filter(state__in=Job.ACTIVE).exists():
        return
    if not row.filter(handled=watch.handled).update(handled=watch.seen, problem=""):
        return
    last = trainings.filter(state=Job.State.DONE).order_by("created_at").last()
    if last and last.params["revision"] == watch.seen:
        return
    try:
        start_training(watch.project, watch.kind, automatic=True)
    except UserError as error:
        row.update(problem=str(error))
