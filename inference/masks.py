"""Masks over a whole slide: one byte a pixel, in a tiled pyramidal TIFF that is never held in memory."""

import math
import tempfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import IO

import numpy as np
import shapely
import tifffile
from numpy.typing import NDArray

from inference.sources import Pixels

TILE = 256
HALF = TILE // 2
UNSWEPT = 0
MASK_FILE = "mask.tif"
# Most of a slide is glass, whose tiles are all alike.
_deflate = lru_cache(2)(zlib.compress)


@dataclass(frozen=True)
class Grid:
    """A mask's size, and the slide pixels in each of its pixels. It starts at the slide's origin."""

    width: int
    height: int
    scale_x: float
    scale_y: float

    @property
    def columns(self) -> int:
        return math.ceil(self.width / TILE)

    @property
    def rows(self) -> int:
        return math.ceil(self.height / TILE)

    def halved(self, times: int = 1) -> "Grid":
        by = 2**times
        return Grid(
            math.ceil(self.width / by), math.ceil(self.height / by), self.scale_x * by, self.scale_y * by
        )

    def tiles(self) -> Iterator[tuple[int, int]]:
        """Column and row of each tile, row by row."""
        return ((column, row) for row in range(self.rows) for column in range(self.columns))

    def tile_box(self, column: int, row: int) -> shapely.Polygon:
        """A tile's extent in slide pixels."""
        width, height = TILE * self.scale_x, TILE * self.scale_y
        return shapely.box(column * width, row * height, (column + 1) * width, (row + 1) * height)

    def tile_centres(self, column: int, row: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Slide x and y of the centre of each pixel of a tile."""
        centres = np.arange(TILE) + 0.5
        x, y = np.meshgrid((column * TILE + centres) * self.scale_x, (row * TILE + centres) * self.scale_y)
        return x, y


def write_mask(path: Path, grid: Grid, tiles: Iterable[Pixels]) -> None:
    """Write full tiles, given row by row, and halved levels down to a single tile."""
    with tifffile.TiffWriter(path) as tiff, ExitStack() as stack:
        for level in range((max(grid.columns, grid.rows) - 1).bit_length() + 1):
            halves = stack.enter_context(tempfile.TemporaryFile(dir=path.parent))
            tiff.write(
                _compress(tiles, halves),
                shape=(grid.height, grid.width),
                dtype=np.uint8,
                tile=(TILE, TILE),
                compression="zlib",
                photometric="minisblack",
                subfiletype=1 if level else 0,
                metadata=asdict(grid),
            )
            tiles, grid = _join_halves(halves, grid), grid.halved()


def _compress(tiles: Iterable[Pixels], halves: IO[bytes]) -> Iterator[bytes]:
    for tile in tiles:
        # Values may be classes, so they are picked and never averaged.
        halves.write(tile[::2, ::2].tobytes())
        yield _deflate(tile.tobytes())


def _join_halves(halves: IO[bytes], finer: Grid) -> Iterator[Pixels]:
    for column, row in finer.halved().tiles():
        tile = np.zeros((2, HALF, 2, HALF), np.uint8)
        for down, across in product(range(2), range(2)):
            if 2 * column + across < finer.columns and 2 * row + down < finer.rows:
                halves.seek(((2 * row + down) * finer.columns + 2 * column + across) * HALF**2)
                tile[down, :, across] = np.frombuffer(halves.read(HALF**2), np.uint8).reshape(HALF, HALF)
        yield tile.reshape(TILE, TILE)


def unpack(packed: bytes) -> Pixels:
    return np.frombuffer(zlib.decompress(packed), np.uint8).reshape(TILE, TILE)


class Mask(ABC):
    """Reads parts of a mask. It keeps no file open, so threads can share it."""

    grid: Grid
    levels = 1

    @abstractmethod
    def _tile(self, level: int, column: int, row: int) -> Pixels: ...

    def sample(self, slide_x: NDArray[np.float64], slide_y: NDArray[np.float64], halvings: int = 0) -> Pixels:
        """The values where these columns and rows cross, from the level halved so many times."""
        level = min(halvings, self.levels - 1)
        grid = self.grid.halved(level)
        x = np.clip(slide_x // grid.scale_x, 0, grid.width - 1).astype(int)
        y = np.clip(slide_y // grid.scale_y, 0, grid.height - 1).astype(int)
        values = np.empty((len(y), len(x)), np.uint8)
        for row, column in product(np.unique(y // TILE), np.unique(x // TILE)):
            in_y, in_x = y // TILE == row, x // TILE == column
            tile = self._tile(level, column, row)
            values[np.ix_(in_y, in_x)] = tile[np.ix_(y[in_y] % TILE, x[in_x] % TILE)]
        return values


class MaskFile(Mask):
    def __init__(self, path: Path) -> None:
        self.path = path
        with tifffile.TiffFile(path) as tiff:
            stored = (tiff.shaped_metadata or ())[0]
            self._pages = [(page.dataoffsets, page.databytecounts) for page in tiff.pages]
        self.grid = Grid(stored["width"], stored["height"], stored["scale_x"], stored["scale_y"])
        self.levels = len(self._pages)

    def _tile(self, level: int, column: int, row: int) -> Pixels:
        offsets, lengths = self._pages[level]
        index = row * self.grid.halved(level).columns + column
        with self.path.open("rb") as file:
            file.seek(offsets[index])
            return unpack(file.read(lengths[index]))

    def write_png(self, path: Path, slide_width: int, slide_height: int) -> None:
        """One channel that covers exactly the slide. It goes through the disk, a strip at a time."""
        import pyvips  # Training and prediction do without it.

        width, height = self.grid.width, self.grid.height
        x = (np.arange(width) + 0.5) * slide_width / width
        y = (np.arange(height) + 0.5) * slide_height / height
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            raw = Path(folder, "mask")
            with raw.open("wb") as file:
                for top in range(0, height, TILE):
                    file.write(self.sample(x, y[top : top + TILE]).tobytes())
            with path.open("wb") as file:
                target = pyvips.Target.new_to_descriptor(file.fileno())
                pyvips.Image.rawload(raw, width, height, 1).pngsave_target(target)
