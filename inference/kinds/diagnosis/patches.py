"""The slices that a diagnosis model reads, and the patches into which it cuts them."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from inference.kinds.diagnosis.findings import Box
from inference.sources import Source

PATCH = 256
# Objective magnifications. 10x is one micron per pixel.
SCALES = ("7.5", "10", "12.5")
MASKS = ("EP", "DE", "EPN", "DMN", "DMN-N", "DMN-M")
LEAST_TISSUE = 0.1
PROBES = 8
# Neighbours are read together, so that the slide's tiles between them are decoded once.
LONGEST_RUN = 8


@dataclass(frozen=True, eq=False)
class Piece:
    """One slice. It holds neither a diagnosis nor marks, so features cannot depend on them."""

    slide: str
    number: int
    source: Source
    outline: BaseGeometry

    @cached_property
    def key(self) -> str:
        """Changes when the slice's outline or the slide's scale is corrected."""
        return f"{self.source.mpp} {hashlib.sha256(self.outline.wkb).hexdigest()}"


@dataclass(frozen=True)
class DiagnosedSlide:
    case: str
    reference: str  # The case's class.
    pieces: list[Piece]
    with_roi: frozenset[int] = frozenset()  # Numbers of slices.


@dataclass(frozen=True)
class Layout:
    """The patches of one slice at one scale. Pairs are x and y."""

    cells: NDArray[np.intp]  # The column and row of each patch, row by row.
    origin: NDArray[np.float64]  # In slide pixels.
    downsample: tuple[float, float]

    @property
    def size(self) -> NDArray[np.float64]:
        return np.multiply(self.downsample, PATCH)

    def box(self, index: int) -> Box:
        left, top = (self.origin + self.cells[index] * self.size).tolist()
        return left, top, left + float(self.size[0]), top + float(self.size[1])

    def runs(self) -> Iterator[tuple[float, float, int]]:
        """The left and top of each run of patches side by side, and their number."""
        breaks = np.flatnonzero((np.diff(self.cells, axis=0) != (1, 0)).any(axis=1)) + 1
        for row in np.split(np.arange(len(self.cells)), breaks):
            for start in range(0, len(row), LONGEST_RUN):
                yield *self.box(row[start])[:2], min(LONGEST_RUN, len(row) - start)


def lay_out(piece: Piece, scale: str) -> Layout:
    """A grid centred on the slice, less its glass. The smallest slice still has one patch."""
    downsample = piece.source.downsample(10 / float(scale))
    size, (start, stop) = np.multiply(downsample, PATCH), np.reshape(piece.outline.bounds, (2, 2))
    columns, rows = counts = np.ceil((stop - start) / size).astype(int).clip(min=1)
    origin = np.rint((start + stop - counts * size) / 2 / downsample) * downsample
    x, y = (origin[axis] + (np.arange(counts[axis] * PROBES) + 0.5) * size[axis] / PROBES for axis in (0, 1))
    shapely.prepare(piece.outline)
    inside = shapely.contains_xy(piece.outline, x[None], y[:, None])
    tissue = inside.reshape(rows, PROBES, columns, PROBES).mean(axis=(1, 3))
    return Layout(np.argwhere(tissue >= min(LEAST_TISSUE, tissue.max()))[:, ::-1].copy(), origin, downsample)
