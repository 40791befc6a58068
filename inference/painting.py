"""Applies a trained network to slides: a mask for one, or scores against the marks of several."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import shapely
from shapely.affinity import scale
from shapely.geometry.base import BaseGeometry

from inference.kinds.segmentation.regions import UNKNOWN, MarkedSlide, label_values
from inference.masks import MASK_FILE, TILE, UNSWEPT, write_mask
from inference.sources import Pixels, Progress, Source, part_of
from inference.sweep import Painter, sweep

# Tissue outlines are coarse and can miss pale keratin, so the network also decides this far around them.
RIM_UM = 64


def paint_slide(painter: Painter, source: Source, glass: int, folder: Path, progress: Progress) -> None:
    """Write a slide's mask. `glass` is the value of Background, or UNSWEPT for a model without it."""
    tiles = _classes(source, worth_sweeping(source, glass), painter, glass, progress)
    write_mask(folder / MASK_FILE, painter.grid(source), tiles)


def calibration_images(sources: Sequence[Source], mpp: float) -> list[Pixels]:
    """Patches of tissue for `runtime.fast_runner`. None where there is too little for compiling to pay."""
    return []


def _classes(
    source: Source, region: BaseGeometry, painter: Painter, glass: int, progress: Progress
) -> Iterator[Pixels]:
    painted = sweep(source, region, painter, progress)
    upcoming = next(painted, None)
    for place in painter.grid(source).tiles():
        if upcoming and upcoming.place == place:
            yield upcoming.classes(glass)
            upcoming = next(painted, None)
        else:
            yield np.full((TILE, TILE), glass, np.uint8)


def dice_on_marks(
    painter: Painter, labels: Sequence[str], glass: int, slides: Sequence[MarkedSlide], progress: Progress
) -> dict[str, float]:
    """Dice of each marked label, over the marked pixels of all slides. A label the model lacks scores 0."""
    marked_labels = {region.label for slide in slides for region in slide.regions}
    values = label_values([*labels, *sorted(marked_labels.difference(labels))])
    actual, predicted, agreed = np.zeros((3, len(values) + 1), np.int64)
    for index, slide in enumerate(slides):
        marked = shapely.union_all([region.geometry for region in slide.regions])
        grid = painter.grid(slide.source)
        region = marked.intersection(worth_sweeping(slide.source, glass))
        stage = part_of(progress, index / len(slides), (index + 1) / len(slides))
        for place, tile in zip(
            grid.tiles(), _classes(slide.source, region, painter, glass, stage), strict=True
        ):
            if marked.intersects(grid.tile_box(*place)):
                truth = slide.values_at(*grid.tile_centres(*place), values)
                actual += np.bincount(truth[truth != UNKNOWN], minlength=len(actual))
                predicted += np.bincount(tile[truth != UNKNOWN], minlength=len(actual))
                agreed += np.bincount(truth[truth == tile], minlength=len(actual))
    return {
        label: float(2 * agreed[value] / (actual[value] + predicted[value]))
        for label, value in values.items()
        if actual[value]
    }


def worth_sweeping(source: Source, glass: int) -> BaseGeometry:
    if glass == UNSWEPT:
        # This network has never seen glass and would call it tissue.
        return source.tissue
    mpp_x, mpp_y = source.mpp
    widened = scale(source.tissue, mpp_x, mpp_y, origin=(0, 0)).buffer(RIM_UM)
    return scale(widened, 1 / mpp_x, 1 / mpp_y, origin=(0, 0))
