"""Which version serves, and what is said about a version."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from rest_framework import serializers

from inference.catalogue import KINDS
from inference.models import ModelVersion
from slides.blinding import require_sight
from slides.models import Slide
from workspace.errors import UserError
from workspace.models import Project, User

SCORES_WOULD_TELL = "Submit your independent readings first: these scores could give a reference away."


def versions_of(project: Project | UUID) -> QuerySet[ModelVersion]:
    """Newest first, without the long list of marks."""
    return ModelVersion.objects.filter(project=project).defer("training_set", "curves")


def current_version(project: Project | UUID, kind: str) -> ModelVersion:
    version = versions_of(project).filter(kind=kind, current=True).first()
    if version is None:
        raise UserError(f"This project has no {kind} model yet. Train one first.")
    return version


def numbered_version(project: Project, kind: str, number: int) -> ModelVersion:
    version = versions_of(project).filter(kind=kind, number=number).first()
    if version is None:
        raise UserError(f"This project has no version {number} of a {kind} model.")
    return version


def next_number(project: Project, kind: str) -> int:
    """Call it in the transaction that adds the version. Others who would add or promote one then wait."""
    Project.objects.select_for_update().get(pk=project.pk)
    return (versions_of(project).filter(kind=kind).values_list("number", flat=True).first() or 0) + 1


@transaction.atomic
def make_current(version: ModelVersion) -> None:
    # Two admins at once would otherwise both clear the old version and then collide.
    Project.objects.select_for_update().get(pk=version.project_id)
    siblings = ModelVersion.objects.filter(project=version.project_id, kind=version.kind)
    siblings.filter(current=True).update(current=False)
    siblings.filter(pk=version.pk).update(current=True)
    version.current = True


def title_of(version: ModelVersion) -> str:
    return f"{KINDS[version.kind].title}, version {version.number}"


class VersionSerializer(serializers.ModelSerializer[ModelVersion]):
    title = serializers.SerializerMethodField()
    metric = serializers.SerializerMethodField()
    scores = serializers.SerializerMethodField()

    class Meta:
        model = ModelVersion
        fields = [
            *("id", "kind", "number", "title", "current", "synthetic", "created_at", "settings", "classes"),
            *("splits", "metric", "scores", "verdict", "notes", "training_seconds", "imported", "upstream"),
        ]
        read_only_fields = fields

    def get_title(self, version: ModelVersion) -> str:
        return title_of(version)

    def get_metric(self, version: ModelVersion) -> str:
        return KINDS[version.kind].metric

    def get_scores(self, version: ModelVersion) -> dict[str, Any]:
        """The worst examples tell of single cases, so `reports` gives them to those who may know."""
        return {
            split: {name: value for name, value in score.items() if name != "worst"}
            for split, score in version.scores.items()
        }


def describe_version(version: ModelVersion, *, for_blinded: bool = False) -> dict[str, Any]:
    """Among a few cases, a confusion matrix or a list of classes says what each one's reference is."""
    described = dict(VersionSerializer(version).data)
    if for_blinded and KINDS[version.kind].learns_diagnoses:
        described |= {"scores": {}, "classes": []}
    return described


def require_report_sight(user: User, version: ModelVersion) -> None:
    if KINDS[version.kind].learns_diagnoses:
        require_sight(user, SCORES_WOULD_TELL, project=version.project_id)


def use_in_training(slide: Slide) -> str | None:
    """Added again, the slide could land in another split."""
    used = versions_of(slide.project_id).filter(training_set__icontains=str(slide.pk)).exists()
    return "a model was trained or checked on it" if used else None
