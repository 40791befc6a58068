"""Changing a project's diagnosis list."""

from collections.abc import Iterable
from dataclasses import asdict

from django.db import transaction

from slides.diagnoses.classes import Entry
from slides.diagnoses.matching import Matcher
from slides.models import Diagnosis
from slides.relations import uses_of
from workspace.errors import UserError
from workspace.models import Project


def entry_of(row: Diagnosis) -> Entry:
    return Entry(row.name, tuple(row.synonyms), row.melanocytic, row.mpath_1, row.mpath_2)


def entries_of(rows: Iterable[Diagnosis]) -> list[Entry]:
    return [entry_of(row) for row in rows]


@transaction.atomic
def save_diagnosis(diagnosis: Diagnosis, entry: Entry) -> Diagnosis:
    """Make a new or listed diagnosis say what `entry` says."""
    # Two people must not give one synonym to two diagnoses at once.
    project = Project.objects.select_for_update().get(pk=diagnosis.project_id)
    others = Matcher(entries_of(project.diagnoses.exclude(pk=diagnosis.pk)))
    for field, value in asdict(others.checked(entry)).items():
        setattr(diagnosis, field, value)
    diagnosis.save()
    return diagnosis


@transaction.atomic
def remove_diagnosis(diagnosis: Diagnosis) -> None:
    uses = [
        f"{count:,} {model._meta.verbose_name if count == 1 else model._meta.verbose_name_plural}"
        for model, count in uses_of(diagnosis).items()
    ]
    if uses:
        raise UserError(
            f"“{diagnosis.name}” cannot be removed: it is used by {' and '.join(uses)}. "
            "You can rename it, or remove it once nothing uses it."
        )
    diagnosis.delete()
