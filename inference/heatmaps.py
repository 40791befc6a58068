"""A value from 0 to 1 over a slide, such as a probability or attention, stored as a mask is."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inference.masks import UNSWEPT, Grid, write_mask
from inference.sources import Pixels, Scores

# Finer steps than 5% cannot be told apart on tissue, and are noise that does not compress.
STEPS = 20


@dataclass(frozen=True)
class Heatmap:
    name: str  # For its file and address: letters, digits and hyphens.
    title: str
    low: str = "0%"
    high: str = "100%"
    of_class: int | None = None  # A mask value, whose name then ends the title.

    def path(self, folder: Path) -> Path:
        return folder / f"{self.name}.tif"


def heat_values(fractions: Scores, known: NDArray[np.bool_]) -> Pixels:
    """What is stored: UNSWEPT where nothing is known, and else 1 to STEPS + 1."""
    return np.where(known, fractions.clip(0, 1) * STEPS + 1.5, UNSWEPT).astype(np.uint8)


def write_heatmap(folder: Path, heatmap: Heatmap, grid: Grid, tiles: Iterable[Pixels]) -> None:
    """Add a heatmap to a prediction's folder, from every tile of `heat_values`, row by row."""
    write_mask(heatmap.path(folder), grid, tiles)
    listed = [asdict(each) | {"grid": asdict(its)} for each, its in [*heatmaps_in(folder), (heatmap, grid)]]
    (folder / "heatmaps.json").write_text(json.dumps(listed))


def heatmaps_in(folder: Path) -> list[tuple[Heatmap, Grid]]:
    index = folder / "heatmaps.json"
    listed = json.loads(index.read_text()) if index.exists() else []
    grids = [Grid(**each.pop("grid")) for each in listed]
    return [(Heatmap(**each), grid) for each, grid in zip(listed, grids, strict=True)]
