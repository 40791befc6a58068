"""Predictions as Deep Zoom layers.

A layer's key is its prediction's id: alone for the classes, or followed by a heatmap's name, or by
`first-N` for the first N tiles of a prediction under way. So what a key shows never changes.
"""

import io
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import Http404
from PIL import Image, ImageColor

from inference.catalogue import KINDS
from inference.drafts import DraftMask
from inference.heatmaps import STEPS, Heatmap, heatmaps_in
from inference.kinds.base import Category
from inference.masks import TILE, Grid, Mask, MaskFile
from inference.models import ModelVersion, Prediction
from inference.predicting import standing_predictions, under_way
from inference.versions import title_of
from slides.models import Slide
from slides.tiles.deepzoom import DeepZoom

PREFIX = "prediction"
ID_LENGTH = 36
CLEAR = "#00000000"
# Clear, then blue to yellow: it rises in lightness, for any colour vision, and holds no pink or purple.
SCALE = ["#1f4e9c00", "#1f6eb4c0", "#1fa187ff", "#7ad151ff", "#fde725ff"]


def class_colours(classes: Sequence[Category]) -> list[str]:
    return [CLEAR if each["background"] else each["colour"] for each in classes]


def heat_colours() -> list[str]:
    stops = np.array([ImageColor.getrgb(each) for each in SCALE])
    at = np.linspace(0, len(SCALE) - 1, STEPS + 1)
    steps = np.column_stack([np.interp(at, range(len(SCALE)), channel) for channel in stops.T])
    return [f"#{step.tobytes().hex()}" for step in steps.round().astype(np.uint8)]


class MaskLayer:
    """Palette tiles. They are square in slide pixels, as the viewer's are, even where the mask's are not."""

    tile_size = TILE
    format = "png"

    def __init__(self, mask: Mask, colours: Sequence[str]) -> None:
        """`colours` are those of the values from 1."""
        self._mask = mask
        self.width = mask.grid.width
        self.height = math.ceil(round(mask.grid.height * mask.grid.scale_y / mask.grid.scale_x, 6))
        self._palette = np.array([ImageColor.getcolor(each, "RGBA") for each in (CLEAR, *colours)], np.uint8)

    def tile(self, level: int, column: int, row: int) -> bytes:
        zoom = DeepZoom(self.width, self.height, TILE)
        left, top, width, height = zoom.tile_box(level, column, row)
        step = zoom.downsample(level) * self._mask.grid.scale_x
        x, y = (left + np.arange(width) + 0.5) * step, (top + np.arange(height) + 0.5) * step
        try:
            image = Image.fromarray(self._mask.sample(x, y, zoom.max_level - level))
        except FileNotFoundError:
            raise Http404 from None
        image.putpalette(self._palette.tobytes(), "RGBA")
        encoded = io.BytesIO()
        image.save(encoded, "PNG")
        return encoded.getvalue()


def open_layer(slide: Slide, key: str) -> MaskLayer:
    pk, name = key[:ID_LENGTH], key[ID_LENGTH + 1 :]
    with suppress(Prediction.DoesNotExist, ValidationError, FileNotFoundError):
        if first := re.fullmatch(r"first-(\d{1,9})", name):
            for version, folder in under_way(slide):
                if folder.name == pk and len((draft := DraftMask(folder, int(first[1]))).places) == int(
                    first[1]
                ):
                    return MaskLayer(draft, class_colours(version.classes))
        prediction = _shown_on(slide).get(pk=pk)
        if not name:
            return MaskLayer(MaskFile(prediction.mask_path), class_colours(prediction.version.classes))
        for heatmap, _ in heatmaps_in(prediction.folder):
            if heatmap.name == name:
                return MaskLayer(MaskFile(heatmap.path(prediction.folder)), heat_colours())
    raise Http404


def overlays_of(slide: Slide) -> list[dict[str, Any]]:
    """Newest first. Trainees receive this, so it holds nothing about patients."""
    overlays = []
    for prediction in _shown_on(slide).order_by("-created_at"):
        version, address = prediction.version, _address(slide, prediction.folder)
        layers = [_heat_layer(version, address, *each) for each in heatmaps_in(prediction.folder)]
        if prediction.mask_path.exists():
            layers.insert(0, _class_layer(version, address, MaskFile(prediction.mask_path).grid))
        if layers:
            overlays.append(_overlay(prediction.pk, version, layers))
    return overlays


def unfinished_overlays_of(slide: Slide) -> list[dict[str, Any]]:
    overlays = []
    for version, folder in under_way(slide):
        with suppress(FileNotFoundError):
            draft = DraftMask(folder)
            address = f"{_address(slide, folder)}-first-{len(draft.places)}"
            overlays.append(_overlay(folder.name, version, [_class_layer(version, address, draft.grid)]))
    return overlays


def _shown_on(slide: Slide) -> QuerySet[Prediction]:
    # The command line can apply another project's model, whose labels are not for this project's members.
    ours = standing_predictions().filter(slide=slide, version__project=slide.project_id)
    return ours.select_related("version").defer("version__training_set", "version__curves")


def _address(slide: Slide, folder: Path) -> str:
    return f"/tiles/{slide.pk}/{PREFIX}-{folder.name}"


def _overlay(pk: object, version: ModelVersion, layers: list[dict[str, Any]]) -> dict[str, Any]:
    described = {"id": pk, "title": title_of(version), "synthetic": version.synthetic, "layers": layers}
    return described | {"on_request": KINDS[version.kind].overlay_on_request}


def _placed(address: str, grid: Grid) -> dict[str, Any]:
    return {"dzi_url": f"{address}.dzi", "width": grid.width * grid.scale_x}


def _class_layer(version: ModelVersion, address: str, grid: Grid) -> dict[str, Any]:
    shown = [each for each in version.classes if not each["background"]]
    legend = [{"name": each["name"], "colour": each["colour"]} for each in shown]
    return {"title": "Classes", "legend": legend, "continuous": False, **_placed(address, grid)}


def _heat_layer(version: ModelVersion, address: str, heatmap: Heatmap, grid: Grid) -> dict[str, Any]:
    subject = f": {version.classes[heatmap.of_class - 1]['name']}" if heatmap.of_class else ""
    names = [heatmap.low, *[""] * (len(SCALE) - 2), heatmap.high]
    return {
        "title": heatmap.title + subject,
        "legend": [{"name": name, "colour": colour} for name, colour in zip(names, SCALE, strict=True)],
        "continuous": True,
        **_placed(f"{address}-{heatmap.name}", grid),
    }
