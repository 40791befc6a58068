"""Runs a network over a region of a slide, one mask tile at a time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from inference.masks import TILE, Grid
from inference.sources import Pixels, Progress, Reader, Scores, Source

# Windows start and end on multiples of this many model pixels. Every window then pools the same
# pixels together, which keeps seams away, and the network meets few different shapes.
ALIGN = 64


@dataclass(frozen=True)
class Painter:
    """A network as the sweep sees it. Lengths are in model pixels."""

    # From (H, W, 3) RGB to class probabilities, shaped (classes, H / stride, W / stride).
    paint: Callable[[Pixels], Scores]
    mpp: float
    stride: int
    halo: int  # Context around a window, whose own output is dropped.
    fixed_core: int | None = None  # For a network that takes one size: its window less the halo.

    def grid(self, source: Source) -> Grid:
        scale_x, scale_y = source.downsample(self.mpp * self.stride)
        return Grid(math.ceil(source.width / scale_x), math.ceil(source.height / scale_y), scale_x, scale_y)


@dataclass(frozen=True)
class Painted:
    """One tile of a mask."""

    place: tuple[int, int]  # Column and row.
    swept: NDArray[np.bool_]
    probabilities: Scores  # (classes, TILE, TILE), and 0 where it was not swept.

    def classes(self, fill: int) -> Pixels:
        """The likeliest class, counted from 1, and `fill` where it was not swept."""
        return np.where(self.swept, self.probabilities.argmax(axis=0) + 1, fill).astype(np.uint8)


def sweep(source: Source, region: BaseGeometry, painter: Painter, progress: Progress) -> Iterator[Painted]:
    """The tiles that `region` reaches, row by row. Nothing outside it is computed."""
    grid = painter.grid(source)
    shapely.prepare(region)
    work = [place for place in grid.tiles() if region.intersects(grid.tile_box(*place))]
    with source.open() as reader:
        for done, (column, row) in enumerate(work, 1):
            wanted = shapely.intersects_xy(region, *grid.tile_centres(column, row))
            parts = [
                (window, _paint(reader, source, painter, column * TILE, row * TILE, *window))
                for window in _windows(wanted, painter)
            ]
            if parts:
                tile = np.zeros((len(parts[0][1]), TILE, TILE), np.float32)
                for (rows, columns), part in parts:
                    tile[:, rows, columns] = part
                yield Painted((column, row), wanted, tile * wanted)
            progress(done / len(work))


def _windows(wanted: NDArray[np.bool_], painter: Painter) -> Iterator[tuple[slice, slice]]:
    """The parts of a tile to compute, as rows and columns of mask pixels."""
    if painter.fixed_core:
        step = painter.fixed_core // painter.stride
        spans = [slice(start, start + step) for start in range(0, TILE, step)]
        yield from (window for window in product(spans, spans) if wanted[window].any())
    elif wanted.any():
        step = ALIGN // painter.stride
        yield _span(wanted.any(axis=1), step), _span(wanted.any(axis=0), step)


def _span(wanted: NDArray[np.bool_] | np.bool_, step: int) -> slice:
    blocks = np.flatnonzero(wanted) // step
    return slice(int(blocks[0]) * step, int(blocks[-1] + 1) * step)


def _paint(
    reader: Reader, source: Source, painter: Painter, mask_x: int, mask_y: int, rows: slice, columns: slice
) -> Scores:
    stride, halo = painter.stride, painter.halo
    height, width = rows.stop - rows.start, columns.stop - columns.start
    downsample = source.downsample(painter.mpp)
    image = reader.read(
        ((mask_x + columns.start) * stride - halo) * downsample[0],
        ((mask_y + rows.start) * stride - halo) * downsample[1],
        width * stride + 2 * halo,
        height * stride + 2 * halo,
        downsample,
    )
    edge = halo // stride
    return painter.paint(image)[:, edge : edge + height, edge : edge + width]
