"""What `slides.aids` promises to the apps that cannot import this one."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import Subquery

from inference.batches import queue_predictions
from inference.catalogue import KINDS
from inference.evidence.cases import case_calls, case_order, diagnoser
from inference.lineage import learned_from
from inference.models import ModelVersion
from inference.overlays import overlays_of
from inference.predicting import standing_predictions
from inference.survey import obstacle
from inference.versions import title_of, versions_of
from slides.aids import Aid, CaseCall
from slides.models import Slide
from workspace.models import User


class ModelAids:
    def versions(self, project: UUID) -> list[Aid]:
        return [_aid(each) for each in versions_of(project) if KINDS[each.kind].predicts]

    def learned_from(self, version: UUID, patients: Iterable[UUID]) -> set[UUID]:
        return learned_from(_version(version), patients)

    def obstacle(self, version: UUID, slide: Slide) -> str | None:
        return obstacle(slide, _version(version).settings["stain"])

    def unpredicted(self, version: UUID, slides: Iterable[Slide]) -> list[Slide]:
        done = set(standing_predictions().filter(version=version).values_list("slide", flat=True))
        return [slide for slide in slides if slide.pk not in done]

    def predict(self, version: UUID, slides: Iterable[Slide], user: User | None) -> None:
        model = _version(version)
        wanted = self.unpredicted(version, slides)
        queue_predictions(
            model, [each for each in wanted if not obstacle(each, model.settings["stain"])], user
        )

    def overlays(self, version: UUID, slide: Slide) -> list[dict[str, Any]]:
        made = standing_predictions().filter(version=version, slide=slide).first()
        return [each for each in overlays_of(slide) if made and each["id"] == made.pk]

    def diagnoser(self, project: UUID) -> Aid | None:
        return _aid(version) if (version := diagnoser(project)) else None

    def calls(self, version: UUID, slides: Iterable[Slide]) -> dict[UUID, CaseCall]:
        return case_calls(_version(version), slides)

    def case_order(self, version: UUID, *, by_disagreement: bool) -> Subquery:
        return case_order(_version(version), by_disagreement=by_disagreement)


def _aid(version: ModelVersion) -> Aid:
    return Aid(
        version.pk, version.kind, title_of(version), version.current, version.synthetic, version.imported
    )


def _version(pk: UUID) -> ModelVersion:
    return ModelVersion.objects.defer("training_set", "curves").get(pk=pk)
