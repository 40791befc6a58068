"""Changing a job's row and telling those who watch it."""

from typing import Any

from django.db import transaction
from django.utils import timezone
from rest_framework import serializers

from workspace import events
from workspace.models import Job, Project


class JobSerializer(serializers.ModelSerializer[Job]):
    status = serializers.CharField(read_only=True)

    class Meta:
        model = Job
        fields = [
            *("id", "kind", "title", "state", "status", "progress", "seconds_left"),
            *("error", "result", "created_at", "finished_at"),
        ]
        read_only_fields = fields


def announce(job: Job) -> None:
    events.publish(events.group_of(Project, job.project_id), {"type": "job", "job": JobSerializer(job).data})


@transaction.atomic
def change(job: Job, only_if: dict[str, Any], **fields: Any) -> bool:
    """Update the job if it still meets `only_if`, so that of two racing processes one wins."""
    if fields.get("state", Job.State.RUNNING) != Job.State.RUNNING:
        fields |= {"claim": None, "lease_until": None, "seconds_left": None}
        if fields["state"] != Job.State.QUEUED:
            fields["finished_at"] = timezone.now()
    if not Job.objects.filter(pk=job.pk, **only_if).update(**fields):
        return False
    job.refresh_from_db()
    announce(job)
    return True
