"""What the resident worker keeps between calls: the encoder, and a head that follows each project's marks."""

import os
import time
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any
from uuid import UUID, uuid4

from cachetools import LRUCache, cached

from annotations.models import Label, Shape
from annotations.overlaps import Mark, ancestors_of
from inference.kinds.base import Category, source_of
from inference.kinds.live.kind import KIND, glass_of
from inference.kinds.segmentation.marks import SYNTHETIC_WEIGHT, area_marks
from inference.live.field import Field
from inference.live.learning import Learner, Sheet
from inference.live.slide_features import SlideFeatures
from inference.live.storing import feature_store
from inference.masks import UNSWEPT
from inference.painting import worth_sweeping
from inference.ridge import Head
from slides.models import Slide
from workspace.models import Project

if TYPE_CHECKING:
    from inference.live.extracting import Extractor

HEADS_KEPT = 8
FIELDS_KEPT = 16


def extractor() -> "Extractor":
    return _load(os.environ.get("SKINAPP_ENCODER") or KIND.encoder)


@cache
def _load(encoder: str) -> "Extractor":
    from inference.encoders import fetch_encoder
    from inference.live.extracting import Extractor

    return Extractor(fetch_encoder(encoder))


def _features_of(slide: Slide) -> SlideFeatures:
    return SlideFeatures(source_of(slide), extractor(), feature_store(), str(slide.pk))


@cached(
    LRUCache(FIELDS_KEPT), lambda slide, knows_glass: (slide.pk, slide.mpp, slide.slices_version, knows_glass)
)
def field_of(slide: Slide, knows_glass: bool) -> Field:
    features = _features_of(slide)
    return Field(features, worth_sweeping(features.source, 1 if knows_glass else UNSWEPT))


class Follower:
    """The head for one stain of a project. It sees held-out patients too, so it is never scored."""

    def __init__(self, project_id: UUID, stain: str) -> None:
        self._project = Project(pk=project_id)
        self._stain = stain
        self._learner = Learner({})
        self._sheets: dict[tuple[UUID, Any], Sheet] = {}
        self._known: dict[tuple[Any, ...], tuple[Sheet, Any]] = {}
        self._solved: tuple[Learner, int, list[Category]] | None = None
        self.classes: list[Category] = []
        self.head: Head | None = None
        self.version = ""

    @property
    def waiting(self) -> int:
        return self._learner.waiting

    @property
    def marks(self) -> int:
        return len(self._known)

    @property
    def synthetic(self) -> bool:
        return any(sheet.marks and sheet.weight == SYNTHETIC_WEIGHT for sheet in self._sheets.values())

    @property
    def knows_glass(self) -> bool:
        return glass_of(self.classes) is not None

    def sheet(self, slide: Slide) -> Sheet:
        if (slide.pk, slide.mpp) not in self._sheets:
            weight = SYNTHETIC_WEIGHT if slide.synthetic else 1
            self._sheets[slide.pk, slide.mpp] = Sheet(_features_of(slide), weight)
        return self._sheets[slide.pk, slide.mpp]

    def field(self, slide: Slide) -> Field:
        return field_of(slide, self.knows_glass)

    def catch_up(self, first: Slide, seconds: float) -> None:
        """Learn what has changed for about so long, starting with one slide."""
        self._note_edits(first)
        until = time.monotonic() + seconds
        for _ in self._learner.steps():
            if time.monotonic() > until:
                break
        learned = self._learner.labels
        self.classes = [each for each in KIND.classes(self._project) if each["id"] in learned]
        state = self._learner, self._learner.changes, self.classes
        if state != self._solved:
            ids = [each["id"] for each in self.classes]
            self.head = self._learner.head(ids, glass_of(self.classes)) if len(ids) > 1 else None
            self._solved, self.version = state, uuid4().hex

    def _note_edits(self, first: Slide) -> None:
        parents = Label.objects.filter(project=self._project).values_list("pk", "parent")
        ancestors = {label: above for label, above in ancestors_of(dict(parents)).items() if above}
        if ancestors != self._learner.ancestors:
            self._learner, self._sheets, self._known = Learner(ancestors), {}, {}
        usable = area_marks(self._project).filter(
            slide__stain__iexact=self._stain, slide__ready=True, slide__mpp_x__gt=0, slide__mpp_y__gt=0
        )
        # An edit makes a new row, and a new scale makes new features.
        rows = set(usable.order_by().values_list("pk", "slide__mpp_x", "slide__mpp_y"))
        for row in self._known.keys() - rows:
            sheet, key = self._known.pop(row)
            self._learner.edit(sheet, {}, [key])
        added = Shape.objects.in_bulk([pk for pk, *_ in rows - self._known.keys()]).values()
        slides = Slide.objects.in_bulk({shape.slide_id for shape in added})
        for shape in sorted(added, key=lambda each: (each.slide_id == first.pk, each.pk)):
            slide = slides[shape.slide_id]
            sheet, key = self.sheet(slide), (shape.stack, shape.uid, shape.pk)
            self._learner.edit(sheet, {key: Mark(str(shape.label_id), shape.outline)})
            self._known[shape.pk, slide.mpp_x, slide.mpp_y] = sheet, key


def follower_of(slide: Slide) -> Follower:
    return _follower(slide.project_id, slide.stain.lower())


_follower = lru_cache(HEADS_KEPT)(Follower)
