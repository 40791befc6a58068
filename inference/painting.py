"""Applies a painter to a whole slide, for any kind of model."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely
from shapely.affinity import scale
from shapely.geometry.base import BaseGeometry

from inference.drafts import CLASSES, Draft
from inference.heatmaps import Heatmap, heat_values, write_heatmap
from inference.masks import MASK_FILE, UNSWEPT, write_mask
from inference.sources import Pixels, Progress, Scores, Source, part_of
from inference.sweep import Painter, sweep

# Tissue outlines are coarse and can miss pale keratin, so the network also decides this far around them.
RIM_UM = 64
PATCH, PATCHES = 256, 16
# Compiling and checking cost about as much as this many patches take without it.
WORTH_COMPILING = 150
UNCERTAINTY = Heatmap("uncertainty", "Uncertainty", "Sure", "Torn between two classes")


def paint_slide(painter: Painter, source: Source, glass: int, folder: Path, progress: Progress) -> None:
    """Write a slide's mask and heatmaps. `glass` is the value of Background, or UNSWEPT without one."""
    grid = painter.grid(source)
    draft = Draft(folder, grid)
    heatmaps: dict[Heatmap, Scores] = {}
    for tile in sweep(source, worth_sweeping(source, glass), painter, part_of(progress, 0, 0.97)):
        heatmaps = {UNCERTAINTY: tile.uncertainty()} | {
            Heatmap(f"class-{value}", "Probability", of_class=value): probability
            for value, probability in enumerate(tile.probabilities, 1)
            if value != glass
        }
        layers = {each.name: heat_values(fractions, tile.swept) for each, fractions in heatmaps.items()}
        draft.add(tile.place, layers | {CLASSES: tile.classes(glass)})
    write_mask(folder / MASK_FILE, grid, draft.tiles(CLASSES, glass))
    for done, heatmap in enumerate(heatmaps, 1):
        write_heatmap(folder, heatmap, grid, draft.tiles(heatmap.name))
        progress(0.97 + 0.03 * done / len(heatmaps))
    draft.remove()


def calibration_images(sources: Sequence[Source], mpp: float) -> list[Pixels]:
    """Patches from all over the tissue, for `fast_runner`. None where compiling would not pay."""
    areas = np.array([source.tissue.area * math.prod(source.mpp) / mpp**2 for source in sources])
    if areas.sum() < WORTH_COMPILING * PATCH**2:
        return []
    rng, images = np.random.default_rng(0), []
    for source, count in zip(sources, rng.multinomial(PATCHES, areas / areas.sum()), strict=True):
        if count:
            images += tissue_crops(source, mpp, PATCH, count, rng)
    return images


def tissue_crops(source: Source, mpp: float, side: int, count: int, rng: np.random.Generator) -> list[Pixels]:
    """Squares whose centres are spread evenly over the tissue."""
    pieces = shapely.get_parts(shapely.constrained_delaunay_triangles(source.tissue))
    sizes, downsample, images = shapely.area(pieces), source.downsample(mpp), []
    with source.open() as reader:
        for triangle in rng.choice(pieces, count, p=sizes / sizes.sum()):
            centre = rng.dirichlet([1, 1, 1]) @ shapely.get_coordinates(triangle)[:3]
            x, y = (np.rint(centre / downsample) - side // 2) * downsample
            images.append(reader.read(x, y, side, side, downsample))
    return images


def worth_sweeping(source: Source, glass: int) -> BaseGeometry:
    if glass == UNSWEPT:
        # This network has never seen glass and would call it tissue.
        return source.tissue
    mpp_x, mpp_y = source.mpp
    widened = scale(source.tissue, mpp_x, mpp_y, origin=(0, 0)).buffer(RIM_UM)
    return scale(widened, 1 / mpp_x, 1 / mpp_y, origin=(0, 0))
