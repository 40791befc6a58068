"""Runs a patch classifier over a slide's tissue."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely
import torch
from scipy.special import expit
from torch import nn

from inference.drafts import CLASSES, Draft
from inference.heatmaps import heat_values, write_heatmap
from inference.kinds.tumour.features import THRESHOLD
from inference.kinds.tumour.patches import ENOUGH, HEATMAP, MPP, PATCH, Shares, box_of, shares_in
from inference.masks import TILE, UNSWEPT
from inference.painting import calibration_images
from inference.runtime import fast_runner
from inference.sources import Pixels, Progress, Scores, Source
from inference.sweep import Painter, sweep

# The heatmap is finer than its patches, so that it ends where the tissue does.
STRIDE = 16
CELLS = PATCH // STRIDE
# In log odds. It moves a probability by 0.06 at most.
TOLERANCE = 0.25


def painter_of(
    network: nn.Module,
    sources: Sequence[Source],
    cache: Path | None = None,
    device: torch.device | None = None,
) -> Painter:
    """Ready to sweep these slides. Each patch is judged alone, as it was in training."""
    run = fast_runner(network, calibration_images(sources, MPP), agree=_same_odds, cache=cache, device=device)

    def paint(patch: Pixels) -> Scores:
        return np.full((1, CELLS, CELLS), expit(run(patch[None])[0].item()), np.float32)

    return Painter(paint, MPP, STRIDE, halo=0, fixed_core=PATCH)


def _same_odds(exact: Scores, quick: Scores) -> bool:
    return bool(np.abs(exact - quick).max() <= TOLERANCE)


def map_slide(painter: Painter, source: Source, progress: Progress, folder: Path | None = None) -> Shares:
    """The probability of tumour in each patch, or NaN with too little tissue. `folder` gets the heatmap."""
    assessed = shares_in(source.tissue, source) >= ENOUGH
    # One box for each run of patches in a row.
    ends = np.argwhere(np.diff(assessed, axis=1, prepend=False, append=False)).reshape(-1, 4)
    runs = [shapely.box(*box_of(source, row, start, row + 1, stop)) for row, start, _, stop in ends]
    region = shapely.union_all(runs).intersection(source.tissue)

    grid, across = painter.grid(source), TILE // CELLS
    draft = Draft(folder, grid) if folder else None
    found = np.full((grid.rows, across, grid.columns, across), np.nan, np.float32)
    for tile in sweep(source, region, painter, progress):
        probabilities, swept = (
            each.reshape(across, CELLS, across, CELLS).max(axis=(1, 3))
            for each in (tile.probabilities[0], tile.swept)
        )
        found[tile.place[1], :, tile.place[0]] = np.where(swept, probabilities, np.nan)
        if draft:
            # The viewer shows the classes while the prediction is under way.
            classes = np.where(tile.swept, 1 + (tile.probabilities[0] >= THRESHOLD), UNSWEPT).astype(np.uint8)
            draft.add(
                tile.place, {HEATMAP.name: heat_values(tile.probabilities[0], tile.swept), CLASSES: classes}
            )
    if draft and folder:
        write_heatmap(folder, HEATMAP, grid, draft.tiles(HEATMAP.name))
        draft.remove()
    return found.reshape(grid.rows * across, -1)[: assessed.shape[0], : assessed.shape[1]]
