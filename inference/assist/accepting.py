"""The region of a shown prediction that lies under a click, ready to become a mark."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.http import Http404

from annotations.geometry import write_geometry
from inference.assist.vectorising import Mask, region_at, within_slide
from inference.kinds.base import Category
from inference.masks import UNSWEPT, MaskFile
from inference.models import Prediction
from inference.overlays import PREFIX
from inference.predicting import standing_predictions
from inference.versions import title_of
from slides.models import Slide
from workspace.errors import UserError

ID_LENGTH = 36
GONE = "That prediction is unfinished, or no longer there. Wait for it, or load the page again."


@dataclass(frozen=True)
class Classified:
    """A mask whose values count `classes` from 1, and the name that shapes made from it keep."""

    mask: Mask
    classes: Sequence[Category]
    origin: str


def _stored(slide: Slide, key: str) -> Classified:
    ours = standing_predictions().filter(slide=slide, version__project=slide.project_id)
    try:
        prediction = ours.get(pk=key[:ID_LENGTH])
        mask = MaskFile(prediction.mask_path)
    except (Prediction.DoesNotExist, ValidationError, FileNotFoundError):
        raise Http404 from None
    version = prediction.version
    training = ", trained on synthetic slides" if version.synthetic else ""
    return Classified(mask, version.classes, title_of(version) + training)


SOURCES: dict[str, Callable[[Slide, str], Classified]] = {PREFIX: _stored}


def register_source(prefix: str, opener: Callable[[Slide, str], Classified]) -> None:
    """Let regions be accepted from the layer `prefix-KEY`. The opener raises Http404 for an unknown key."""
    SOURCES[prefix] = opener


def predicted_region(slide: Slide, layer: str, x: float, y: float) -> dict[str, Any]:
    prefix, _, key = layer.partition("-")
    if prefix not in SOURCES:
        raise UserError("That overlay has no regions to accept.")
    if not (0 <= x < slide.width and 0 <= y < slide.height):
        raise UserError("That place is outside the slide.")
    try:
        shown = SOURCES[prefix](slide, key)
    except Http404:
        raise UserError(GONE) from None
    region = region_at(shown.mask, x, y)
    category = shown.classes[region.value - 1]
    # Background is not painted on the overlay, so nobody has seen what they would accept.
    if region.value == UNSWEPT or category["background"]:
        raise UserError("Nothing is predicted there. Click a coloured region.")
    if not slide.project.labels.filter(pk=category["id"]).exists():
        raise UserError(f"This project no longer has the label “{category['name']}”.")
    geometry = write_geometry(within_slide(region.geometry, slide.width, slide.height))
    return {"label": category["id"], "geometry": geometry, "origin": shown.origin, "cut": region.cut}
