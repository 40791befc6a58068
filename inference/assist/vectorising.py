"""Areas of pixels as shapes that are valid, and light enough to edit."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy import ndimage
from shapely.affinity import affine_transform
from shapely.geometry.base import BaseGeometry

from annotations.formats.tracing import trace
from annotations.geometry import valid
from inference.masks import Grid
from inference.sources import Pixels

Flags = NDArray[np.bool_]

# An accepted region reaches at most this many mask pixels from the click.
REACH = 1024
# Where a prediction is speckled, the reach shrinks until the outline has no more corners than this.
MAX_CORNERS = 40_000
# Simplifying would take much of the area of a part with fewer pixels.
SMALL_PART = 16


class Mask(Protocol):
    @property
    def grid(self) -> Grid: ...

    def sample(self, slide_x: NDArray[np.float64], slide_y: NDArray[np.float64], /) -> Pixels: ...


@dataclass(frozen=True)
class Region:
    value: int
    geometry: BaseGeometry
    # It goes on beyond the reach.
    cut: bool


def components(flags: Flags) -> NDArray[np.int32]:
    """Numbered from 1. Pixels that touch at a corner look joined on the screen, so they count as joined."""
    return np.asarray(ndimage.label(flags, np.ones((3, 3)))[0])


def vectorise(flags: Flags) -> BaseGeometry:
    """In pixels of `flags`, of which one at least is set. Lobes that meet at a corner become two parts."""
    [(rows, columns)] = ndimage.find_objects(flags.view(np.uint8))
    parts = [part for _, part in trace([flags[rows, columns].astype(np.int64)], ignored=0)]
    smooth = [part if part.area < SMALL_PART else valid(part.simplify(1)) for part in parts]
    return affine_transform(shapely.union_all(smooth), [1, 0, 0, 1, columns.start, rows.start])


def value_at(mask: Mask, slide_x: float, slide_y: float) -> int:
    return int(mask.sample(np.array([slide_x]), np.array([slide_y]))[0, 0])


def region_at(mask: Mask, slide_x: float, slide_y: float) -> Region:
    """The connected area of one value, with its holes, in slide pixels."""
    grid, reach = mask.grid, REACH
    column = int(np.clip(slide_x // grid.scale_x, 0, grid.width - 1))
    row = int(np.clip(slide_y // grid.scale_y, 0, grid.height - 1))
    while True:
        columns = np.arange(max(0, column - reach), min(grid.width, column + reach))
        rows = np.arange(max(0, row - reach), min(grid.height, row + reach))
        values = mask.sample((columns + 0.5) * grid.scale_x, (rows + 0.5) * grid.scale_y)
        clicked = row - rows[0], column - columns[0]
        numbers = components(values == values[clicked])
        flags = numbers == numbers[clicked]
        if np.count_nonzero(np.diff(np.diff(flags, axis=0), axis=1)) <= MAX_CORNERS:
            break
        reach //= 2
    sides = [flags[0], flags[-1], flags[:, 0], flags[:, -1]]
    goes_on = [rows[0] > 0, rows[-1] < grid.height - 1, columns[0] > 0, columns[-1] < grid.width - 1]
    cut = any(more and side.any() for side, more in zip(sides, goes_on, strict=True))
    placing = [grid.scale_x, 0, 0, grid.scale_y, columns[0] * grid.scale_x, rows[0] * grid.scale_y]
    return Region(int(values[clicked]), affine_transform(vectorise(flags), placing), cut)


def within_slide(geometry: BaseGeometry, width: int, height: int) -> BaseGeometry:
    """Only areas, on a grid of hundredths of a pixel, which keeps the stored text short."""
    inside = shapely.intersection(valid(geometry), shapely.box(0, 0, width, height), grid_size=0.01)
    return shapely.union_all([part for part in shapely.get_parts(inside) if part.area])
