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
from inference.sources import Pixels, Progress, Reader, Source

# Windows start and end on multiples of this many model pixels. Every window then pools the same
# pixels together, which keeps seams away, and the network meets few different shapes.
ALIGN = 64


@dataclass(frozen=True)
class Painter:
    """A network as the sweep sees it. Lengths are in model pixels."""

    paint: Callable[[Pixels], Pixels]  # RGB to one value for each mask pixel
    mpp: float
    stride: int
    halo: int  # Context around a window, whose own output is dropped.
    fixed_core: int | None = None  # For a network that takes one size: its window less the halo.

    def grid(self, source: Source) -> Grid:
        scale_x, scale_y = source.downsample(self.mpp * self.stride)
        return Grid(math.ceil(source.width / scale_x), math.ceil(source.height / scale_y), scale_x, scale_y)


def sweep(
    source: Source, region: BaseGeometry, painter: Painter, fill: int, progress: Progress
) -> Iterator[Pixels]:
    """Every tile of the mask, row by row. What lies outside `region` is `fill` and is not computed."""
    grid = painter.grid(source)
    shapely.prepare(region)
    work = {place for place in grid.tiles() if region.intersects(grid.tile_box(*place))}
    done = 0
    with source.open() as reader:
        for column, row in grid.tiles():
            tile = np.full((TILE, TILE), fill, np.uint8)
            if (column, row) in work:
                wanted = shapely.intersects_xy(region, *grid.tile_centres(column, row))
                for rows, columns in _windows(wanted, painter):
                    values = _paint(reader, source, painter, column * TILE, row * TILE, rows, columns)
                    np.copyto(tile[rows, columns], values, where=wanted[rows, columns])
                done += 1
                progress(done / len(work))
            yield tile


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
) -> Pixels:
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
    return painter.paint(image)[edge : edge + height, edge : edge + width]
