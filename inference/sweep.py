"""Runs a network over a region of a slide, one mask tile at a time."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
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

Window = tuple[slice, slice]  # Rows and columns of a tile.
Wanted = NDArray[np.bool_]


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
    swept: Wanted
    probabilities: Scores  # (classes, TILE, TILE), and 0 where it was not swept.

    def classes(self, fill: int) -> Pixels:
        """The likeliest class, counted from 1, and `fill` where it was not swept."""
        return np.where(self.swept, self.probabilities.argmax(axis=0) + 1, fill).astype(np.uint8)

    def uncertainty(self) -> Scores:
        """From 0 where one class is certain, to 1 where the two likeliest are level."""
        best, second = np.zeros((2, TILE, TILE), np.float32)
        for each in self.probabilities:
            best, second = np.maximum(best, each), np.maximum(second, np.minimum(best, each))
        return np.asarray(1 - best + second, np.float32)


def sweep(source: Source, region: BaseGeometry, painter: Painter, progress: Progress) -> Iterator[Painted]:
    """The tiles that `region` reaches, row by row. Nothing outside it is computed."""
    grid, edge = painter.grid(source), painter.halo // painter.stride
    shapely.prepare(region)
    work = [place for place in grid.tiles() if region.intersects(grid.tile_box(*place))]
    with source.open() as reader, ThreadPoolExecutor(1) as reading:

        def gather(place: tuple[int, int]) -> tuple[Wanted, list[tuple[Window, Pixels]]]:
            wanted = _inside(region, grid, place)
            windows = _windows(wanted, painter)
            return wanted, [(each, _read(reader, source, painter, place, each)) for each in windows]

        # One tile is read while the one before it is painted.
        ahead = deque(reading.submit(gather, place) for place in work[:1])
        for done, place in enumerate(work, 1):
            wanted, images = ahead.popleft().result()
            ahead.extend(reading.submit(gather, following) for following in work[done : done + 1])
            if parts := [(window, painter.paint(image)) for window, image in images]:
                tile = np.zeros((len(parts[0][1]), TILE, TILE), np.float32)
                for (rows, columns), part in parts:
                    tile[:, rows, columns] = part[
                        :, edge : edge + _length(rows), edge : edge + _length(columns)
                    ]
                tile *= wanted
                yield Painted(place, wanted, tile)
            progress(done / len(work))


def _inside(region: BaseGeometry, grid: Grid, place: tuple[int, int]) -> Wanted:
    if region.contains(grid.tile_box(*place)):
        return np.ones((TILE, TILE), np.bool_)
    return shapely.intersects_xy(region, *grid.tile_centres(*place))


def _windows(wanted: Wanted, painter: Painter) -> list[Window]:
    """The parts of a tile to compute."""
    if painter.fixed_core:
        step = painter.fixed_core // painter.stride
        spans = [slice(start, start + step) for start in range(0, TILE, step)]
        return [window for window in product(spans, spans) if wanted[window].any()]
    step = ALIGN // painter.stride
    blocks = wanted.reshape(TILE // step, step, TILE // step, step).any(axis=(1, 3))
    _, boxes = _cover(np.argwhere(blocks), 2 * painter.halo / ALIGN)
    return [
        (slice(top * step, bottom * step), slice(left * step, right * step))
        for top, left, bottom, right in boxes
    ]


def _cover(blocks: NDArray[np.intp], margin: float) -> tuple[float, list[list[int]]]:
    """Boxes around the blocks at these rows and columns, and their area when each is `margin` larger.

    Skin is a thin strip at any angle, so one box would be mostly glass, and many would be mostly halo.
    """
    if not len(blocks):
        return 0, []
    start, stop = blocks.min(axis=0), blocks.max(axis=0) + 1
    whole = float(np.prod(stop - start + margin)), [[*start.tolist(), *stop.tolist()]]
    if len(blocks) == np.prod(stop - start):
        return whole
    axis = np.argmax(stop - start)
    before = blocks[:, axis] < (start[axis] + stop[axis]) // 2
    (area, boxes), (other_area, others) = _cover(blocks[before], margin), _cover(blocks[~before], margin)
    return (area + other_area, boxes + others) if area + other_area < whole[0] else whole


def _length(span: slice) -> int:
    return int(span.stop - span.start)


def _read(reader: Reader, source: Source, painter: Painter, place: tuple[int, int], window: Window) -> Pixels:
    (column, row), (rows, columns) = place, window
    stride, halo, downsample = painter.stride, painter.halo, source.downsample(painter.mpp)
    return reader.read(
        ((column * TILE + columns.start) * stride - halo) * downsample[0],
        ((row * TILE + rows.start) * stride - halo) * downsample[1],
        _length(columns) * stride + 2 * halo,
        _length(rows) * stride + 2 * halo,
        downsample,
    )
