"""The slide's own pixels as Deep Zoom layers."""

from pathlib import Path

import numpy as np
import simplejpeg
from imagecodecs import PNG, jpeg8_encode, png_encode

from slides.reading import open_slide
from slides.reading.info import Pixels
from slides.reading.stored import StoredLevel
from slides.tiles.deepzoom import DeepZoom

_DEFAULT_TILE_SIZE = 256
_USEFUL_TILE_SIZES = range(64, 1025)
_LARGEST_QUICK_TILE = 256
"""Four of these are decoded, and one encoded, in about a millisecond."""
_COMPACT_QUALITY = 70
_WORTH_ENCODING = 1.15
"""A second round of JPEG loses detail, so stored bytes win unless they are this much larger."""


class ImageLayer:
    """Sends the file's own JPEG tiles where it can, and builds the rest."""

    format = "jpeg"

    def __init__(self, path: Path) -> None:
        self._reader = reader = open_slide(path)
        self.width, self.height = reader.info.width, reader.info.height
        own_size = int(reader.info.properties.get("openslide.level[0].tile-width", 0))
        self.tile_size = (
            own_size if own_size in _USEFUL_TILE_SIZES and reader.planes.all[0].stored else _DEFAULT_TILE_SIZE
        )
        self._zoom = zoom = DeepZoom(self.width, self.height, self.tile_size)
        self._scanned_levels: set[int] = set()
        self._stored: dict[int, tuple[StoredLevel, int, int]] = {}
        for level in range(zoom.max_level + 1):
            plane = reader.planes.best(zoom.downsample(level))
            if plane.scale == zoom.downsample(level) and plane.shrink == 1:
                self._scanned_levels.add(level)
                if plane.stored and plane.stored.tile_size == self.tile_size and not reader.planes.transform:
                    width, height = map(min, zoom.level_size(level), (plane.width, plane.height))
                    self._stored[level] = plane.stored, width // self.tile_size, height // self.tile_size

    def tile_at_hand(self, level: int, column: int, row: int) -> bytes | None:
        """The tile, if it takes neither decoding nor a wait for the disk."""
        stored = self._whole_tile_level(level, column, row)
        return stored.jpeg_if_in_memory(column, row) if stored else None

    def quick_tile(self, level: int, column: int, row: int) -> bytes | None:
        """The tile, if four stored ones that are in memory make it. A thread would add a sixth to that."""
        finer = self._whole_tile_level(level + 1, 2 * column + 1, 2 * row + 1)
        if finer is None or level in self._scanned_levels or self.tile_size > _LARGEST_QUICK_TILE:
            return None
        half = self.tile_size // 2
        pixels = np.empty((2, half, 2, half, 3), np.uint8)
        for y, x in ((0, 0), (0, 1), (1, 0), (1, 1)):
            quarter = finer.decoded(finer.jpeg_if_in_memory(2 * column + x, 2 * row + y), 2)
            if quarter is None:
                return None
            pixels[y, :, x] = quarter
        return _built_jpeg(pixels.reshape(self.tile_size, self.tile_size, 3))

    def tile(self, level: int, column: int, row: int) -> bytes:
        if jpeg := self._stored_jpeg(level, column, row):
            return jpeg
        pixels = self._pixels(level, column, row)
        if level in self._scanned_levels:
            # Encoding what the scanner stored as JPEG again would lose detail.
            return bytes(png_encode(pixels, level=1, filter=PNG.FILTER.PAETH, strategy=PNG.STRATEGY.RLE))
        return _built_jpeg(pixels)

    def compact_tile(self, level: int, column: int, row: int) -> bytes:
        pixels = self._pixels(level, column, row)
        small = bytes(jpeg8_encode(pixels, level=_COMPACT_QUALITY, subsampling="420", optimize=True))
        stored = self._stored_jpeg(level, column, row)
        return stored if stored and len(stored) <= len(small) * _WORTH_ENCODING else small

    def _whole_tile_level(self, level: int, column: int, row: int) -> StoredLevel | None:
        stored, columns, rows = self._stored.get(level, (None, 0, 0))
        return stored if column < columns and row < rows else None

    def _stored_jpeg(self, level: int, column: int, row: int) -> bytes | None:
        stored = self._whole_tile_level(level, column, row)
        return stored.jpeg(column, row) if stored else None

    def _pixels(self, level: int, column: int, row: int) -> Pixels:
        left, top, width, height = self._zoom.tile_box(level, column, row)
        downsample = self._zoom.downsample(level)
        return self._reader.read(left * downsample, top * downsample, width, height, downsample)


def _built_jpeg(pixels: Pixels) -> bytes:
    jpeg: bytes = simplejpeg.encode_jpeg(pixels, 85, colorsubsampling="420")
    return jpeg


class CompactLayer:
    """The same tiles in fewer bytes, for slow links."""

    format = "jpeg"

    def __init__(self, image: ImageLayer) -> None:
        self.width, self.height, self.tile_size = image.width, image.height, image.tile_size
        self._image = image

    def tile(self, level: int, column: int, row: int) -> bytes:
        return self._image.compact_tile(level, column, row)
