"""What `slides.aids` promises to the apps that cannot import this one."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from inference.batches import queue_predictions
from inference.lineage import learned_from
from inference.models import ModelVersion
from inference.overlays import overlays_of
from inference.predicting import standing_predictions
from inference.survey import obstacle
from inference.versions import title_of, versions_of
from slides.aids import Aid
from slides.models import Slide
from workspace.models import User


class ModelAids:
    def versions(self, project: UUID) -> list[Aid]:
        return [
            Aid(each.pk, each.kind, title_of(each), each.current, each.synthetic, each.imported)
            for each in versions_of(project)
        ]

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


def _version(pk: UUID) -> ModelVersion:
    return ModelVersion.objects.defer("training_set", "curves").get(pk=pk)
