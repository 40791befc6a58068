"""Write a tiled pyramidal JPEG TIFF from tiles painted one at a time."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryFile

import imagecodecs
import numpy as np
import tifffile
from PIL import Image

MARKER = "skinapp synthetic slide"
TILE = 256


def write_pyramid(
    path: Path,
    size: tuple[int, int],
    mpp: float,
    glass: tuple[int, ...],
    paint: Callable[[int, int], Image.Image | None],
) -> None:
    """`paint(left, top)` gives a full-resolution tile, or None for bare glass.

    Tiles are made depth first, so that each level holds one unfinished tile in memory. A TIFF wants
    them level by level, so they wait in a temporary file.
    """
    levels = max(0, math.ceil(math.log2(max(size) / TILE))) + 1
    blank = _encode(Image.new("RGB", (TILE, TILE), glass))
    spans: dict[tuple[int, int, int], tuple[int, int]] = {}

    with TemporaryFile(dir=path.parent) as spool:

        def build(level: int, column: int, row: int) -> Image.Image | None:
            if column * TILE << level >= size[0] or row * TILE << level >= size[1]:
                return None
            tile = None if level else paint(column * TILE, row * TILE)
            for right, down in ((0, 0), (1, 0), (0, 1), (1, 1)) if level else ():
                if quarter := build(level - 1, 2 * column + right, 2 * row + down):
                    tile = tile or Image.new("RGB", (TILE, TILE), glass)
                    tile.paste(quarter.reduce(2), (right * TILE // 2, down * TILE // 2))
            if tile:
                spans[level, column, row] = spool.tell(), spool.write(_encode(tile))
            return tile

        def stored(level: int, width: int, height: int) -> Iterator[bytes]:
            for row, column in np.ndindex(math.ceil(height / TILE), math.ceil(width / TILE)):
                start, length = spans.get((level, column, row), (0, 0))
                spool.seek(start)
                yield spool.read(length) or blank

        build(levels - 1, 0, 0)
        with tifffile.TiffWriter(path, bigtiff=spool.tell() > 2**31) as tiff:
            for level in range(levels):
                width, height = (math.ceil(length / 2**level) for length in size)
                tiff.write(
                    stored(level, width, height),
                    shape=(height, width, 3),
                    dtype="uint8",
                    tile=(TILE, TILE),
                    compression="jpeg",
                    photometric="ycbcr",
                    subsampling=(2, 2),
                    resolution=(1e4 / mpp / 2**level,) * 2,
                    resolutionunit="centimeter",
                    subfiletype=1 if level else 0,
                    description=f"{MARKER}: drawn by a program, not from a patient",
                    metadata=None,
                )


def _encode(tile: Image.Image) -> bytes:
    return bytes(imagecodecs.jpeg8_encode(np.asarray(tile), level=87, subsampling="420"))
