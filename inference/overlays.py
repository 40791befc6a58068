"""Predicted masks as Deep Zoom layers."""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import Http404
from PIL import Image, ImageColor

from inference.kinds.base import Category
from inference.masks import TILE, MaskFile
from inference.models import Prediction
from inference.predicting import standing_predictions
from inference.versions import title_of
from slides.models import Slide
from slides.tiles.deepzoom import DeepZoom

PREFIX = "prediction"


class MaskLayer:
    """Palette tiles. They are square in slide pixels, as the viewer's are, even where the mask's are not."""

    tile_size = TILE
    format = "png"

    def __init__(self, mask: MaskFile, classes: Sequence[Category]) -> None:
        self._mask = mask
        self.width = mask.grid.width
        self.height = math.ceil(round(mask.grid.height * mask.grid.scale_y / mask.grid.scale_x, 6))
        self._palette = [0, 0, 0, *(part for each in classes for part in ImageColor.getrgb(each["colour"]))]
        self._opacity = bytes([0, *(0 if each["background"] else 255 for each in classes)])

    def tile(self, level: int, column: int, row: int) -> bytes:
        zoom = DeepZoom(self.width, self.height, TILE)
        left, top, width, height = zoom.tile_box(level, column, row)
        step = zoom.downsample(level) * self._mask.grid.scale_x
        x, y = (left + np.arange(width) + 0.5) * step, (top + np.arange(height) + 0.5) * step
        image = Image.fromarray(self._mask.sample(x, y, zoom.max_level - level))
        image.putpalette(self._palette)
        encoded = io.BytesIO()
        image.save(encoded, "PNG", transparency=self._opacity)
        return encoded.getvalue()


def open_layer(slide: Slide, key: str) -> MaskLayer:
    try:
        prediction = _shown_on(slide).get(pk=key)
    except (Prediction.DoesNotExist, ValidationError):
        raise Http404 from None
    return MaskLayer(MaskFile(prediction.mask_path), prediction.version.classes)


def overlays_of(slide: Slide) -> list[dict[str, Any]]:
    """Newest first. Trainees receive this, so it holds nothing about patients."""
    predictions = _shown_on(slide).order_by("-created_at")
    return [_describe(prediction) for prediction in predictions if prediction.mask_path.exists()]


def _shown_on(slide: Slide) -> QuerySet[Prediction]:
    # The command line can apply another project's model, whose labels are not for this project's members.
    ours = standing_predictions().filter(slide=slide, version__project=slide.project_id)
    return ours.select_related("version").defer("version__training_set")


def _describe(prediction: Prediction) -> dict[str, Any]:
    version, grid = prediction.version, MaskFile(prediction.mask_path).grid
    return {
        "id": prediction.pk,
        "title": title_of(version),
        "synthetic": version.synthetic,
        "dzi_url": f"/tiles/{prediction.slide_id}/{PREFIX}-{prediction.pk}.dzi",
        "width": grid.width * grid.scale_x,
        "legend": [each for each in version.classes if not each["background"]],
    }
