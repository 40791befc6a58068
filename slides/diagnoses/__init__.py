"""The diagnosis list. Only `editing` needs Django."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from slides.diagnoses.starting import STARTING_LIST

if TYPE_CHECKING:
    from workspace.models import Project


def add_starting_diagnoses(instance: "Project", created: bool, **signal: Any) -> None:
    if created:
        listed = instance.diagnoses
        listed.bulk_create(listed.model(project=instance, **asdict(entry)) for entry in STARTING_LIST)
